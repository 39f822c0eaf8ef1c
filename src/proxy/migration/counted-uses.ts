import type { Page } from '../../model/kube-proxy-facts.ts';
import type { CountedUse, CountedUses } from '../../model/migration-facts.ts';

function advance(before: CountedUse | undefined, packets: number | undefined, now: number): CountedUse | undefined {
  // kube-proxy leaves the series out whenever it fails to read the counter.
  if (packets === undefined || packets === before?.packets) return before;
  if (before && packets < before.packets) return { ...before, packets };
  return { packets, seenAt: packets > 0 ? now : undefined, predatesExporter: !before };
}

/** Notes when each of kube-proxy's packet counters last rose. */
export function advanceCountedUses(before: CountedUses, page: Page, now: number): CountedUses {
  return {
    localhostNodePorts: advance(before.localhostNodePorts, page.localhostNodePortPackets, now),
    invalidDrops: advance(before.invalidDrops, page.invalidDropped, now),
  };
}
