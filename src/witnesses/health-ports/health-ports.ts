// Compares what health-check NodePorts answer with what this node's endpoints call for.
import type { Family } from '../../lib/ip.ts';
import type { ClusterCache } from '../../model/cluster-cache.ts';
import { LOCAL, READY, type SliceRecord, unpackEndpoints } from '../../model/kubernetes-records.ts';
import type { HealthPortProblem } from '../../model/port-facts.ts';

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
