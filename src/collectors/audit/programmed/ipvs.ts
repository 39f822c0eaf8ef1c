import { inAnyCidr } from '../../../lib/cidrs.ts';
import type { Family } from '../../../lib/ip.ts';
import { type Protocol, protocolFromNumber } from '../../../lib/protocol.ts';
import { IPVS_INTERFACE, readAddresses, readLinks } from '../../../io/kernel/interfaces.ts';
import { ipsetName } from '../../../proxy/ipset-names.ts';
import { ipsetMembers } from '../../../io/kernel/ipset.ts';
import { dumpIpvs } from '../../../io/kernel/ipvs-netlink.ts';
import { needIpvs } from '../../../io/kernel/ipvs.ts';
import type { KernelPaths } from '../../../io/kernel/procfs.ts';
import { hasSubsystem } from '../../../io/kernel/subsystems.ts';
import type { ReadContext } from '../../../model/collector.ts';
import { frontendKey, type FrontendKey } from '../../../model/frontend.ts';
import { IpvsListing } from './ipvs-listing.ts';
import type { FamilyListing } from './listing.ts';

/** Every frontend is in one of these. The protocol is given for the sets of NodePorts. */
const SETS: [role: string, nodePortProtocol?: Protocol][] = [
  ['CLUSTER-IP'],
  ['EXTERNAL-IP'],
  ['EXTERNAL-IP-LOCAL'],
  ['LOAD-BALANCER'],
  ['NODE-PORT-TCP', 'TCP'],
  ['NODE-PORT-UDP', 'UDP'],
  ['NODE-PORT-SCTP-HASH', 'SCTP'],
];

async function readMembers(families: readonly Family[], signal: AbortSignal): Promise<Map<FrontendKey, boolean>> {
  const members = new Map<FrontendKey, boolean>();
  for (const family of families) {
    for (const [role, nodePortProtocol] of SETS) {
      for (const { address, port, ...member } of (await ipsetMembers(ipsetName(role, family), signal)) ?? []) {
        const protocol = nodePortProtocol ?? protocolFromNumber(member.protocol ?? 0);
        if (!protocol || port === undefined) continue;
        const key = frontendKey({ family, protocol, address: nodePortProtocol ? undefined : address, port });
        members.set(key, members.get(key) ?? role === 'CLUSTER-IP');
      }
    }
  }
  return members;
}

export async function listIpvs(
  paths: KernelPaths,
  families: readonly Family[],
  { signal, history }: ReadContext,
): Promise<Map<Family, FamilyListing>> {
  needIpvs(paths);
  const ipvsIndex = (await readLinks(signal)).find(({ name }) => name === IPVS_INTERFACE)?.index;
  const [bound, own] = [new Set<string>(), new Set<string>()];
  for (const { index, address } of await readAddresses(signal)) (index === ipvsIndex ? bound : own).add(address);
  const members = (await hasSubsystem(paths, 'ipset'))
    ? await readMembers(families, signal)
    : new Map<FrontendKey, boolean>();
  const isExcluded = inAnyCidr(history.lastKnown?.config?.ipvsExcludeCidrs ?? []);

  const around = { bound, own, members, isExcluded };
  const listings = new Map(families.map((family) => [family, new IpvsListing(family, around)]));
  await dumpIpvs(signal, (server) => listings.get(server.family)?.add(server));
  return listings;
}
