import type { Family } from '../../lib/ip.ts';
import type { PodBridge } from '../../model/kernel-facts.ts';
import { factsOf } from '../../model/reading.ts';
import { podRanges } from '../../proxy/families.ts';
import { holdsMainNetwork } from '../../topology/links.ts';
import type { View } from '../check.ts';

/** Whether pods send this family's Service traffic over the bridge. Undefined if nothing shows it either way. */
export function carriesServiceTraffic(view: View, bridge: PodBridge, family: Family): boolean | undefined {
  const hints = { podRanges: podRanges(view, family), podBridge: view.history.lastKnown?.config?.podBridge };
  return holdsMainNetwork(bridge, family, factsOf(view.snapshot.network) ?? { hasUnbridgedPods: false }, hints);
}
