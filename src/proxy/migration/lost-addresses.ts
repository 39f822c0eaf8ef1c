// The addresses that serve NodePorts now, and would not in nftables mode.
import { inAnyCidr } from '../../lib/cidrs.ts';
import { canonicalIp, FAMILIES, familyOf, isUnspecified } from '../../lib/ip.ts';
import type { History } from '../../model/history.ts';
import { factsOf } from '../../model/reading.ts';
import type { FamilyEvidence } from '../families.ts';
import { nodePortScope } from '../node-ports.ts';

export const isLocalhost = (address: string): boolean => address.startsWith('127.');

/** Only iptables mode does, and only in IPv4. */
export function servesLocalhost(history: History): boolean {
  const { mode, config } = history.lastKnown ?? {};
  if (mode !== 'iptables' || config?.localhostNodePorts === false) return false;
  const scope = nodePortScope('IPv4', history);
  return scope === 'all' || inAnyCidr(scope?.ranges ?? [])('127.0.0.1');
}

/** A list that was given means the same in every mode. Only the default differs. */
export const narrowsToPrimary = ({ lastKnown }: History): boolean => lastKnown?.config?.nodePortAddresses.length === 0;

/** One for each family. Where nothing states it, it is the one that kubelet picks: the first by the default route. */
export function primaryAddresses({ snapshot, history, policy, cluster }: FamilyEvidence): string[] {
  const stated = [history.lastKnown?.config?.bindAddress, policy?.nodeIp, ...(cluster?.node?.internalIps ?? [])]
    .flatMap((address) => canonicalIp(address ?? '') ?? [])
    .filter((address) => !isUnspecified(address) && !isLocalhost(address));
  const uplinks = (factsOf(snapshot.network)?.uplinks ?? []).map((each) =>
    each.addresses.map(({ address }) => address),
  );
  const besideStated = uplinks.filter((addresses) => addresses.some((address) => stated.includes(address)));
  const candidates = [...stated, ...besideStated.flat(), ...uplinks.flat()];
  return FAMILIES.flatMap((family) => candidates.find((address) => familyOf(address) === family) ?? []);
}
