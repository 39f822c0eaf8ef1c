import { API_FAULTS } from '../model/api-history.ts';
import type { Run, SyncTrack } from '../model/history.ts';
import { formatDuration } from '../lib/duration.ts';
import type { KubeProxyFacts, SyncScope } from '../model/kube-proxy-facts.ts';
import { factsOf } from '../model/reading.ts';
import { type Check, type CheckResult, failing, ok, unknown, type View } from './check.ts';
import { API_FAULT_REMEDIES, HARMLESS_ERRORS } from './derived/api-faults.ts';
import { LOGS, RESTART } from './derived/kube-proxy.ts';
import { API_UNREACHABLE } from './derived/preventions.ts';
import { allowingForNewerVersion } from './derived/newer-version.ts';
import { idleGapMs } from '../proxy/versions.ts';
import { judgeSyncs, scopeWord } from './derived/syncs.ts';
import { syncPeriodMs, waitMs } from '../proxy/syncs.ts';

const remedy = `Look for a failing or hanging iptables-restore, nft or ipset call in ${LOGS}. If there is none, restart it: ${RESTART}.`;
const LONGER_WATCH = 'Ask a running exporter, which has watched for longer: check --url.';

/** The first sync waits for the lists of Services and endpoints, and would wait again after a restart. */
function firstSyncRemedy({ page: { apiGets, shared } }: KubeProxyFacts): string {
  const fault = API_FAULTS.reduce((worst, each) => (apiGets[each] > apiGets[worst] ? each : worst));
  if (shared || apiGets[fault] <= HARMLESS_ERRORS) return remedy;
  return `It may be waiting for the API server. ${API_FAULT_REMEDIES[fault]}`;
}

/** Work that already waited when the audit confirmed a drift is its reason, however young. Later work is its repair. */
function explainsDrift({ snapshot, policy, now }: View, waitedMs: number): boolean {
  const comparison = factsOf(snapshot.audit)?.comparison;
  if (!comparison?.drifted.length) return false;
  const confirmedAt = (comparison.oldestDifferenceAt ?? now) + comparison.graceMs;
  return waitedMs > policy.graceMs / 2 && now - waitedMs <= confirmedAt;
}

function judgeScope(view: View, facts: KubeProxyFacts, run: Run, scope: SyncScope, track: SyncTrack): CheckResult {
  const { staleAfterMs } = view.policy;
  const sync = `${scopeWord(scope)}sync`;
  const waited = waitMs(view, run, facts, scope, track);
  const limit = `the limit is ${formatDuration(staleAfterMs)}`;

  if (track.syncedAt === undefined) {
    if (waited <= staleAfterMs) return unknown('starting', `kube-proxy has not yet finished its first ${sync}.`);
    const fault = failing({
      reason: 'first_sync',
      summary: `kube-proxy has not finished its first ${sync}, so the node runs on old Service rules or none.`,
      details: [`It started ${formatDuration(waited)} ago; ${limit}.`],
      remedy: firstSyncRemedy(facts),
    });
    // The time of the last sync may only have a new name, so the other metrics must bear this out.
    const noneEnded = track.queuedStamp !== undefined && !facts.page.syncDuration[scope]?.count;
    return allowingForNewerVersion(view, fault, noneEnded || track.failures > 0 || facts.liveness?.live === false);
  }

  const age = view.now - track.syncedAt;
  const lastGood = `The last good ${sync} ended ${formatDuration(age)} ago.`;
  if (waited > staleAfterMs || explainsDrift(view, waited)) {
    const excess = waited > staleAfterMs ? limit : 'the kernel already differs from the API server';
    return failing({
      reason: 'work_waiting',
      summary: 'Service changes are waiting for kube-proxy, so traffic may go to pods that are gone.',
      details: [
        `The oldest ${scopeWord(scope)}change has waited at least ${formatDuration(waited)}; ${excess}.`,
        lastGood,
      ],
      remedy,
    });
  }

  const gap = idleGapMs(facts);
  // A sync seems older than the process itself if the clock was set forward, as it often is just after boot.
  if (gap !== undefined && Math.min(age, view.now - run.startedAt) > gap * 1.25 + staleAfterMs) {
    return failing({
      reason: 'periodic_overdue',
      summary: `kube-proxy has missed its periodic ${sync}, so its sync loop is stuck or failing.`,
      details: [lastGood, `In ${facts.mode} mode this version syncs every ${formatDuration(gap)}, even when idle.`],
      remedy,
    });
  }

  // Work that was waiting before the first look, or that this version does not report, is only bounded by /livez.
  const livezCovers = facts.liveness?.live && 2 * syncPeriodMs(facts) <= staleAfterMs;
  const unbounded = track.queuedStamp === undefined ? !facts.liveness : track.joinedLate && !livezCovers;
  if (unbounded && age > staleAfterMs) {
    return track.queuedStamp === undefined
      ? unknown('no_queue_time', 'This kube-proxy reports waiting work only on its health port, which does not answer.')
      : unknown(
          'watching',
          'Work was already waiting when the exporter first looked, so it is not known for how long.',
          LONGER_WATCH,
          [lastGood],
        );
  }
  const summary = waited > 0 ? 'No change has waited past the limit.' : 'No work is waiting for kube-proxy.';
  // A change of which kube-proxy never hears does not wait in its queue. But a first sync shows that it has read them
  // all. The API check passes a minute later, and being unknown until then would hold this alert past its cause's.
  const failedSince = Object.values(run.api.streaks).some(
    (streak) => streak && streak.lastErrorAt - (track.firstSyncedAt ?? -Infinity) >= staleAfterMs,
  );
  return { ...ok(summary, [lastGood]), preventedBy: failedSince ? API_UNREACHABLE : undefined };
}

export const syncStale: Check = {
  id: 'sync_stale',
  severity: 'critical',
  failsWhen:
    "a change has waited longer than `--sync.stale-after` for a successful sync (or for half the grace period, if the audit has found drift meanwhile), the first sync takes longer than that, or the mode's periodic sync is overdue. An idle kube-proxy does not fail it",
  reasons: {
    work_waiting: 'Service changes are waiting and no sync has succeeded',
    first_sync: 'the first sync since kube-proxy started has not ended',
    periodic_overdue: 'even the periodic sync is overdue',
  },
  collectors: ['kubeproxy'],
  causedBy: ['kube_proxy_down', 'sync_failing', 'ipset_wrong_type', 'api_unreachable'],
  // The check fails 2 minutes into a first sync, and a large cluster's takes 4 with the old rules in place.
  alert: {
    name: 'KubeProxySyncStale',
    for: '4m',
    spansRestarts: true,
    summary: "kube-proxy's rules are out of date.",
    impact: "New Services may not work. Look for a hanging or failing tool in kube-proxy's log.",
  },
  judge: (view) => judgeSyncs(view, judgeScope),
};
