import { inAnyCidr } from '../lib/cidrs.ts';
import { FAMILIES, type Family, familyOf } from '../lib/ip.ts';
import type { NodeRecord } from '../model/kubernetes-records.ts';
import type { ClusterCache } from '../model/cluster-cache.ts';
import { factsOf } from '../model/reading.ts';
import type { ReadContext } from '../model/collector.ts';
import { featuresOf, type ProxyFeatures } from './versions.ts';
import type { UnknownReason } from '../model/audit-facts.ts';
import { syncsOf } from '../model/history.ts';

/** All that decides what this node should hold, besides the Services and their endpoints. */
export interface NodeProfile {
  readonly mode: string;
  readonly features: ProxyFeatures;
  readonly zone?: string;
  /** Those that the node is in, that have had Services, and that kube-proxy has synced. */
  readonly families: readonly Family[];
  /** Those in which `nodePortAddresses` is known to leave the node an address. */
  readonly nodePortFamilies: readonly Family[];
  readonly podRanges: readonly string[];
}

export function nodePortAddresses(node: NodeRecord | undefined, { snapshot, history }: ReadContext): string[] {
  const uplinks = factsOf(snapshot.network)?.uplinks.flatMap(({ addresses }) => addresses.map((each) => each.address));
  const primary = node?.internalIps ?? [];
  const ranges = history.lastKnown?.config?.nodePortAddresses ?? [];
  if (ranges.length === 0 || ranges.includes('primary') || ranges.includes('all')) return [...primary];
  return [...primary, ...(uplinks ?? [])].filter((each) => !each.startsWith('fe80:')).filter(inAnyCidr(ranges));
}

/** A single-stack node of a dual-stack cluster need not serve the other family. */
function familiesOfNode(node: NodeRecord, { history }: ReadContext): readonly Family[] {
  const podRanges = history.lastKnown?.config?.clusterCidrs.map((cidr) => familyOf(cidr.split('/')[0] ?? '')) ?? [];
  const families = FAMILIES.filter((family) => node.families.includes(family) || podRanges.includes(family));
  return families.length > 0 ? families : FAMILIES;
}

export function familiesWithServices(store: ClusterCache, context: ReadContext): Family[] {
  const ofNode = store.node ? familiesOfNode(store.node, context) : [];
  return ofNode.filter((family) => (store.servicesByFamily.get(family) ?? 0) > 0);
}

/** Without a profile nothing can be judged. With both, a part cannot. */
export function profileNode(
  store: ClusterCache,
  nodeName: string,
  context: ReadContext,
): { profile?: NodeProfile; unknownReason?: UnknownReason } {
  const { lastKnown } = context.history;
  const { node } = store;
  if (!lastKnown?.mode) {
    return {
      unknownReason: { reason: 'no_kube_proxy', summary: 'Needs its mode from kube-proxy, which has not answered.' },
    };
  }
  const features = featuresOf(lastKnown);
  if (!features.supported) {
    const summary = `The audit needs kube-proxy 1.22 or newer, and this is ${lastKnown.version}.`;
    return { unknownReason: { reason: 'old_version', summary, remedy: 'Turn the audit off.' } };
  }
  if (!node) {
    const summary = `The API server has no Node called ${nodeName}.`;
    return { unknownReason: { reason: 'no_node', summary, remedy: "Set --node-name to this Node object's name." } };
  }

  const ofNode = familiesOfNode(node, context);
  const withServices = ofNode.filter((family) => store.servicesByFamily.has(family));
  const wanted = withServices.length > 0 ? withServices : ofNode.slice(0, 1);
  const families = wanted.filter((family) => syncsOf(context.history, family)?.firstSyncedAt !== undefined);
  const unsynced = wanted.filter((family) => !families.includes(family)).join(' and ');
  const summary = `kube-proxy has not finished its first ${unsynced} sync.`;
  const unknownReason = unsynced ? { reason: 'no_first_sync', summary } : undefined;
  if (families.length === 0) return { unknownReason };

  const served = nodePortAddresses(node, context).map(familyOf);
  const nodePortFamilies = families.filter((family) => served.includes(family));
  const podRanges = lastKnown.config?.clusterCidrs ?? [];
  return {
    profile: { mode: lastKnown.mode, features, zone: node.zone, families, nodePortFamilies, podRanges },
    unknownReason,
  };
}
