import { describe, expect, it } from 'vitest';
import { nextReading, standingOf } from '../../../src/collectors/rules/legacy-schedule.ts';
import { MINUTE } from '../../../src/lib/duration.ts';

describe('a large legacy table that was just read', () => {
  const shape = { entries: 270_000, bytes: 80e6, hooks: [{ hook: 0, first: 0, policy: 400 }] };
  const reading = nextReading(undefined, [shape], 0);
  const grown = [{ ...shape, entries: 270_003 }];
  const unhooked = [{ ...shape, hooks: [{ hook: 0, first: 0, policy: 0 }] }];

  it('is not read again while its shape holds', () => expect(standingOf(reading, [shape], 10 * MINUTE)).toBe('holds'));

  it('is read again in the end, since a replaced rule may leave the shape as it was', () => {
    expect(standingOf(reading, [shape], 30 * MINUTE)).toBe('due');
  });

  it('waits for its budget under churn', () => {
    expect(standingOf(reading, grown, MINUTE)).toBe('kept');
    expect(standingOf(reading, grown, reading.paidAt)).toBe('due');
  });

  it('is read at once when its chains are emptied', () => {
    expect(standingOf(reading, [{ ...shape, entries: 110_000 }], 1)).toBe('due');
  });

  it('is read at once when a built-in chain changes, but not without end', () => {
    expect(standingOf(reading, unhooked, 1)).toBe('due');
    expect(standingOf({ ...reading, paidAt: 4 * reading.paidAt }, unhooked, 1)).toBe('kept');
  });
});
