import { API_FAULTS, type ApiFault, LONGEST_FAILING_ATTEMPT_MS } from '../history/api-track.ts';
import { formatDuration } from '../lib/duration.ts';
import { type Check, failing, ok, skipped, unknown } from './check.ts';
import { RESTART, whileAnswering } from './derived/kube-proxy.ts';

const reasons: Record<ApiFault, string> = {
  connection_error: 'its connections fail',
  unauthorized: 'its credentials are rejected (401)',
  forbidden: 'it lacks permission (403)',
  server_error: 'the API server answers with errors (5xx)',
};

const REMEDIES: Record<ApiFault, string> = {
  connection_error:
    "Check the route and firewall from this node to the API server, and the address in kube-proxy's kubeconfig.",
  unauthorized: `Its token or certificate has expired or was revoked. A restart fetches a new token: ${RESTART}.`,
  forbidden: "Bind the ClusterRole system:node-proxier to kube-proxy's identity again.",
  server_error: 'Check the API server, and any load balancer in front of it.',
};

export const apiUnreachable: Check = {
  id: 'api_unreachable',
  severity: 'critical',
  failsWhen:
    "kube-proxy's GET requests have kept ending in a connection error, 401, 403 or 5xx for `--sync.stale-after`, whatever else succeeds. Skipped where other components share its page (k3s)",
  reasons,
  collectors: ['kubeproxy'],
  causedBy: ['conntrack_full', 'neighbour_full', 'address_captured', 'kube_proxy_down'],
  alert: {
    name: 'KubeProxyAPIUnreachable',
    for: '2m',
    summary: 'kube-proxy cannot read from the API server.',
    impact: 'It calls itself healthy, and serves an old view of Services.',
  },
  judge: (view) =>
    whileAnswering(view, ({ page }, run) => {
      if (page.shared) return skipped('shared_page', "Other components' API requests are counted with kube-proxy's.");
      const { staleAfterMs } = view.policy;
      const { streak } = run.api;
      const lasted = streak ? streak.lastErrorAt - streak.since : 0;
      const details = streak
        ? [`${streak.errors} requests to ${page.apiHosts.join(', ')} failed in ${formatDuration(lasted)}.`]
        : [];
      if (streak && lasted >= staleAfterMs) {
        return failing({
          reason: streak.fault,
          summary: `kube-proxy cannot read from the API server, so it serves an old view of Services: ${reasons[streak.fault]}.`,
          details,
          remedy: REMEDIES[streak.fault],
        });
      }

      // Errors from before the first look may be part of a streak that is already long.
      const errors = API_FAULTS.reduce((sum, fault) => sum + page.apiGets[fault], 0);
      const watchedBefore = (streak?.since ?? view.now) - run.watchedSince;
      if (errors > 0 && watchedBefore < Math.min(LONGEST_FAILING_ATTEMPT_MS, staleAfterMs)) {
        const summary = `${errors} API requests have failed since kube-proxy started; it is too early to say whether they still do.`;
        return unknown(
          'watching',
          summary,
          'Ask a running exporter, which has watched for longer: check --url.',
          details,
        );
      }
      return ok(streak ? 'API requests have been failing, but not for long.' : 'No API requests are failing.', details);
    }),
};
