// Compares what health-check NodePorts answer with what this node's endpoints call for.
import type { Family } from '../lib/ip.ts';
import type { ClusterCache } from '../model/cluster-cache.ts';
import { LOCAL, READY, type SliceRecord, unpackEndpoints } from '../model/kubernetes-records.ts';
import type { HealthPortProblem, WrongHealthPort } from '../model/port-facts.ts';

/** A round asks this many in turn, and at most as many again that were wrong before. */
export const PORTS_A_ROUND = 16;

export interface HealthPort {
  readonly service: string;
  readonly family: Family;
  readonly port: number;
}

/** Undefined if nothing answered. */
export type HealthAnswer = { readonly status: number; readonly body: string } | undefined;

/** Each Service's port, in the first of its families that this node serves. */
export function healthPortsOf(cache: ClusterCache, families: readonly Family[]): HealthPort[] {
  const ports: HealthPort[] = [];
  for (const [service, { healthCheckNodePort: port, clusterIps }] of cache.services) {
    if (!port) continue;
    const family = clusterIps
      .map((address): Family => (address.includes(':') ? 'IPv6' : 'IPv4'))
      .find((each) => families.includes(each));
    if (family) ports.push({ service, family, port });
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

/** Chooses the ports to ask, and times the wrong ones. */
export class HealthPortWatch {
  readonly #wrong = new Map<string, { since: number; expected: string; port: WrongHealthPort }>();
  #next = 0;

  get isTiming(): boolean {
    return this.#wrong.size > 0;
  }

  choose(ports: readonly HealthPort[]): HealthPort[] {
    const again = ports.filter(({ service }) => this.#wrong.has(service)).slice(0, PORTS_A_ROUND);
    for (const service of this.#wrong.keys()) {
      if (!again.some((port) => port.service === service)) this.#wrong.delete(service);
    }
    const start = this.#next < ports.length ? this.#next : 0;
    this.#next = start + PORTS_A_ROUND;
    return [...new Set([...again, ...ports.slice(start, this.#next)])];
  }

  note(service: string, target: string, answer: HealthAnswer, ready: string[] | undefined, now: number): void {
    const problem = ready && problemOf(service, answer, ready.length);
    if (!problem) return void this.#wrong.delete(service);
    // After a change of endpoints, kube-proxy gets its time to follow again.
    const expected = [target, ...ready].join(' ');
    const before = this.#wrong.get(service);
    this.#wrong.set(service, {
      since: before?.expected === expected ? before.since : now,
      expected,
      port: { service, target, problem, status: answer?.status, readyEndpoints: ready.length },
    });
  }

  overdue(graceMs: number, now: number): WrongHealthPort[] {
    return [...this.#wrong.values()].filter(({ since }) => now - since >= graceMs).map(({ port }) => port);
  }
}
