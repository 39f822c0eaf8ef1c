import { describe, expect, test } from 'vitest';
import { createLogger } from '../../../src/commands/logger.ts';
import { EventLog } from '../../../src/engine/event-log.ts';
import { MOST_EVENTS, Timeline } from '../../../src/engine/timeline.ts';
import type { Finding } from '../../../src/model/finding.ts';

const timeAt = (seconds: number) => new Date(seconds * 1000).toISOString();
const finding = (status: Finding['status'], more: Partial<Finding> = {}): Finding => ({
  id: 'a',
  status,
  severity: 'critical',
  reason: status === 'failing' ? 'gone' : status,
  summary: `It is ${status}.`,
  details: [],
  remedy: '',
  causedBy: [],
  ...more,
});

/** Feeds one finding every 10 seconds. */
function play(...findings: (Finding | Finding['status'])[]) {
  const lines: Record<string, unknown>[] = [];
  const log = new EventLog(createLogger('info', 'json', (line) => lines.push(JSON.parse(line))));
  let seconds = 0;
  const timeline = new Timeline(['a', 'b'], (event) => log.add(event, seconds * 1000));
  const feed = (each: Finding | Finding['status']) => {
    timeline.advance([typeof each === 'string' ? finding(each) : each], seconds * 1000, timeAt(seconds));
    log.flush(seconds * 1000);
    seconds += 10;
  };
  findings.forEach(feed);
  return {
    timeline,
    lines,
    feed,
    record: () => timeline.records[0]!,
    list: () => timeline.list('n1', timeAt(seconds)),
  };
}

test('a fault that heals leaves its start, its end, its length and its Services', () => {
  const broken = finding('failing', { services: ['shop/web'] });
  const { list, record, lines } = play('ok', broken, broken, 'ok');
  expect(list().events).toMatchObject([
    { time: timeAt(30), status: 'ok', previous: 'failing', failedForSeconds: 20, services: ['shop/web'] },
    { time: timeAt(10), status: 'failing', previous: 'ok', reason: 'gone', services: ['shop/web'] },
  ]);
  expect(record()).toEqual({ id: 'a', failures: 1, failingMs: 20_000 });
  expect(lines).toMatchObject([
    { level: 'warn', msg: 'Check a fails. It is failing.', reason: 'gone', services: 'shop/web' },
    { level: 'info', msg: 'Check a no longer fails. It failed for 20s.' },
  ]);
});

test('starting up is no event, unless a fault is already there', () => {
  expect(play('unknown', 'unknown', 'ok', 'skipped', 'ok').list().events).toEqual([]);
  expect(play('failing').list().events).toMatchObject([{ status: 'failing', previous: undefined }]);
});

test('a fault stands while the check is unknown, counts once, and does not age meanwhile', () => {
  const { record, feed, timeline } = play('ok', 'failing', 'unknown', 'unknown', 'unknown');
  expect(record().fault).toEqual({ severity: 'critical', reason: 'gone', cause: 'It is failing.', failingMs: 10_000 });
  expect(timeline.since('a', 'unknown')).toBe(timeAt(20));
  feed('failing');
  feed('failing');
  expect(record()).toMatchObject({ failures: 1, failingMs: 20_000, fault: { failingMs: 20_000 } });
});

test('a long warning does not count towards how long the fault has been critical', () => {
  const mild = finding('failing', { severity: 'warning' });
  const { record, feed } = play(mild, mild, mild, 'failing', 'failing');
  expect(record().fault).toMatchObject({ severity: 'critical', failingMs: 10_000 });
  feed(mild);
  expect(record().fault).toMatchObject({ severity: 'warning', failingMs: 50_000 });
  feed('failing');
  expect(record().fault).toMatchObject({ severity: 'critical', failingMs: 0 });
});

test('a summary that keeps changing makes few series and no events, and a new reason shows at once', () => {
  const { record, feed, list } = play();
  const causes = new Set();
  for (let flows = 0; flows < 60; flows++) {
    feed(finding('failing', { summary: `${flows} flows` }));
    causes.add(record().fault!.cause);
  }
  expect([causes.size, list().events.length]).toEqual([5, 1]);
  feed(finding('failing', { reason: 'other', summary: 'Another.' }));
  expect([record().fault!.cause, list().events.length]).toEqual(['Another.', 2]);
});

describe('a check that flaps for an hour', () => {
  const flapping = () => {
    const played = play(finding('failing', { id: 'b' }), finding('ok', { id: 'b' }));
    for (let round = 0; round < 180; round++) for (const status of ['failing', 'ok'] as const) played.feed(status);
    return played;
  };

  test("keeps the list bounded, and does not push out another check's fault", () => {
    const { events, dropped } = flapping().list();
    expect([events.length, dropped]).toEqual([MOST_EVENTS, 362 - MOST_EVENTS]);
    expect(events.filter(({ check }) => check === 'b')).toHaveLength(2);
  });

  test('logs few lines, says how many it left out, and logs its last state in the end', () => {
    const { lines, feed } = flapping();
    for (let quiet = 0; quiet < 31; quiet++) feed('ok');
    const own = lines.filter(({ check }) => check === 'a');
    expect(own.length).toBeLessThan(35);
    expect(own.length + own.reduce((sum, line) => sum + Number(line.changes_not_logged ?? 0), 0)).toBe(360);
    expect(own.at(-1)).toMatchObject({ status: 'ok' });
  });
});
