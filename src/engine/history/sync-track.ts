import { SECOND } from '../../lib/duration.ts';
import { FAMILIES } from '../../lib/ip.ts';
import type { KubeProxyFacts, SyncScope } from '../../model/kube-proxy-facts.ts';
import { normalWaitMs, type SyncTrack, type SyncTracks } from '../../model/history.ts';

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
