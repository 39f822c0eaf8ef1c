import { arpMetrics } from './catalogue/arp.ts';
import { auditMetrics } from './catalogue/audit.ts';
import { checkMetrics } from './catalogue/checks.ts';
import { conntrackMetrics } from './catalogue/conntrack.ts';
import { dataplaneMetrics } from './catalogue/dataplane.ts';
import { exporterMetrics } from './catalogue/exporter.ts';
import { ipsetMetrics } from './catalogue/ipset.ts';
import { kubeProxyMetrics } from './catalogue/kube-proxy.ts';
import { syncMetrics } from './catalogue/syncs.ts';
import type { Metric, MetricGroup } from '../model/metric.ts';

/** Every metric. The reference is generated from it, and rules and dashboards are checked against it. */
export const CATALOGUE: readonly MetricGroup[] = [
  checkMetrics,
  kubeProxyMetrics,
  syncMetrics,
  conntrackMetrics,
  ipsetMetrics,
  arpMetrics,
  dataplaneMetrics,
  auditMetrics,
  exporterMetrics,
];

export const METRICS: readonly Metric[] = CATALOGUE.flatMap((group) => group.metrics);

const SUFFIXES = { gauge: [''], counter: [''], summary: ['_sum', '_count'], histogram: ['_bucket', '_sum', '_count'] };

/** The names that a query can use, each with its labels. */
export function seriesNames(): Map<string, readonly string[]> {
  return new Map(
    METRICS.flatMap(({ name, type, labels = [] }) =>
      SUFFIXES[type].map((suffix) => [name + suffix, suffix === '_bucket' ? [...labels, 'le'] : labels] as const),
    ),
  );
}
