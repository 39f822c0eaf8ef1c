import type { Run, SyncTrack } from '../../model/history.ts';
import type { KubeProxyFacts, SyncScope } from '../../model/kube-proxy-facts.ts';
import { type CheckResult, unknown, type View, worstOf } from '../check.ts';
import { whileAnswering } from './kube-proxy.ts';
import { tracksInUse } from '../../proxy/syncs.ts';

/** The worst result on the syncs of the families in use. */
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

/** `IPv6 ` or nothing, to stand before a noun. */
export function scopeWord(scope: SyncScope): string {
  return scope === 'shared' ? '' : `${scope} `;
}
