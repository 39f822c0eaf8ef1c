import type { Problem } from '../audit/facts.ts';
import { formatDuration } from '../lib/duration.ts';
import { type Check, failing, ok, skipped, unknown, unread } from './check.ts';

const PREDICATES: Record<Problem, string> = {
  no_backends: 'has no backends',
  missing_frontend: 'is not programmed',
  stale_backend: 'leads to a wrong backend',
  missing_backend: 'lacks a backend',
  leftover_frontend: 'is still programmed at an address that it no longer has',
};

const REMEDY =
  "Restart this node's kube-proxy. If the drift returns, find what else edits the rules, or why kube-proxy does not hear from the API server.";
const IF_IT_STAYS =
  "A restart may leave an edited endpoint chain as it is: then replace that backend's pod, or delete the kube-proxy table and restart again, which cuts off every Service here until the first sync.";

export const dataplaneDrift: Check = {
  id: 'dataplane_drift',
  severity: 'critical',
  failsWhen: "a Service's frontends or backends in the kernel differ from the API server's for longer than the grace",
  reasons: {
    no_backends: 'a Service leads to none of its backends',
    missing_frontend: "a Service's address is not programmed",
    stale_backend: 'a Service leads to a backend that is gone or not ready',
    missing_backend: 'a Service lacks some of its backends',
    leftover_frontend: 'an address of a deleted or changed Service is still programmed',
  } satisfies Record<Problem, string>,
  collectors: ['audit'],
  causedBy: [
    'conntrack_full',
    'neighbour_full',
    'address_captured',
    'node_name_mismatch',
    'kube_proxy_down',
    'api_unreachable',
    'sync_failing',
    'sync_stale',
    'rules_missing',
    'ipset_wrong_type',
    'ipset_full',
  ],
  alert: {
    name: 'KubeProxyDataplaneDrift',
    for: '5m',
    summary: "The kernel's Service rules differ from what the API server says.",
    impact: 'Restarting its kube-proxy rewrites the rules.',
  },
  judge({ snapshot: { audit }, history, policy, now }) {
    if (policy.kubeProxyExpected === 'no') return skipped('not_expected', 'kube-proxy is not meant to run here.');
    if (audit.state !== 'ok') return unread('the Services and their rules', audit);
    const { comparison, doubt } = audit.facts;
    const worst = comparison?.drifted[0];
    if (comparison && worst) {
      const { drifted, services, oldestDifferenceAt = now } = comparison;
      const others = services.drifted - 1;
      const more = others === 0 ? '' : `, and ${others} more ${others === 1 ? 'Service differs' : 'Services differ'}`;
      return failing({
        reason: worst.problem,
        summary: `${worst.service} ${PREDICATES[worst.problem]} on this node${more}.`,
        details: [
          ...drifted.flatMap(({ service, details }) => details.map((detail) => `${service}: ${detail}`)),
          `The oldest difference has lasted ${formatDuration(now - oldestDifferenceAt)}.`,
        ],
        remedy: history.lastKnown?.mode === 'nftables' ? `${REMEDY} ${IF_IT_STAYS}` : REMEDY,
      });
    }
    if (doubt) return unknown(doubt.reason, doubt.summary, doubt.remedy, doubt.details);
    if (!comparison) return unknown('pending', 'Nothing has been compared yet.');
    const { matching, settling } = comparison.services;
    const changing = settling > 0 ? [`${settling} more changed too recently to judge.`] : undefined;
    return ok(
      `The kernel holds what the API server says for ${matching} ${matching === 1 ? 'Service' : 'Services'}.`,
      changing,
    );
  },
};
