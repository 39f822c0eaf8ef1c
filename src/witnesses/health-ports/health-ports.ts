// Compares what health-check NodePorts answer with what this node's endpoints call for.
import type { Family } from '../../lib/ip.ts';
import type { ClusterCache } from '../../model/cluster-cache.ts';
import { LOCAL, READY, type SliceRecord, unpackEndpoints } from '../../model/kubernetes-records.ts';
import type { HealthPortProblem, WrongHealthPort } from '../../model/port-facts.ts';

/** A round asks this many in turn, and at most as many again that were wrong before. */
export const PORTS_A_ROUND = 16;
/** It also asks up to this many whose right answer has changed since they were last asked. */
const MOST_CHANGED = 256;

export interface HealthPort {
  readonly service: string;
  readonly family: Family;
  readonly port: number;
  /** The endpoints that its answer should count. Undefined if that is left to chance. */
  readonly ready: readonly string[] | undefined;
}

/** Undefined if nothing answered. */
export type HealthAnswer = { readonly status: number; readonly body: string } | undefined;

/** Each Service's port in the families that this node serves: in all of them, or in the first if they share a listener. */
export function healthPortsOf(cache: ClusterCache, families: readonly Family[], perFamily: boolean): HealthPort[] {
  const ports: HealthPort[] = [];
  for (const [service, { healthCheckNodePort: port, clusterIps }] of cache.services) {
    if (!port) continue;
    const served = clusterIps
      .map((address): Family => (address.includes(':') ? 'IPv6' : 'IPv4'))
      .filter((each) => families.includes(each));
    for (const family of perFamily ? served : served.slice(0, 1)) {
      const slices = cache.slicesOf(service).filter((slice) => !perFamily || slice.family === family);
      ports.push({ service, family, port, ready: readyLocalEndpoints(slices) });
    }
  }
  return ports;
}

/**
 * The addresses that kube-proxy counts. Undefined if only one of two families has any, since both families' servers
 * compete for the same port and either may have it.
 */
export function readyLocalEndpoints(slices: readonly SliceRecord[]): string[] | undefined {
  const byFamily = new Map<Family, Set<string>>();
  for (const slice of slices) {
    const ready = byFamily.get(slice.family) ?? new Set();
    byFamily.set(slice.family, ready);
    for (const { address, flags } of slice.ports.length > 0 ? unpackEndpoints(slice) : []) {
      if (flags & LOCAL && flags & READY) ready.add(address);
    }
  }
  const [first = new Set<string>(), second = first] = byFamily.values();
  return first.size > 0 === second.size > 0 ? [...first].sort() : undefined;
}

/** The count in kube-proxy's answer for this Service. Undefined for any other answer. */
function countIn(body: string, service: string): number | undefined {
  try {
    const said = JSON.parse(body) as { service?: { namespace?: unknown; name?: unknown }; localEndpoints?: unknown };
    const [namespace, name] = service.split('/');
    const isOwn = said.service?.namespace === namespace && said.service?.name === name;
    return isOwn && typeof said.localEndpoints === 'number' ? said.localEndpoints : undefined;
  } catch {
    return undefined;
  }
}

/** Judges as a load balancer does, to which anything but 200 means that the node is out. */
export function problemOf(service: string, answer: HealthAnswer, ready: number): HealthPortProblem | undefined {
  if ((answer?.status === 200) === ready > 0) return undefined;
  if (!answer) return 'no_answer';
  const count = countIn(answer.body, service);
  if (count === undefined) return 'other_program';
  if (ready === 0) return 'says_healthy';
  // kube-proxy knows of the endpoints, and withdraws the node on purpose, as it does while its own syncs are stuck.
  return count > 0 ? undefined : 'says_unhealthy';
}

const keyOf = ({ service, family }: HealthPort): string => `${service} ${family}`;
const rightAnswerOf = ({ port, ready }: HealthPort): string => `${port} ${ready && ready.length > 0}`;

/** Chooses the ports to ask, and times the wrong ones. */
export class HealthPortWatch {
  readonly #wrong = new Map<string, { since: number; expected: string; port: WrongHealthPort }>();
  /** What each port should have answered when it was last asked. */
  readonly #asked = new Map<string, string>();
  #next = 0;

  get isTiming(): boolean {
    return this.#wrong.size > 0;
  }

  /** Those that were never asked, or whose right answer has changed since. */
  unchecked(ports: readonly HealthPort[]): HealthPort[] {
    return ports.filter((port) => this.#asked.get(keyOf(port)) !== rightAnswerOf(port));
  }

  choose(ports: readonly HealthPort[]): HealthPort[] {
    const again = ports.filter((port) => this.#wrong.has(keyOf(port))).slice(0, PORTS_A_ROUND);
    const [kept, present] = [new Set(again.map(keyOf)), new Set(ports.map(keyOf))];
    for (const key of this.#wrong.keys()) if (!kept.has(key)) this.#wrong.delete(key);
    for (const key of this.#asked.keys()) if (!present.has(key)) this.#asked.delete(key);
    const start = this.#next < ports.length ? this.#next : 0;
    this.#next = start + PORTS_A_ROUND;
    return [...new Set([...again, ...this.unchecked(ports).slice(0, MOST_CHANGED), ...ports.slice(start, this.#next)])];
  }

  note(port: HealthPort, target: string, answer: HealthAnswer, now: number): void {
    const [key, { service, ready }] = [keyOf(port), port];
    this.#asked.set(key, rightAnswerOf(port));
    const problem = ready && problemOf(service, answer, ready.length);
    if (!problem) return void this.#wrong.delete(key);
    // After a change of endpoints, kube-proxy gets its time to follow again.
    const expected = [target, ...ready].join(' ');
    const before = this.#wrong.get(key);
    this.#wrong.set(key, {
      since: before?.expected === expected ? before.since : now,
      expected,
      port: { service, target, problem, status: answer?.status, readyEndpoints: ready.length },
    });
  }

  overdue(graceMs: number, now: number): WrongHealthPort[] {
    return [...this.#wrong.values()].filter(({ since }) => now - since >= graceMs).map(({ port }) => port);
  }
}
