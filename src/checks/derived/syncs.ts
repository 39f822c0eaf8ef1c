import type { Run, SyncTrack } from '../../model/history.ts';
import { HOUR, SECOND } from '../../lib/duration.ts';
import { FAMILIES, type Family } from '../../lib/ip.ts';
import { atLeast, parseVersion } from '../../lib/version.ts';
import { isFamilyInUse } from '../../proxy/families.ts';
import type { KubeProxyFacts, SyncScope } from '../../model/kube-proxy-facts.ts';
import { type CheckResult, unknown, type View, worstOf } from '../check.ts';
import { familiesInUse } from './families.ts';
import { whileAnswering } from './kube-proxy.ts';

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

/** The worst verdict on the syncs of the families in use. */
export function judgeSyncs(
  view: View,
  judge: (view: View, facts: KubeProxyFacts, run: Run, scope: SyncScope, track: SyncTrack) => CheckResult,
): CheckResult {
  return whileAnswering(view, (facts, run) =>
    worstOf(
      tracksInUse(view, run).map(([scope, track]) =>
        facts.page.unusableSyncTime[scope]
          ? unknown('not_reported', `kube-proxy's page has no usable time for its last ${scopeWord(scope)}sync.`)
          : judge(view, facts, run, scope, track),
      ),
    ),
  );
}

export function syncTrackOf(run: Run | undefined, family: Family): SyncTrack | undefined {
  return run?.syncs[family] ?? run?.syncs.shared;
}

/** `IPv6 ` or nothing, to stand before a noun. */
export function scopeWord(scope: SyncScope): string {
  return scope === 'shared' ? '' : `${scope} `;
}

export function syncPeriodMs(facts: KubeProxyFacts): number {
  return facts.config?.syncPeriodMs || DEFAULT_SYNC_PERIOD_MS;
}

/** The longest time between syncs on a healthy idle node, where it is known. */
export function idleGapMs({ mode, page, config }: KubeProxyFacts): number | undefined {
  const version = parseVersion(page.version);
  if (!version) return undefined;
  const period = config?.syncPeriodMs || undefined;
  const hourly = Math.max(HOUR, period ?? 0);
  if (mode === 'iptables') return atLeast(version, 1, 17) ? hourly : period;
  if (mode === 'nftables') return atLeast(version, 1, 31) ? hourly : period;
  // These releases lost IPVS mode's periodic sync.
  const lost = (atLeast(version, 1, 34) && !atLeast(version, 1, 34, 4)) || version.join() === '1,35,0';
  return mode === 'ipvs' && !lost ? period : undefined;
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
