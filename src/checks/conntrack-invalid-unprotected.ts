import { formatDuration, MINUTE } from '../lib/duration.ts';
import { type Check, failing, ok, unknown, unread } from './check.ts';
import { NOT_EXPECTED } from './derived/kube-proxy.ts';
import { allowingForNewerVersion } from './derived/newer-version.ts';
import { OWN_RULES_UNREAD, ownRulesUnread } from './derived/unread-stores.ts';

const REMEMBERED_MS = 10 * MINUTE;

export const conntrackInvalidUnprotected: Check = {
  id: 'conntrack_invalid_unprotected',
  severity: 'info',
  failsWhen:
    'INVALID packets were counted in the last 10 minutes, while `tcp_be_liberal` is off and kube-proxy has no rule that drops them',
  reasons: { unprotected: 'INVALID packets are neither tolerated nor dropped' },
  collectors: ['conntrack', 'conntrack_stats', 'rules'],
  causedBy: [],
  alert: {
    name: 'KubeProxyConntrackInvalidUnprotected',
    for: '15m',
    summary: 'INVALID packets can reset Service connections.',
    impact: 'If clients see connection resets, this may be why.',
  },
  judge(view) {
    const { policy, now } = view;
    const { conntrack, conntrack_stats: stats, rules } = view.snapshot;
    const { invalidPackets } = view.history;
    if (policy.kubeProxyExpected === 'no') return NOT_EXPECTED;
    if (conntrack.state !== 'ok') return unread('the conntrack settings', conntrack);
    if (conntrack.facts.tcpBeLiberal) return ok('tcp_be_liberal is on, so out-of-window segments stay valid.');
    if (stats.state !== 'ok') return unread('the conntrack counters', stats);
    if (!invalidPackets) return unknown('not_reported', 'This kernel does not count INVALID packets.');
    const quietFor = now - (invalidPackets.roseAt ?? -Infinity);
    if (quietFor > REMEMBERED_MS) return ok('No INVALID packets are being counted.');
    if (rules.state !== 'ok') return unread("kube-proxy's rules", rules);
    if (rules.facts.sets.some((set) => set.dropsInvalid)) return ok("kube-proxy's rules drop INVALID packets.");
    if (ownRulesUnread(view)) return OWN_RULES_UNREAD;
    const fault = failing({
      reason: 'unprotected',
      summary: 'INVALID packets skip NAT here, and can make a client reset a long Service connection.',
      details: [
        `${invalidPackets.count} were counted, the last ${formatDuration(quietFor)} ago; nf_conntrack_tcp_be_liberal is 0.`,
      ],
      remedy:
        "If clients see connection resets, set conntrack.tcpBeLiberal: true in kube-proxy's configuration (1.29 and later).",
    });
    return allowingForNewerVersion(view, fault);
  },
};
