import { configuredConntrackLimit } from '../../proxy/conntrack-limit.ts';
import { CONNTRACK_TIMEOUTS, type ConntrackCounter } from '../../model/kernel-facts.ts';
import { factsOf } from '../../model/reading.ts';
import type { Metric, MetricGroup } from '../../model/metric.ts';

function counter(name: ConntrackCounter, help: string): Metric {
  return {
    name: `kube_proxy_conntrack_${name}_total`,
    type: 'counter',
    help,
    collect: ({ snapshot }, emit) => emit(factsOf(snapshot.conntrack_stats)?.[name]),
  };
}

export const conntrackMetrics: MetricGroup = {
  title: 'Conntrack',
  metrics: [
    {
      name: 'kube_proxy_conntrack_entries',
      type: 'gauge',
      help: "Flows in the node's conntrack table.",
      collect: ({ snapshot }, emit) => emit(factsOf(snapshot.conntrack)?.entries),
    },
    {
      name: 'kube_proxy_conntrack_entries_limit',
      type: 'gauge',
      help: 'nf_conntrack_max. 0 means no limit.',
      collect: ({ snapshot }, emit) => emit(factsOf(snapshot.conntrack)?.limit),
    },
    {
      name: 'kube_proxy_conntrack_configured_entries_limit',
      type: 'gauge',
      help: "The nf_conntrack_max that kube-proxy's configuration calls for. Absent when maxPerCore is 0.",
      collect: (input, emit) => emit(configuredConntrackLimit(input)),
    },
    {
      name: 'kube_proxy_conntrack_buckets',
      type: 'gauge',
      help: 'Size of the conntrack hash table.',
      collect: ({ snapshot }, emit) => emit(factsOf(snapshot.conntrack)?.buckets),
    },
    {
      name: 'kube_proxy_conntrack_timeout_seconds',
      type: 'gauge',
      labels: ['state'],
      help: `How long an idle flow is kept, by state: ${CONNTRACK_TIMEOUTS.join(', ')}.`,
      collect: ({ snapshot }, emit) =>
        CONNTRACK_TIMEOUTS.forEach((state) => emit(factsOf(snapshot.conntrack)?.timeoutSeconds[state], { state })),
    },
    {
      name: 'kube_proxy_conntrack_tcp_be_liberal',
      type: 'gauge',
      help: 'Whether out-of-window TCP segments count as valid.',
      collect: ({ snapshot }, emit) => emit(factsOf(snapshot.conntrack)?.tcpBeLiberal),
    },
    counter('drop', 'Packets that conntrack dropped: the table was full, or an insert lost a race.'),
    counter('early_drop', 'Flows evicted to make room in a full table.'),
    counter('insert_failed', 'Flows that could not be inserted. Old kernels also count harmless clashes.'),
    counter('invalid', 'Packets that conntrack marked INVALID.'),
    {
      name: 'kube_proxy_conntrack_invalid_dropped_packets_total',
      type: 'counter',
      help: "INVALID packets that kube-proxy's rule dropped. iptables mode, from 1.31, with nfacct.",
      collect: ({ snapshot }, emit) => emit(factsOf(snapshot.kubeproxy)?.page.invalidDropped),
    },
  ],
};
