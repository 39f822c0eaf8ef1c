import { METRICS } from '../../src/commands/catalogue.ts';

const SUFFIXES = { gauge: [''], counter: [''], summary: ['_sum', '_count'], histogram: ['_bucket', '_sum', '_count'] };

/** The names that a query can use, each with its labels. */
export function seriesNames(): Map<string, readonly string[]> {
  return new Map(
    METRICS.flatMap(({ name, type, labels = [] }) =>
      SUFFIXES[type].map((suffix) => [name + suffix, suffix === '_bucket' ? [...labels, 'le'] : labels] as const),
    ),
  );
}
