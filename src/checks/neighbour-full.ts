import { REFUSAL_WINDOW_MS } from '../model/history.ts';
import { formatDuration } from '../lib/duration.ts';
import { FAMILIES, type Family } from '../lib/ip.ts';
import type { NeighbourTable } from '../model/kernel-facts.ts';
import { type Check, type CheckResult, failing, ok, skipped, unread, type View, worstOf } from './check.ts';

export const NEIGHBOUR_NEARLY_FULL_SHARE = 0.8;
/** Permanent entries do not count against the limit, and only they can take a table this far past it. */
export const NEIGHBOUR_PERMANENT_SHARE = 1.1;

function judgeTable(family: Family, { entries, limit }: NeighbourTable, { history, now }: View): CheckResult {
  const usage = `The ${family} table holds ${entries} entries, and gc_thresh3 is ${limit}.`;
  const remedy = `Raise gc_thresh2 and gc_thresh3 under net.${family.toLowerCase()}.neigh.default with sysctl -w, and put the same values in /etc/sysctl.d.`;
  const refusal = history.tables?.neighbour[family]?.lastRefusal;
  // Raising the limit ends the fault at once.
  if (refusal && now - refusal.at <= REFUSAL_WINDOW_MS && limit <= refusal.limit) {
    return failing({
      reason: 'full',
      summary: `The ${family} neighbour table is full, so packets to new neighbours are dropped.`,
      details: [usage, `The kernel last refused an ${family} neighbour ${formatDuration(now - refusal.at)} ago.`],
      remedy,
    });
  }
  const share = entries / limit;
  if (share > NEIGHBOUR_NEARLY_FULL_SHARE && share < NEIGHBOUR_PERMANENT_SHARE) {
    return failing({
      reason: 'nearly_full',
      severity: 'warning',
      summary: `The ${family} neighbour table is nearly full. At the limit, packets to new neighbours are dropped.`,
      details: [usage],
      remedy,
    });
  }
  return ok('The neighbour tables have room.', [usage]);
}

export const neighbourFull: Check = {
  id: 'neighbour_full',
  severity: 'critical',
  failsWhen:
    'in the last 5 minutes, the kernel refused a new ARP or IPv6 neighbour, and `gc_thresh3` has not been raised since. A table that is over 80% full is a warning. A table far past its limit is not, because only permanent entries can take it there, and they do not count',
  reasons: {
    full: 'a neighbour table is full',
    nearly_full: 'a neighbour table is nearly full',
  },
  collectors: ['neighbour'],
  causedBy: [],
  alert: { name: 'KubeProxyNeighbourTableFull', hasThreshold: true },
  judge(view) {
    const { neighbour } = view.snapshot;
    if (neighbour.state !== 'ok') return unread('the neighbour tables', neighbour);
    const results = FAMILIES.flatMap((family) => {
      const table = neighbour.facts[family];
      return table ? judgeTable(family, table, view) : [];
    });
    if (results.length === 0) return skipped('no_tables', 'The kernel lists no neighbour table.');
    return worstOf(results.toSorted((a, b) => Number(b.reason === 'full') - Number(a.reason === 'full')));
  },
};
