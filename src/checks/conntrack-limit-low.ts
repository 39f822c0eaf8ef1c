import { type Check, failing, ok, skipped, unread } from './check.ts';
import { configuredConntrackLimit } from '../proxy/conntrack-limit.ts';
import { isExpected } from '../proxy/expected.ts';
import { RESTART, withoutKubeProxy } from './derived/kube-proxy.ts';

// A struct nf_conn with its extensions, rounded up.
const BYTES_PER_ENTRY = 320;

export const conntrackLimitLow: Check = {
  id: 'conntrack_limit_low',
  severity: 'warning',
  failsWhen:
    "`nf_conntrack_max` is below what kube-proxy's `maxPerCore` and `min` call for. It is skipped when `maxPerCore` is 0",
  reasons: { below_configured: 'nf_conntrack_max was lowered after kube-proxy set it' },
  collectors: ['conntrack', 'host', 'kubeproxy'],
  causedBy: [],
  alert: {
    name: 'KubeProxyConntrackLimitLow',
    for: '10m',
    summary: 'The conntrack table is smaller than kube-proxy was configured to make it.',
    impact: 'Once the table is full, new connections are dropped.',
  },
  judge(view) {
    const { conntrack, host } = view.snapshot;
    const { conntrackMaxPerCore, conntrackMin = 0 } = view.history.lastKnown?.config ?? {};
    if (conntrackMaxPerCore === undefined || !isExpected(view)) return withoutKubeProxy(view, 'its conntrack settings');
    if (conntrackMaxPerCore === 0) return skipped('unmanaged', 'kube-proxy is configured to leave the limit alone.');
    if (conntrack.state !== 'ok') return unread('the conntrack limit', conntrack);
    if (host.state !== 'ok') return unread('the number of CPUs', host);

    const wanted = configuredConntrackLimit(view) ?? 0;
    const { limit } = conntrack.facts;
    // To the kernel, 0 means no limit.
    if (limit >= wanted || limit === 0) return ok(`The conntrack limit is ${limit}; kube-proxy calls for ${wanted}.`);
    const mib = (bytes: number): number => Math.ceil(bytes / 2 ** 20);
    return failing({
      reason: 'below_configured',
      summary: 'The conntrack table is smaller than kube-proxy was configured to make it, and will fill sooner.',
      details: [
        `nf_conntrack_max is ${limit}, expected ${wanted} (${conntrackMaxPerCore} for each of ${host.facts.cpus} CPUs, at least ${conntrackMin}).`,
        `A full table of the expected size would take about ${mib(wanted * BYTES_PER_ENTRY)} of the node's ${mib(host.facts.memoryBytes)} MiB.`,
      ],
      remedy: `kube-proxy sets the limit only when it starts. Remove what lowers it (look in /etc/sysctl.d), then restart kube-proxy: ${RESTART}.`,
    });
  },
};
