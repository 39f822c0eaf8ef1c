import { cidrsOf } from '../lib/cidrs.ts';
import type { ClusterCache } from '../model/cluster-cache.ts';
import type { History } from '../model/history.ts';
import { FAMILIES, type Family, familyOf, isUnspecified } from '../lib/ip.ts';
import { factsOf } from '../model/reading.ts';
import type { Snapshot } from '../model/snapshot.ts';

/** A check's `View` and a collector's `ReadContext` both fit. */
export interface FamilyEvidence {
  readonly snapshot: Snapshot;
  readonly history: History;
  readonly policy?: { readonly nodeIp?: string };
  /** The audit has the Node object and the Services at first hand. */
  readonly cluster?: Pick<ClusterCache, 'node' | 'servicesByFamily'>;
}

export function podRanges({ history }: FamilyEvidence, family: Family): string[] {
  return cidrsOf(family, history.lastKnown?.config?.clusterCidrs);
}

/** Whether the node has an address in this family. Undefined if its interfaces were not read. */
function hasAddress({ snapshot, policy, cluster }: FamilyEvidence, family: Family): boolean | undefined {
  if (familyOf(policy?.nodeIp ?? '') === family || cluster?.node?.families.includes(family)) return true;
  const { uplinks = [], podBridges = [] } = factsOf(snapshot.network) ?? {};
  const addresses = [...uplinks, ...podBridges].flatMap((link) => link.addresses);
  return addresses.length > 0 ? addresses.some(({ address }) => familyOf(address) === family) : undefined;
}

/** kube-proxy runs a proxier for each family that the kernel and its tools support, whatever the cluster has. */
function hasProxier({ snapshot, history: { run } }: FamilyEvidence, family: Family): boolean | undefined {
  // From 1.33 each proxier writes series of its own, from the moment that its loop starts.
  const reporting = FAMILIES.filter((each) => {
    const track = run?.syncs[each];
    return track && (track.queuedStamp !== undefined || track.syncedAt !== undefined || track.failures > 0);
  });
  if (reporting.length > 0) return reporting.includes(family);
  const hasOwnRules = factsOf(snapshot.rules)?.sets.some(
    (set) => set.family === family && (set.liveModes.length > 0 || set.dropsInvalid || set.store === 'nftables'),
  );
  return hasOwnRules || run?.rulesSeen?.[family] ? true : undefined;
}

function hasServices({ snapshot, history, cluster }: FamilyEvidence, family: Family): boolean {
  return Boolean(
    factsOf(snapshot.kubeproxy)?.page.programmingDuration[family]?.count ||
    cluster?.servicesByFamily.has(family) ||
    factsOf(snapshot.audit)?.families.includes(family) ||
    factsOf(snapshot.rules)?.sets.some((set) => set.family === family && set.hasServices) ||
    history.run?.rulesSeen?.[family]?.hadServices ||
    factsOf(snapshot.ipvs)?.[family].boundVirtualServers,
  );
}

/** The family of the Node's first address. Undefined unless something states it, or leaves only one. */
export function primaryFamily(evidence: FamilyEvidence): Family | undefined {
  const bindAddress = evidence.history.lastKnown?.config?.bindAddress ?? '';
  const only = (test: (family: Family) => boolean | undefined): Family | undefined => {
    const [first, second] = FAMILIES.filter(test);
    return second ? undefined : first;
  };
  return (
    familyOf(evidence.policy?.nodeIp ?? '') ??
    (isUnspecified(bindAddress) ? undefined : familyOf(bindAddress)) ??
    familyOf(evidence.cluster?.node?.nodeIps[0] ?? '') ??
    only((family) => hasAddress(evidence, family)) ??
    only((family) => podRanges(evidence, family).length > 0) ??
    only((family) => evidence.history.run?.syncs[family] && hasProxier(evidence, family))
  );
}

/** A single-stack node of a dual-stack cluster gets the other family's rules, but none of its traffic. */
export function isNodeInFamily(evidence: FamilyEvidence, family: Family): boolean {
  return family === primaryFamily(evidence) || hasAddress(evidence, family) === true;
}

/**
 * Whether kube-proxy must keep this family's rules right on this node. Undefined when the cluster uses the family,
 * but nothing shows whether kube-proxy has a proxier for it.
 */
export function isFamilyInUse(evidence: FamilyEvidence, family: Family): boolean | undefined {
  if (family === primaryFamily(evidence)) return true;
  const hasPods = podRanges(evidence, family).length > 0 && hasAddress(evidence, family) !== false;
  return (hasPods || hasServices(evidence, family)) && hasProxier(evidence, family);
}

/** The families that are known to be in use. Another may idle or fail, and it does not matter. */
export function familiesInUse(evidence: FamilyEvidence): Family[] {
  return FAMILIES.filter((family) => isFamilyInUse(evidence, family));
}

export function familiesWithTraffic(evidence: FamilyEvidence): Family[] {
  return familiesInUse(evidence).filter((family) => isNodeInFamily(evidence, family));
}
