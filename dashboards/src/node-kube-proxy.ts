import type { Row } from './page.ts';
import { graph } from './panels.ts';
import * as q from './queries.ts';

const NOT_ON_K3S = 'Not read, or shared with other components (k3s)';

// Before 1.33 there is no ip_family, so each legend reads well without it.
export const syncRow = (): Row => ({
  title: 'Syncs and API requests',
  panels: [
    graph({
      title: 'Sync wait',
      description: 'How long the oldest unserved change has waited. This, not the age of the last sync, shows a stall.',
      width: 8,
      unit: 's',
      queries: { 'waiting {{ip_family}}': q.peak('kube_proxy_sync_wait_seconds', 'ip_family') },
    }),
    graph({
      title: 'Time since the last good sync',
      description: 'Measured on the node. Up to an hour is normal while nothing changes.',
      empty: 'No good sync yet, or not read',
      width: 8,
      unit: 's',
      queries: { 'age {{ip_family}}': q.gauge('kube_proxy_sync_age_seconds', 'ip_family') },
    }),
    graph({
      title: 'Syncs and failures',
      description: 'Attempts include the failed ones. Failures in a family that has no Services do no harm.',
      width: 8,
      unit: 'ops',
      queries: {
        'attempts {{ip_family}}': q.perSecond('kube_proxy_sync_duration_seconds_count', 'ip_family'),
        'failed {{ip_family}}': q.perSecond('kube_proxy_sync_failures_total', 'ip_family'),
        'partial failed {{ip_family}}': q.perSecond('kube_proxy_sync_partial_failures_total', 'ip_family'),
      },
    }),
    graph({
      title: 'Sync duration',
      description: "kube-proxy's buckets end at 16 s, so above that only the mean is true.",
      empty: 'No sync in this time range, or not read',
      width: 8,
      unit: 's',
      queries: {
        'mean {{ip_family}}': q.mean('kube_proxy_sync_duration_seconds', 'ip_family'),
        'p99 {{ip_family}}': q.quantile(0.99, 'kube_proxy_sync_duration_seconds', 'ip_family'),
      },
    }),
    graph({
      title: 'Programming latency',
      description:
        "From a pod's change to its rules, as kube-proxy reports it. A node whose clock is off shows that offset too.",
      empty: 'No endpoint changed in this time range, or not read',
      width: 8,
      unit: 's',
      queries: {
        'median {{ip_family}}': q.quantile(0.5, 'kube_proxy_network_programming_duration_seconds', 'ip_family'),
        'p99 {{ip_family}}': q.quantile(0.99, 'kube_proxy_network_programming_duration_seconds', 'ip_family'),
      },
    }),
    graph({
      title: 'Changes heard',
      description:
        "Events from the API server. kube-proxy's own resync makes a spike every 15 minutes, even when it is cut off.",
      width: 8,
      unit: 'ops',
      queries: { '{{resource}}': q.perSecond('kube_proxy_changes_total', 'resource') },
    }),
    graph({
      title: 'API requests',
      description: "kube-proxy's requests by outcome. Watches last for minutes, so successes are sparse.",
      empty: NOT_ON_K3S,
      width: 12,
      unit: 'reqps',
      queries: { '{{outcome}}': q.perSecond('kube_proxy_api_requests_total', 'outcome') },
    }),
    graph({
      title: 'iptables rules',
      description: 'The rules that kube-proxy says it owns, by table.',
      empty: 'iptables mode only, from 1.21. Another mode, or not read',
      width: 12,
      unit: 'short',
      queries: {
        '{{table}} {{ip_family}}': q.inMode('iptables', q.gauge('kube_proxy_iptables_rules', 'table', 'ip_family')),
      },
    }),
  ],
});

export const resourcesRow = (): Row => ({
  title: 'Resources',
  panels: [
    graph({
      title: 'CPU',
      description: 'As a share of one core, without the tools that each runs. kube-proxy is left out on k3s.',
      width: 12,
      unit: 'percentunit',
      queries: {
        'kube-proxy': q.perSecond('kube_proxy_process_cpu_seconds_total'),
        exporter: q.perSecond('kube_proxy_exporter_cpu_seconds_total'),
      },
    }),
    graph({
      title: 'Memory',
      description: 'Resident memory. kube-proxy is left out on k3s.',
      width: 12,
      unit: 'bytes',
      queries: {
        'kube-proxy': q.gauge('kube_proxy_process_resident_memory_bytes'),
        exporter: q.gauge('kube_proxy_exporter_resident_memory_bytes'),
      },
    }),
  ],
});
