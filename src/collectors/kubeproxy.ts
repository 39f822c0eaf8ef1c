import { factsOf } from '../model/reading.ts';
import { API_OUTCOMES, type Page } from '../model/kube-proxy-facts.ts';
import type { MetricInput } from '../model/metric.ts';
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
  capabilities: [],
  needs: [],
  isRequired: isExpected,
  open: (_, { kubeProxy }) => kubeProxy,
  metrics: [
    {
      name: 'kube_proxy_up',
      type: 'gauge',
      help: 'Whether kube-proxy answered this scrape.',
      collect: ({ snapshot: { kubeproxy } }, emit) =>
        emit(kubeproxy.state === 'disabled' || kubeproxy.state === 'pending' ? undefined : kubeproxy.state === 'ok'),
    },
    {
      name: 'kube_proxy_expected',
      type: 'gauge',
      help: 'Whether this node should run kube-proxy. With --kube-proxy.expected=auto, it is absent until kube-proxy or its rules have been seen.',
      collect: (input, emit) => emit(isExpected(input)),
    },
    {
      name: 'kube_proxy_info',
      type: 'gauge',
      labels: ['mode', 'version'],
      help: 'The mode and version that kube-proxy last reported.',
      collect: ({ history: { lastKnown } }, emit) =>
        emit(lastKnown && 1, { mode: lastKnown?.mode ?? 'unknown', version: lastKnown?.version ?? 'unknown' }),
    },
    {
      name: 'kube_proxy_config_info',
      type: 'gauge',
      labels: ['setting', 'value'],
      help: "kube-proxy's last known settings that affect traffic in its mode. Nodes that behave alike give the same values.",
      collect: ({ history, policy }, emit) => {
        for (const [setting, value] of trafficSettings(history.lastKnown, policy.nodeIp)) emit(1, { setting, value });
      },
    },
    {
      name: 'kube_proxy_live',
      type: 'gauge',
      help: "Whether kube-proxy's own /livez (/healthz before 1.28) answers 200.",
      collect: ({ snapshot }, emit) => emit(factsOf(snapshot.kubeproxy)?.liveness?.live),
    },
    {
      name: 'kube_proxy_api_requests_total',
      type: 'counter',
      labels: ['outcome'],
      help: `kube-proxy's API requests by outcome: ${API_OUTCOMES.join(', ')}. Absent on k3s.`,
      collect: (input, emit) =>
        API_OUTCOMES.forEach((outcome) => emit(ownPage(input)?.apiRequests[outcome], { outcome })),
    },
    {
      name: 'kube_proxy_process_cpu_seconds_total',
      type: 'counter',
      help: "kube-proxy's CPU time, without that of the tools it runs. Absent on k3s.",
      collect: (input, emit) => emit(ownPage(input)?.process.cpuSeconds),
    },
    {
      name: 'kube_proxy_process_resident_memory_bytes',
      type: 'gauge',
      help: "kube-proxy's resident memory. Absent on k3s.",
      collect: (input, emit) => emit(ownPage(input)?.process.residentBytes),
    },
    {
      name: 'kube_proxy_process_start_time_seconds',
      type: 'gauge',
      help: "When kube-proxy started, by the node's clock. It changes only at a restart.",
      collect: ({ snapshot, history }, emit) => emit(factsOf(snapshot.kubeproxy) && history.run?.id),
    },
    {
      name: 'kube_proxy_process_uptime_seconds',
      type: 'gauge',
      help: 'How long kube-proxy has run, measured on the node.',
      collect: ({ snapshot, history: { run }, now }, emit) =>
        emit(factsOf(snapshot.kubeproxy) && run?.id !== undefined ? (now - run.startedAt) / 1000 : undefined),
    },
    {
      name: 'kube_proxy_conntrack_invalid_dropped_packets_total',
      type: 'counter',
      help: "INVALID packets that kube-proxy's rule dropped. iptables mode, from 1.31, with nfacct.",
      collect: ({ snapshot }, emit) => emit(factsOf(snapshot.kubeproxy)?.page.invalidDropped),
    },
    ...SYNC_METRICS,
  ],
};
