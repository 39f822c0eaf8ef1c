// When to read the legacy iptables store again, which costs as much as it is large.
import { isDeepStrictEqual } from 'node:util';
import type { TableShape } from '../../io/kernel/rules/legacy.ts';
import { MINUTE } from '../../lib/duration.ts';
import { SHARE_OF_CORE, timeToEarnMs, URGENT_CREDIT } from '../../model/cpu-budget.ts';

const READ_COST_MS = { fixed: 4, perEntry: 0.002 };
/** A rule replaced by another of its size leaves the table's shape as it was. */
const LONGEST_TRUST_MS = 30 * MINUTE;

/** A reading of some tables. */
export interface LegacyReading {
  readonly shapes: readonly TableShape[];
  readonly at: number;
  /** When the reads so far will have been earned at `SHARE_OF_CORE`. */
  readonly paidAt: number;
}

const entriesOf = (shapes: readonly TableShape[]): number => shapes.reduce((sum, { entries }) => sum + entries, 0);
const builtInSizes = (shapes: readonly TableShape[]): number[] =>
  shapes.flatMap(({ hooks }) => hooks.map(({ first, policy }) => policy - first));

export function spacingMs(shapes: readonly TableShape[]): number {
  return timeToEarnMs(READ_COST_MS.fixed + entriesOf(shapes) * READ_COST_MS.perEntry, SHARE_OF_CORE.rules);
}

/** Whether an earlier reading still holds, is out of date but too costly to repeat yet, or should be repeated. */
export function standingOf(last: LegacyReading, shapes: readonly TableShape[], now: number): 'holds' | 'kept' | 'due' {
  if (isDeepStrictEqual(shapes, last.shapes)) return now - last.at < LONGEST_TRUST_MS ? 'holds' : 'due';
  const gradual = Math.abs(entriesOf(shapes) - entriesOf(last.shapes)) < entriesOf(last.shapes) / 4;
  const credit = gradual && isDeepStrictEqual(builtInSizes(shapes), builtInSizes(last.shapes)) ? 0 : URGENT_CREDIT;
  return now + credit * spacingMs(last.shapes) >= last.paidAt ? 'due' : 'kept';
}

export function nextReading(last: LegacyReading | undefined, shapes: readonly TableShape[], at: number): LegacyReading {
  // A debt that a larger table ran up is forgiven once the table has shrunk.
  const owedUntil = Math.min(Math.max(last?.paidAt ?? at, at), at + URGENT_CREDIT * spacingMs(shapes));
  return { shapes, at, paidAt: owedUntil + spacingMs(shapes) };
}
