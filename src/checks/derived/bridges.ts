import { inAnyCidr } from '../../lib/cidrs.ts';
import { type Family, familyOf } from '../../lib/ip.ts';
import { podRanges } from '../../proxy/families.ts';
import type { PodBridge } from '../../model/kernel-facts.ts';
import { factsOf } from '../../model/reading.ts';
import type { View } from '../check.ts';

// The bridge plugin (and so flannel), kubenet and kube-router. A Multus network can be called cni0 too.
const CNI_BRIDGES = ['cni0', 'cbr0', 'kube-bridge'];

/** Whether pods send this family's Service traffic over the bridge. Undefined if nothing shows it either way. */
export function carriesServiceTraffic(view: View, bridge: PodBridge, family: Family): boolean | undefined {
  const addresses = bridge.addresses.map(({ address }) => address).filter((address) => familyOf(address) === family);
  if (addresses.length === 0) return false;
  if (bridge.name === view.history.lastKnown?.config?.podBridge) return true;

  const podsElsewhere = factsOf(view.snapshot.network)?.hasUnbridgedPods;
  const namedByCni = CNI_BRIDGES.includes(bridge.name);
  const ranges = podRanges(view, family);
  if (ranges.length === 0) return podsElsewhere ? false : namedByCni || undefined;
  if (!addresses.some(inAnyCidr(ranges))) return false;
  // Docker takes subnets from 192.168.0.0/16, which is also Calico's default pod range.
  return namedByCni || !podsElsewhere || undefined;
}
