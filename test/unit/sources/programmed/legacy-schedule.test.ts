import { describe, expect, it } from 'vitest';
import { type LastSync, LegacySchedule, type Standing } from '../../../../src/sources/programmed/legacy-schedule.ts';
import { MINUTE, SECOND } from '../../../../src/lib/duration.ts';

const ENTRIES = 270_000;
const idle = (at: number): LastSync => ({ syncedAt: -1, sampledAt: at - 1 });
const syncing = (at: number): LastSync => ({ syncedAt: at - 2, sampledAt: at - 1 });

interface Table {
  entries?: number;
  builtInBytes?: number;
  digest?: number;
}

/** Looks every 5 seconds at a table of 5,000 Services, whose survey is earned in about 3 minutes. */
function standings(minutes: number, tableAt: (look: number) => Table, sync: (at: number) => LastSync): Standing[] {
  const schedule = new LegacySchedule();
  return Array.from({ length: 1 + (minutes * MINUTE) / (5 * SECOND) }, (_, index) => {
    const { entries = ENTRIES, builtInBytes = 4000, digest = 0 } = index === 0 ? {} : tableAt(index);
    const shape = { entries, bytes: entries * 300, hooks: [{ hook: 0, first: 0, policy: builtInBytes }] };
    const look = { shapes: [shape], digests: [digest], at: index * 5 * SECOND };
    const standing = schedule.standing(look, sync(look.at));
    if (standing === 'due') schedule.noteSurvey(look);
    return standing;
  }).slice(1);
}

const count = (all: Standing[], wanted: Standing) => all.filter((each) => each === wanted).length;

describe('a large legacy table that was just read', () => {
  it('is read again every 9 minutes while it looks the same, since a replaced rule may not show', () => {
    const all = standings(18, () => ({}), idle);
    expect([all.indexOf('due'), count(all, 'due'), count(all, 'holds')]).toEqual([107, 2, 214]);
  });

  it.each([
    ['its own syncs', syncing],
    ['syncs that are sampled only every 15 seconds', (at: number) => syncing(at - (at % (15 * SECOND)))],
  ])("keeps its budget and its verdict while kube-proxy's churn changes it, with %s", (_, sync) => {
    const all = standings(60, (look) => ({ entries: ENTRIES + look }), sync);
    expect([count(all, 'due'), count(all, 'outdated')]).toEqual([19, 0]);
  });

  it.each<[string, Table]>([
    ['its chains are emptied', { entries: 110_000 }],
    ['a built-in chain loses a rule', { builtInBytes: 3700 }],
    ['a built-in chain gets a rule back', { builtInBytes: 4300 }],
  ])('is read at once when %s', (_, table) => {
    expect(standings(1, () => table, syncing).slice(0, 2)).toEqual(['due', 'holds']);
  });

  it.each<[string, Table]>([
    ['removed a rule', { entries: ENTRIES - 1 }],
    ['replaced a rule by another of its size', { digest: 1 }],
  ])('is read as soon as kube-proxy shows that it was another program that %s', (_, table) => {
    expect(standings(1, () => table, idle).slice(0, 3)).toEqual(['kept', 'due', 'holds']);
  });

  it('is read at four times its budget while edits go on, and vouches for nothing in between', () => {
    const all = standings(60, (look) => ({ builtInBytes: 4000 - look }), syncing);
    expect(count(all, 'due')).toBeGreaterThan(70);
    expect(count(all, 'due')).toBeLessThan(4 * (20 + 3));
    expect(new Set(all)).toEqual(new Set(['due', 'outdated']));
  });
});
