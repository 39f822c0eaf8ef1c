import type { CollectorDeclaration } from '../../model/collector.ts';
import type { Metric } from '../../model/metric.ts';
import { CHECK_METRICS } from './check-metrics.ts';
import { exporterMetrics } from './exporter-metrics.ts';

/** One section of the reference. */
export interface MetricGroup {
  readonly title: string;
  readonly metrics: readonly Metric[];
}

/** Every metric: those of the checks, of each collector, and of the exporter itself. */
export function catalogueOf(collectors: readonly CollectorDeclaration[]): MetricGroup[] {
  return [
    { title: 'Checks', metrics: CHECK_METRICS },
    ...collectors.map(({ name, metrics }) => ({ title: `The ${name} collector`, metrics })),
    { title: 'The exporter', metrics: exporterMetrics(collectors) },
  ].filter(({ metrics }) => metrics.length > 0);
}

const SUFFIXES = { gauge: [''], counter: [''], summary: ['_sum', '_count'], histogram: ['_bucket', '_sum', '_count'] };

/** The names that a query can use, each with its labels. */
export function seriesNamesOf(metrics: readonly Metric[]): Map<string, readonly string[]> {
  return new Map(
    metrics.flatMap(({ name, type, labels = [] }) =>
      SUFFIXES[type].map((suffix) => [name + suffix, suffix === '_bucket' ? [...labels, 'le'] : labels] as const),
    ),
  );
}
