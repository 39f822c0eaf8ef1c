import { type Metric as RegistryMetric, Registry } from 'prom-client';
import { printable } from '../lib/text.ts';
import type { Labels, Metric, MetricInput } from '../model/metric.ts';

export const CONTENT_TYPE: string = Registry.PROMETHEUS_CONTENT_TYPE;

interface Series {
  metricName: string;
  labels: Record<string, string>;
  sharedLabels: object;
  value: number;
}

// Without it prom-client makes a WeakMap entry for every series of every page.
const NO_SHARED_LABELS = {};

/** What a metric emitted: each series' labels, and its value or its sum, count and buckets. */
type Emitted = [labels: Labels | undefined, ...values: (number | undefined)[]][];

function emittedBy(metric: Metric, input: MetricInput): Emitted {
  const emitted: Emitted = [];
  switch (metric.type) {
    case 'gauge':
    case 'counter':
      metric.collect(input, (value, labels) => {
        if (value !== undefined) emitted.push([labels, Number(value)]);
      });
      break;
    default:
      metric.collect(input, (value, labels) => {
        if (value)
          emitted.push([labels, value.sum, value.count, ...(metric.bounds ?? []).map((le) => value.buckets.get(le))]);
      });
  }
  return emitted;
}

function seriesOf(metric: Metric, emitted: Emitted): Series[] {
  const series: Series[] = [];
  for (const [given = {}, ...values] of emitted) {
    const labels: Series['labels'] = {};
    for (const [name, text] of Object.entries(given)) if (text !== undefined) labels[name] = printable(text, 400);
    const add = (suffix: string, value: number | undefined, le?: string): void => {
      if (value === undefined) return;
      const metricName = metric.name + suffix;
      series.push({ metricName, labels: le ? { ...labels, le } : labels, sharedLabels: NO_SHARED_LABELS, value });
    };
    if (metric.type !== 'histogram' && metric.type !== 'summary') {
      add('', values[0]);
      continue;
    }
    const [sum, count, ...buckets] = values;
    metric.bounds?.forEach((le, index) => add('_bucket', buckets[index], String(le)));
    if (metric.type === 'histogram') add('_bucket', count, '+Inf');
    add('_sum', sum);
    add('_count', count);
  }
  return series;
}

const lastRendered = new Map<Metric, { key: string; text: Promise<string> }>();

/** Most metrics are as they were at the last scrape, and formatting is the larger part of rendering. */
function textOf(metric: Metric, emitted: Emitted): Promise<string> {
  const key = JSON.stringify(emitted);
  const last = lastRendered.get(metric);
  // JSON writes null for NaN, the infinities and a missing bucket alike.
  if (last?.key === key && !key.includes(',null')) return last.text;
  const { name, help, type } = metric;
  const values = seriesOf(metric, emitted);
  const registry = new Registry();
  // prom-client's own counters and histograms cannot be set to a value, but a registry takes anything with get().
  registry.registerMetric({ name, get: () => ({ name, help, type, values }) } as unknown as RegistryMetric);
  const text = registry.getSingleMetricAsString(name);
  lastRendered.set(metric, { key, text });
  return text;
}

/** The /metrics page. A metric without series is left off. */
export async function renderMetrics(metrics: readonly Metric[], input: MetricInput): Promise<string> {
  const texts: Promise<string>[] = [];
  for (const metric of metrics) {
    const emitted = emittedBy(metric, input);
    if (emitted.length > 0) texts.push(textOf(metric, emitted));
  }
  return `${(await Promise.all(texts)).join('\n\n')}\n`;
}
