// Faults that leave other checks with nothing to look at, for a result's `preventedBy`.
import { factsOf } from '../../model/reading.ts';
import type { CheckResult, View } from '../check.ts';

export const PROXY_DOWN = { kube_proxy_down: 'kube-proxy is down' };
export const API_UNREACHABLE = { api_unreachable: 'kube-proxy cannot read changes from the API server' };

const NOT_SYNCING = {
  ...PROXY_DOWN,
  ...API_UNREACHABLE,
  ipset_wrong_type: "one of kube-proxy's ipsets has the wrong type",
  sync_failing: "kube-proxy's syncs fail",
  sync_stale: 'kube-proxy does not finish its syncs',
};

export const RULES_MISSING = { rules_missing: "kube-proxy's rules are missing" };

/** For a check that found nothing of kube-proxy's in the kernel. */
export const NOT_PROGRAMMED = { ...NOT_SYNCING, ...RULES_MISSING };

/** What builds on the audit leaves out an address family that kube-proxy has never synced. */
export function unsyncedFamily({ snapshot }: View): CheckResult['preventedBy'] {
  return factsOf(snapshot.audit)?.unknownReason?.reason === 'no_first_sync' ? NOT_SYNCING : undefined;
}
