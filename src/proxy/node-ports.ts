import { cidrsOf, inAnyCidr } from '../lib/cidrs.ts';
import { canonicalIp, FAMILIES, type Family, familyOf, isUnspecified, isLoopback } from '../lib/ip.ts';
import type { FamilyEvidence } from './families.ts';
import { factsOf } from '../model/reading.ts';
import { mixesNodePortKeywords, opensUnlistedFamily } from './versions.ts';

/** The node's addresses of one family that serve NodePorts: all of them, or the primary one and those in ranges. */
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
  // `primary` leaves out a loopback `bindAddress`, and that family is then not restricted.
  const bound = lastKnown.config?.bindAddress ?? '';
  if (entries.join() === 'primary' && isLoopback(bound) && familyOf(bound) === family) return 'all';
  const ranges = cidrsOf(family, entries);
  if (says('localhost')) ranges.push(LOOPBACK[family]);
  // A family with no range of its own is not restricted.
  if (ranges.length === 0 && !says('primary') && opensUnlistedFamily(version)) return 'all';
  return { primary: says('primary'), ranges };
}

/** What something says is the node's address, in kube-proxy's order of preference. */
function statedAddresses({ snapshot, history, policy }: FamilyEvidence, nodeIps: readonly string[]): string[] {
  return [history.lastKnown?.config?.bindAddress, ...nodeIps, policy?.nodeIp ?? factsOf(snapshot.network)?.nodeIp]
    .flatMap((address) => canonicalIp(address ?? '') ?? [])
    .filter((address) => !isUnspecified(address) && !isLoopback(address));
}

const uplinkAddresses = ({ snapshot }: FamilyEvidence): string[][] =>
  (factsOf(snapshot.network)?.uplinks ?? []).map(({ addresses }) => addresses.map(({ address }) => address));

const firstOfEachFamily = (addresses: readonly string[]): string[] =>
  FAMILIES.flatMap((family) => addresses.find((address) => familyOf(address) === family) ?? []);

/** One for each family. Where nothing states it, it is the one that kubelet picks: the first by the default route. */
export function primaryAddresses(evidence: FamilyEvidence): string[] {
  const stated = statedAddresses(evidence, evidence.cluster?.node?.nodeIps ?? []);
  const uplinks = uplinkAddresses(evidence);
  const besideStated = uplinks.filter((addresses) => addresses.some((address) => stated.includes(address)));
  return firstOfEachFamily([...stated, ...besideStated.flat(), ...uplinks.flat()]);
}

/** Those of the node's addresses that serve NodePorts. `nodeIps` are the Node object's, without which it may guess. */
export function nodePortAddresses(evidence: FamilyEvidence, nodeIps: readonly string[]): string[] {
  const stated = statedAddresses(evidence, nodeIps);
  const primary = nodeIps.length > 0 ? firstOfEachFamily(stated) : primaryAddresses(evidence);
  // An address that is named can be on any interface, such as a tunnel or the loopback.
  const named = (evidence.history.lastKnown?.config?.nodePortAddresses ?? []).flatMap(
    (entry) => canonicalIp(/^([\d.]+(?=\/32$)|.+(?=\/128$))/.exec(entry)?.[0] ?? '') ?? [],
  );
  const held = factsOf(evidence.snapshot.network)?.ownAddresses;
  // kube-proxy passes over an address that no interface has, as a cloud's ExternalIP.
  const offUplinks = [...stated, ...named].filter(
    (address) => !isLoopback(address) && (held?.includes(address) ?? true),
  );
  return [...new Set([...offUplinks, ...uplinkAddresses(evidence).flat()])].filter((address) => {
    const family = familyOf(address);
    const scope = family && nodePortScope(family, evidence.history);
    if (!scope) return false;
    return scope === 'all' || (scope.primary && primary.includes(address)) || inAnyCidr(scope.ranges)(address);
  });
}

export function servesNodePorts(family: Family, evidence: FamilyEvidence): boolean {
  if (nodePortScope(family, evidence.history) === 'all') return true;
  return nodePortAddresses(evidence, []).some((address) => familyOf(address) === family);
}
