// What kube-proxy's own account says about how soon the kernel can be expected to follow.
import { type History, syncsOf } from '../../model/history.ts';
import type { Distribution } from '../../model/kube-proxy-facts.ts';
import { MINUTE, SECOND } from '../../lib/duration.ts';
import type { Family } from '../../lib/ip.ts';

export interface Progress {
  readonly synced?: number;
  readonly queued?: number;
  readonly sampledAt: number;
}

export function progressOf(history: History, family: Family): Progress {
  const track = syncsOf(history, family);
  return { synced: track?.syncedStamp, queued: track?.queuedStamp, sampledAt: history.run?.sampledAt ?? -Infinity };
}

/** Between the two, kube-proxy wrote nothing or heard nothing. */
export function stoodStill(before: Progress, after: Progress): boolean {
  return before.synced === after.synced || (after.queued !== undefined && before.queued === after.queued);
}

const LONGEST_GRACE_MS = 10 * MINUTE;
const SLOW_SYNC_MEMORY_MS = 10 * MINUTE;
/** A change waits for the sync that is running, then for its own, and neither takes just the mean. */
const SYNCS_PER_GRACE = 3;

type Totals = Pick<Distribution, 'sum' | 'count'>;

/** Stretches the grace while syncs are slow, or are configured to be rare. */
export class Grace {
  private readonly totals = new Map<string, Totals>();
  private slowest = { ms: 0, at: 0 };

  constructor(private readonly shortestMs: number) {}

  /** Takes the totals of kube-proxy's sync durations, in seconds, by family. */
  update(durations: Readonly<Partial<Record<string, Totals>>>, minSyncPeriodMs: number, now: number): number {
    if (now - this.slowest.at > SLOW_SYNC_MEMORY_MS) this.slowest = { ms: 0, at: now };
    for (const [scope, totals] of Object.entries(durations)) {
      if (!totals) continue;
      const { sum, count } = totals;
      const last = this.totals.get(scope);
      const before = last && last.count <= count && last.sum <= sum ? last : { sum: 0, count: 0 };
      const ms = count > before.count ? ((sum - before.sum) / (count - before.count)) * SECOND : 0;
      if (ms >= this.slowest.ms) this.slowest = { ms, at: now };
      this.totals.set(scope, { sum, count });
    }
    const neededMs = SYNCS_PER_GRACE * this.slowest.ms + 2 * minSyncPeriodMs;
    return Math.max(this.shortestMs, Math.min(LONGEST_GRACE_MS, Math.round(neededMs)));
  }
}

export interface Watch {
  readonly lastOutage?: { readonly endedAt: number; readonly lastedMs: number };
}

const LONGEST_RECONNECT_MS = 2 * MINUTE;

/**
 * By when kube-proxy will be back from an outage that the audit's watches shared. Its client doubles each pause up
 * to a minute, and pauses once more when it has to list afresh.
 */
export function reconnectedBy(watches: readonly Watch[]): number {
  const ends = watches.map(({ lastOutage: outage }) =>
    outage ? outage.endedAt + Math.min(LONGEST_RECONNECT_MS, 6 * outage.lastedMs) : -Infinity,
  );
  return Math.max(...ends);
}
