import { inAnyCidr } from '../../lib/cidrs.ts';
import type { Family } from '../../lib/ip.ts';
import { IPVS_INTERFACE } from '../../model/network.ts';
import { readAddresses, readLinks } from '../../io/kernel/interfaces.ts';
import { dumpIpvs } from '../../io/kernel/ipvs-netlink.ts';
import { needIpvs } from '../../io/kernel/ipvs.ts';
import type { KernelPaths } from '../../io/kernel/procfs.ts';
import { hasSubsystem } from '../../io/kernel/subsystems.ts';
import type { ReadContext } from '../../model/collector.ts';
import { IpvsListing } from './ipvs-listing.ts';
import type { FamilyListing } from './listing.ts';
import { IpvsSets } from './ipvs-sets.ts';
import { ipsetMembers } from '../../io/kernel/ipset.ts';

export async function listIpvs(
  paths: KernelPaths,
  families: readonly Family[],
  { signal, history }: ReadContext,
): Promise<Map<Family, FamilyListing>> {
  needIpvs(paths);
  const ipvsIndex = (await readLinks(signal)).find(({ name }) => name === IPVS_INTERFACE)?.index;
  const [bound, own] = [new Set<string>(), new Set<string>()];
  for (const { index, address } of await readAddresses(signal)) (index === ipvsIndex ? bound : own).add(address);
  const sets = new IpvsSets();
  if (await hasSubsystem(paths, 'ipset')) {
    for (const family of families) await sets.read(family, (name) => ipsetMembers(name, signal));
  }
  const isExcluded = inAnyCidr(history.lastKnown?.config?.ipvsExcludeCidrs ?? []);

  const around = { bound, own, sets, isExcluded };
  const listings = new Map(families.map((family) => [family, new IpvsListing(family, around)]));
  await dumpIpvs(signal, (server, persistentSeconds) => listings.get(server.family)?.add(server, persistentSeconds));
  return listings;
}
