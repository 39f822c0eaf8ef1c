// Which of a Service port's endpoints kube-proxy uses on this node.
import { type Family, joinHostPort } from '../lib/ip.ts';
import {
  type Endpoint,
  HINTED_HERE,
  LOCAL,
  NODE_HINTED,
  type Port,
  READY,
  type ServiceRecord,
  SERVING,
  type SliceRecord,
  TERMINATING,
  unpackEndpoints,
} from '../model/kubernetes-records.ts';
import { type Backends, packBackends } from '../model/frontend.ts';
import type { NodeProfile } from './node-profile.ts';

/** Its `address` includes the port. */
type Backend = Endpoint;

export interface Selection {
  readonly cluster: Backends;
  readonly local: Backends;
  /** Present when kube-proxy's choice cannot be foretold: every backend that it may use. */
  readonly possible?: Backends;
}

const has = (backend: Backend, flags: number): boolean => (backend.flags & flags) === flags;
const pack = (backends: readonly Backend[]): Backends => packBackends(backends.map(({ address }) => address));

export function backendsOf(slices: readonly SliceRecord[], family: Family, port: Port): Backend[] {
  return slices.flatMap((slice) => {
    const target = slice.ports.find(({ name, protocol }) => name === port.name && protocol === port.protocol);
    if (slice.family !== family || !target) return [];
    return unpackEndpoints(slice).map((each) => ({ ...each, address: joinHostPort(each.address, target.port) }));
  });
}

/** Between duplicates that rank alike, the order of a Go map decides. */
function deduplicate(all: readonly Backend[], { features }: NodeProfile): { backends: Backend[]; tied: boolean } {
  const rank = (each: Backend): number =>
    Number(features.duplicateWinner === 'local' ? has(each, LOCAL) : !has(each, TERMINATING));
  const byAddress = new Map<string, Backend>();
  let tied = false;
  for (const backend of all) {
    const rival = byAddress.get(backend.address);
    if (!rival || rank(backend) > rank(rival)) byAddress.set(backend.address, backend);
    else if (rank(backend) === rank(rival)) {
      tied ||= backend.flags !== rival.flags || backend.zoneHints.join() !== rival.zoneHints.join();
    }
  }
  return { backends: [...byAddress.values()], tied };
}

function followHints(ready: Backend[], service: ServiceRecord, { features, zone }: NodeProfile): Backend[] {
  if (features.hintsNeedAnnotation && !service.asksForHints) return ready;
  if (features.nodeHints && ready.every((each) => has(each, NODE_HINTED))) {
    const forNode = ready.filter((each) => has(each, HINTED_HERE));
    if (forNode.length > 0) return forNode;
  }
  if (!features.zoneHints || !zone || ready.some(({ zoneHints }) => zoneHints.length === 0)) return ready;
  const forZone = ready.filter(({ zoneHints }) => zoneHints.includes(zone));
  return forZone.length > 0 ? forZone : ready;
}

/** OpenShift's kube-proxy prefers a local endpoint of this Service, and upstream's does not. */
const PREFERS_LOCAL = 'openshift-dns/dns-default';

export function selectBackends(
  service: ServiceRecord,
  slices: readonly SliceRecord[],
  { family, port }: { family: Family; port: Port },
  profile: NodeProfile,
): Selection {
  const all = backendsOf(slices, family, port);
  const { backends, tied } = deduplicate(all, profile);
  const ready = backends.filter((each) => has(each, READY));
  const draining = backends.filter((each) => profile.features.terminatingFallback && has(each, SERVING | TERMINATING));
  const [localReady = [], localDraining = []] = [ready, draining].map((some) => some.filter((b) => has(b, LOCAL)));
  const usable = (each: Backend): boolean => has(each, READY) || has(each, SERVING | TERMINATING);
  return {
    cluster: pack(ready.length > 0 ? followHints(ready, service, profile) : draining),
    local: pack(localReady.length > 0 ? localReady : localDraining),
    possible: tied || slices[0]?.service === PREFERS_LOCAL ? pack(all.filter(usable)) : undefined,
  };
}

/** Those that may keep the flows that they have, whatever the policies and hints say. */
export function servingBackends(slices: readonly SliceRecord[], family: Family, port: Port): string[] {
  return backendsOf(slices, family, port)
    .filter((each) => has(each, SERVING) || has(each, READY))
    .map(({ address }) => address);
}
