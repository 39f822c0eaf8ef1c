import { inAnyCidr } from '../lib/cidrs.ts';
import { type Family, familyOf } from '../lib/ip.ts';
import { type FamilyEvidence, primaryFamily } from './families.ts';
import { factsOf } from '../model/reading.ts';
import { mixesNodePortKeywords, opensUnlistedFamily } from './versions.ts';

/** The node's addresses of one family that serve NodePorts: all of them, or the Node object's and those in ranges. */
export type NodePortScope = 'all' | { readonly primary: boolean; readonly ranges: readonly string[] };

const LOOPBACK: Record<Family, string> = { IPv4: '127.0.0.0/8', IPv6: '::1/128' };

/** Reads `nodePortAddresses` as kube-proxy does. Undefined while its configuration has not been read. */
export function nodePortScope(family: Family, { lastKnown }: FamilyEvidence['history']): NodePortScope | undefined {
  const entries = lastKnown?.config?.nodePortAddresses;
  if (!entries) return undefined;
  const { version } = lastKnown;
  if (entries.length === 0) return lastKnown.mode === 'nftables' ? { primary: true, ranges: [] } : 'all';

  // Up to 1.35, /configz shows the addresses that `primary` stands for. Before 1.37 a keyword must stand alone.
  const says = (keyword: string): boolean =>
    entries.includes(keyword) && (entries.length === 1 || mixesNodePortKeywords(version));
  if (says('all')) return 'all';
  const ranges = entries.filter((entry) => familyOf(entry.split('/')[0] ?? '') === family);
  if (says('localhost')) ranges.push(LOOPBACK[family]);
  // A family with no range of its own is not restricted.
  if (ranges.length === 0 && !says('primary') && opensUnlistedFamily(version)) return 'all';
  return { primary: says('primary'), ranges };
}

/** Those of the node's addresses that are known to serve NodePorts. `nodeIps` are the Node object's. */
export function nodePortAddresses(evidence: FamilyEvidence, nodeIps: readonly string[]): string[] {
  const uplinks = factsOf(evidence.snapshot.network)?.uplinks ?? [];
  const local = uplinks.flatMap(({ addresses }) => addresses.map(({ address }) => address));
  return [...new Set([...nodeIps, ...local])].filter((address) => {
    const family = familyOf(address);
    const scope = family && nodePortScope(family, evidence.history);
    if (!scope) return false;
    const isPrimary = address === nodeIps.find((each) => familyOf(each) === family);
    return scope === 'all' || (scope.primary && isPrimary) || inAnyCidr(scope.ranges)(address);
  });
}

/** Whether kube-proxy names the addresses that serve NodePorts in this family, and the node has one of them. */
export function hasListedAddress(family: Family, evidence: FamilyEvidence, nodeIps: readonly string[] = []): boolean {
  const scope = nodePortScope(family, evidence.history);
  if (!scope || scope === 'all') return false;
  if (scope.primary && family === primaryFamily(evidence)) return true;
  return nodePortAddresses(evidence, nodeIps).some((address) => familyOf(address) === family);
}

export function servesNodePorts(family: Family, evidence: FamilyEvidence): boolean {
  return nodePortScope(family, evidence.history) === 'all' || hasListedAddress(family, evidence);
}
