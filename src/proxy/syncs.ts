// How long kube-proxy's work has waited, in each family in use.
import type { Run, SyncTrack } from '../model/history.ts';
import { SECOND } from '../lib/duration.ts';
import { FAMILIES } from '../lib/ip.ts';
import { familiesInUse, isFamilyInUse } from './families.ts';
import type { KubeProxyFacts, SyncScope } from '../model/kube-proxy-facts.ts';
import type { View } from '../model/view.ts';

const DEFAULT_SYNC_PERIOD_MS = 30 * SECOND;

const LATE_SYNCS_THAT_COUNT = 3;

export function hasSynced(run: Run | undefined): boolean {
  return Object.values(run?.syncs ?? {}).some(({ syncedAt }) => syncedAt !== undefined);
}

export function tracksInUse(view: View, run: Run): [SyncScope, SyncTrack][] {
  const families = familiesInUse(view);
  // While no family has synced, it does not matter which of them is in use.
  const inUse: SyncScope[] = ['shared', ...(families.length > 0 || hasSynced(run) ? families : FAMILIES)];
  return (Object.entries(run.syncs) as [SyncScope, SyncTrack][]).filter(([scope]) => inUse.includes(scope));
}

export function syncPeriodMs(facts: KubeProxyFacts): number {
  return facts.config?.syncPeriodMs || DEFAULT_SYNC_PERIOD_MS;
}

/** /livez turns 503 once the oldest request is two sync periods old. */
function waitByLivez(view: View, facts: KubeProxyFacts, scope: SyncScope, track: SyncTrack): number {
  if (track.notLiveSince === undefined) return 0;
  const since = track.notLiveSince - 2 * syncPeriodMs(facts);
  if (scope !== 'shared') return view.now - Math.max(since, track.syncedAt ?? since);
  // One answer covers both families, so it may be about one that is not in use. It is about the other if changes,
  // which only a family in use gets, began to wait before it turned, or keep being served late.
  const { lateSyncs, waitingSince = Infinity } = track;
  const changesWait =
    track.queuedStamp === undefined ||
    Math.min(waitingSince, lateSyncs?.since ?? Infinity) <= track.notLiveSince ||
    (lateSyncs?.count ?? 0) >= LATE_SYNCS_THAT_COUNT;
  return changesWait || FAMILIES.every((family) => isFamilyInUse(view, family) !== false) ? view.now - since : 0;
}

/** A lower bound on how long the oldest unserved work has waited; 0 when none waits. */
export function waitMs(view: View, run: Run, facts: KubeProxyFacts, scope: SyncScope, track: SyncTrack): number {
  const since = track.syncedAt === undefined ? run.startedAt : track.waitingSince;
  return Math.max(view.now - (since ?? view.now), waitByLivez(view, facts, scope, track));
}
