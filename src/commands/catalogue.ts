import { COLLECTORS } from '../collectors/all.ts';
import { catalogueOf, type MetricGroup, seriesNamesOf } from '../outputs/metrics/catalogue.ts';
import type { Metric } from '../model/metric.ts';

/** Every metric. The reference is generated from it, and rules and dashboards are checked against it. */
export const CATALOGUE: readonly MetricGroup[] = catalogueOf(COLLECTORS);
export const METRICS: readonly Metric[] = CATALOGUE.flatMap((group) => group.metrics);

export const seriesNames = (): Map<string, readonly string[]> => seriesNamesOf(METRICS);
