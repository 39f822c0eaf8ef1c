import { FAMILIES, type Family, familyOf } from '../lib/ip.ts';
import type { ClusterCache } from '../model/cluster-cache.ts';
import type { ReadContext } from '../model/collector.ts';
import { isFamilyInUse, isNodeInFamily } from './families.ts';
import { nodePortAddresses } from './node-ports.ts';
import { featuresOf, type ProxyFeatures } from './versions.ts';
import type { UnknownReason } from '../model/audit-facts.ts';
import { syncsOf } from '../model/history.ts';
import type { ProxyConfig } from '../model/kube-proxy-facts.ts';
import type { NodeRecord } from '../model/kubernetes-records.ts';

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
  /** The ranges by which kube-proxy recognises pods' traffic, where it is known to go by ranges. */
  readonly localRanges?: readonly string[];
  readonly masqueradeAll?: boolean;
}

function localRangesOf(node: NodeRecord, config: ProxyConfig | undefined): readonly string[] | undefined {
  if (config?.detectLocalMode === 'NodeCIDR') return node.podCidrs;
  return config?.detectLocalMode === 'ClusterCIDR' || config?.detectLocalMode === '' ? config.clusterCidrs : undefined;
}

export function familiesWithServices(cluster: ClusterCache, context: ReadContext): Family[] {
  const evidence = { ...context, cluster };
  return FAMILIES.filter(
    (family) => (cluster.servicesByFamily.get(family) ?? 0) > 0 && isNodeInFamily(evidence, family),
  );
}

function familiesToCompare(cluster: ClusterCache, context: ReadContext): Family[] {
  const evidence = { ...context, cluster };
  // Before 1.33, only its rules show that kube-proxy runs a proxier for the other family.
  const rulesOff = context.snapshot.rules.state === 'disabled';
  const served = FAMILIES.filter(
    (family) => isNodeInFamily(evidence, family) && (isFamilyInUse(evidence, family) ?? rulesOff),
  );
  const withServices = served.filter((family) => cluster.servicesByFamily.has(family));
  return withServices.length > 0 ? withServices : served.slice(0, 1);
}

const without = (reason: string, summary: string, remedy?: string) => ({ unknownReason: { reason, summary, remedy } });

/** Without a profile nothing can be judged. With both, a part cannot. */
export function profileNode(
  cache: ClusterCache,
  nodeName: string,
  context: ReadContext,
): { profile?: NodeProfile; unknownReason?: UnknownReason } {
  const { lastKnown } = context.history;
  const { node } = cache;
  if (!lastKnown?.mode) return without('no_kube_proxy', 'kube-proxy has not answered, and this check needs its mode.');
  const features = featuresOf(lastKnown);
  if (!features.supported) {
    const summary = `The audit needs kube-proxy 1.22 or newer, and this is ${lastKnown.version}.`;
    return without('old_version', summary, 'Turn the audit off.');
  }
  if (!node) {
    const summary = `The API server has no Node called ${nodeName}.`;
    return without('no_node', summary, "Set --node-name to this Node object's name.");
  }

  const wanted = familiesToCompare(cache, context);
  const families = wanted.filter((family) => syncsOf(context.history, family)?.firstSyncedAt !== undefined);
  const unsynced = wanted.filter((family) => !families.includes(family)).join(' and ');
  const summary = `kube-proxy has not finished its first ${unsynced} sync.`;
  const unknownReason = unsynced ? { reason: 'no_first_sync', summary } : undefined;
  if (families.length === 0) return { unknownReason };

  const served = nodePortAddresses(context, node.nodeIps).map(familyOf);
  const nodePortFamilies = families.filter((family) => served.includes(family));
  const { config } = lastKnown;
  const localRanges = localRangesOf(node, config);
  const podRanges = [...new Set([...(config?.clusterCidrs ?? []), ...(localRanges ?? [])])];
  return {
    profile: {
      mode: lastKnown.mode,
      features,
      zone: node.zone,
      families,
      nodePortFamilies,
      podRanges,
      localRanges,
      masqueradeAll: config?.masqueradeAll,
    },
    unknownReason,
  };
}
