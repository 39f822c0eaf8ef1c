import { SECOND } from '../../lib/duration.ts';
import { FAMILIES } from '../../lib/ip.ts';
import type { ByScope, KubeProxyFacts, SyncScope } from '../../model/kube-proxy-facts.ts';

/**
 * One family's syncs. kube-proxy keeps only its newest request, so how long the oldest has waited has to be
 * remembered here. Stamps are kube-proxy's Unix seconds; other times are `performance.now()` milliseconds.
 */
export interface SyncTrack {
  readonly syncedStamp?: number;
  readonly queuedStamp?: number;
  /** A request that was stamped before the node's clock was set back, and says nothing about order. */
  readonly discardedStamp?: number;
  readonly syncedAt?: number;
  /** When the first good sync was seen to have happened. */
  readonly firstSyncedAt?: number;
  /** The latest time at which the oldest unserved work can have been queued. */
  readonly waitingSince?: number;
  /** The work was already waiting at the first look, so it may be as old as the last good sync. */
  readonly joinedLate: boolean;
  /** The latest syncs, if each came later than a working sync loop would have served its work. */
  readonly lateSyncs?: { readonly since: number; readonly count: number };
  readonly failures: number;
  readonly failuresSinceSync: number;
  readonly failedAt?: number;
  /** Since when /livez has reported work that is overdue. */
  readonly notLiveSince?: number;
}
export type SyncTracks = ByScope<SyncTrack>;

/** How long a working sync loop may leave work waiting. */
export function normalWaitMs({ page }: KubeProxyFacts, scope: SyncScope): number {
  const { sum = 0, count = 0 } = page.syncDuration[scope] ?? {};
  return Math.max(3 * SECOND, (3 * SECOND * sum) / Math.max(1, count));
}

function advance(before: SyncTrack | undefined, facts: KubeProxyFacts, scope: SyncScope, at: number): SyncTrack {
  const { page, clock, liveness } = facts;
  if (before && page.unusableSyncTime[scope]) return before;
  const timeOf = (stamp: number): number => at - Math.max(0, clock - stamp) * SECOND;
  const inFuture = (stamp: number | undefined): boolean => stamp !== undefined && stamp > clock + 1;

  const syncedStamp = page.syncedAt[scope];
  const queuedStamp = page.queuedAt[scope];
  const sinceSync = before?.syncedStamp === syncedStamp ? before : undefined;
  const syncedAt = sinceSync?.syncedAt ?? (syncedStamp === undefined ? undefined : timeOf(syncedStamp));
  const newRequest = before !== undefined && queuedStamp !== before.queuedStamp;

  const discardedStamp = inFuture(queuedStamp) ? queuedStamp : before?.discardedStamp;
  const unserved =
    queuedStamp !== undefined &&
    queuedStamp !== discardedStamp &&
    (queuedStamp > (syncedStamp ?? 0) || (sinceSync !== undefined && newRequest && inFuture(syncedStamp)));
  const waitingSince = sinceSync?.waitingSince ?? (unserved ? timeOf(queuedStamp) : undefined);

  let lateSyncs = before?.lateSyncs;
  const askedAt = before?.waitingSince ?? (newRequest && !unserved && queuedStamp ? timeOf(queuedStamp) : undefined);
  if (!sinceSync && before?.syncedAt !== undefined && syncedAt !== undefined && askedAt !== undefined) {
    const late = syncedAt - askedAt > normalWaitMs(facts, scope);
    lateSyncs = late ? { since: lateSyncs?.since ?? askedAt, count: (lateSyncs?.count ?? 0) + 1 } : undefined;
  }

  // Within one process a counter falls only when a sample was unusable.
  const failures = Math.max(page.syncFailures[scope] ?? 0, before?.failures ?? 0);
  const newFailures = Math.max(0, failures - (before?.failures ?? failures));
  const live = scope === 'shared' ? liveness?.live : (liveness?.families[scope] ?? (liveness?.live || undefined));

  return {
    syncedStamp,
    queuedStamp,
    discardedStamp,
    syncedAt,
    firstSyncedAt: before?.firstSyncedAt ?? syncedAt,
    waitingSince,
    joinedLate: before ? (sinceSync?.joinedLate ?? false) : waitingSince !== undefined,
    lateSyncs,
    failures,
    failuresSinceSync: syncedStamp === undefined ? failures : sinceSync ? sinceSync.failuresSinceSync + newFailures : 0,
    failedAt: newFailures > 0 ? at : before?.failedAt,
    notLiveSince: live === undefined ? sinceSync?.notLiveSince : live ? undefined : (before?.notLiveSince ?? at),
  };
}

export function advanceSyncTracks(before: SyncTracks | undefined, facts: KubeProxyFacts, at: number): SyncTracks {
  const scopes: readonly SyncScope[] = facts.page.perFamily ? FAMILIES : ['shared'];
  return Object.fromEntries(scopes.map((scope) => [scope, advance(before?.[scope], facts, scope, at)]));
}
