import { factsOf } from '../model/reading.ts';
import { API_OUTCOMES, type Page } from '../model/kube-proxy-facts.ts';
import { byLabel, metric, type MetricInput, scalar } from '../model/metric.ts';
import { isExpected } from '../proxy/expected.ts';
import { trafficSettings } from '../proxy/traffic-settings.ts';
import type { Collector } from './collector.ts';
import { SYNC_METRICS } from './kubeproxy-syncs.ts';

/** On a shared page these series describe the whole k3s process, so they are left out. */
function ownPage({ snapshot }: MetricInput): Page | undefined {
  const page = factsOf(snapshot.kubeproxy)?.page;
  return page?.shared ? undefined : page;
}

export const kubeproxyCollector: Collector<'kubeproxy'> = {
  name: 'kubeproxy',
  reads: "kube-proxy's /metrics, /configz, /proxyMode and /livez",
  isRequired: isExpected,
  open: (_, { kubeProxy }) => kubeProxy,
  metrics: [
    scalar('kube_proxy_up', 'Whether kube-proxy answered this scrape.', ({ snapshot: { kubeproxy } }) =>
      kubeproxy.state === 'disabled' || kubeproxy.state === 'pending' ? undefined : kubeproxy.state === 'ok',
    ),
    scalar(
      'kube_proxy_expected',
      'Whether this node should run kube-proxy. With --kube-proxy.expected=auto, it is absent until kube-proxy or its rules have been seen.',
      isExpected,
    ),
    metric(
      'kube_proxy_info',
      ['mode', 'version'],
      'The mode and version that kube-proxy last reported.',
      ({ history: { lastKnown } }, emit) =>
        emit(lastKnown && 1, { mode: lastKnown?.mode ?? 'unknown', version: lastKnown?.version ?? 'unknown' }),
    ),
    metric(
      'kube_proxy_config_info',
      ['setting', 'value'],
      "kube-proxy's last known settings that affect traffic in its mode. Nodes that behave alike give the same values.",
      ({ history, policy }, emit) => {
        for (const [setting, value] of trafficSettings(history.lastKnown, policy.nodeIp)) emit(1, { setting, value });
      },
    ),
    scalar(
      'kube_proxy_live',
      "Whether kube-proxy's own /livez (/healthz before 1.28) answers 200.",
      ({ snapshot }) => factsOf(snapshot.kubeproxy)?.liveness?.live,
    ),
    byLabel(
      'kube_proxy_api_requests_total',
      'outcome',
      `kube-proxy's API requests by outcome: ${API_OUTCOMES.join(', ')}. Absent on k3s.`,
      (input) => ownPage(input)?.apiRequests,
    ),
    scalar(
      'kube_proxy_process_cpu_seconds_total',
      "kube-proxy's CPU time, without that of the tools it runs. Absent on k3s.",
      (input) => ownPage(input)?.process.cpuSeconds,
    ),
    scalar(
      'kube_proxy_process_resident_memory_bytes',
      "kube-proxy's resident memory. Absent on k3s.",
      (input) => ownPage(input)?.process.residentBytes,
    ),
    scalar(
      'kube_proxy_process_start_time_seconds',
      "When kube-proxy started, by the node's clock. It changes only at a restart.",
      ({ snapshot, history }) => factsOf(snapshot.kubeproxy) && history.run?.id,
    ),
    scalar(
      'kube_proxy_process_uptime_seconds',
      'How long kube-proxy has run, measured on the node.',
      ({ snapshot, history: { run }, now }) =>
        factsOf(snapshot.kubeproxy) && run?.id !== undefined ? (now - run.startedAt) / 1000 : undefined,
    ),
    scalar(
      'kube_proxy_conntrack_invalid_dropped_packets_total',
      "INVALID packets that kube-proxy's rule dropped. iptables mode, from 1.31, with nfacct.",
      ({ snapshot }) => factsOf(snapshot.kubeproxy)?.page.invalidDropped,
    ),
    ...SYNC_METRICS,
  ],
};
