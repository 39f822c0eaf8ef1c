import { CONNTRACK_FULL_SHARE, REFUSAL_WINDOW_MS } from '../model/history.ts';
import { formatDuration } from '../lib/duration.ts';
import { factsOf } from '../model/reading.ts';
import { type Check, failing, ok, skipped, unread } from './check.ts';

export const CONNTRACK_NEARLY_FULL_SHARE = 0.8;
export const CONNTRACK_FULL_SHARE_WITHOUT_COUNTERS = 0.99;

const REMEDY =
  'Raise net.netfilter.nf_conntrack_max with sysctl -w, and make the change permanent with conntrack.maxPerCore in ' +
  "kube-proxy's configuration. Then find the client that holds the flows with conntrack -L.";

export const conntrackFull: Check = {
  id: 'conntrack_full',
  severity: 'critical',
  failsWhen:
    'in the last 5 minutes, conntrack dropped packets or evicted flows, and the table was over 95% full. If those counters cannot be read, the table must be 99% full. A table that is over 80% full is a warning',
  reasons: {
    full: 'the conntrack table is full',
    nearly_full: 'the conntrack table is nearly full',
  },
  collectors: ['conntrack'],
  causedBy: [],
  alert: { name: 'KubeProxyConntrackTableFull', hasThreshold: true },
  judge({ snapshot: { conntrack, conntrack_stats: stats }, history, now }) {
    if (conntrack.state === 'absent') return skipped('not_loaded', 'This node does not track connections.');
    if (conntrack.state !== 'ok') return unread('the conntrack table', conntrack);
    const { entries, limit } = conntrack.facts;
    if (limit === 0) return ok(`The conntrack table holds ${entries} entries, and has no limit.`);
    const usage = `The conntrack table holds ${entries} of ${limit} entries.`;
    const full = (evidence: string) =>
      failing({
        reason: 'full',
        summary: 'The conntrack table is full, so new connections are dropped, even over loopback.',
        details: [usage, evidence],
        remedy: REMEDY,
      });

    const { refusedAt = -Infinity, lastFull } = history.tables?.conntrack ?? {};
    // Measured against the present limit, so that raising it ends the fault at once.
    const wasFull =
      lastFull && now - lastFull.at <= REFUSAL_WINDOW_MS && lastFull.entries / limit > CONNTRACK_FULL_SHARE;
    if (wasFull && now - refusedAt <= REFUSAL_WINDOW_MS)
      return full(`The kernel last dropped a packet or evicted a flow ${formatDuration(now - refusedAt)} ago.`);
    if (factsOf(stats)?.drop === undefined && entries / limit >= CONNTRACK_FULL_SHARE_WITHOUT_COUNTERS)
      return full("The kernel's drop counters could not be read.");
    if (entries / limit <= CONNTRACK_NEARLY_FULL_SHARE) return ok(usage);
    return failing({
      reason: 'nearly_full',
      severity: 'warning',
      summary: 'The conntrack table is nearly full. At the limit, new connections are dropped.',
      details: [usage],
      remedy: REMEDY,
    });
  },
};
