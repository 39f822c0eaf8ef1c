import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Scheduler } from '../../../src/engine/scheduler.ts';
import type { Readers } from '../../../src/model/collector.ts';
import { COLLECTOR_NAMES } from '../../../src/collectors/all.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function schedule(readers: Partial<Readers>) {
  const off = Object.fromEntries(COLLECTOR_NAMES.map((name) => [name, { state: 'disabled', why: 'test' }]));
  return new Scheduler({ ...off, ...readers } as Readers, { staleAfterMs: 120_000, restMs: 30_000 }, () => {});
}

test('a reader that hangs or throws holds up no other, and is not started twice', async () => {
  const hang = vi.fn(() => new Promise<never>(() => {}));
  const scheduler = schedule({
    conntrack: { deadlineMs: 1000, read: hang },
    arp: { deadlineMs: 1000, read: () => Promise.reject(Object.assign(new Error('no'), { code: 'EPERM' })) },
    sysctl: { deadlineMs: 1000, read: () => new Map() },
  });
  for (let round = 0; round < 2; round++) {
    const sample = scheduler.sample(9000);
    await vi.advanceTimersByTimeAsync(1000);
    expect((await sample)?.observation.snapshot).toMatchObject({
      conntrack: { state: 'timeout' },
      arp: { state: 'denied' },
      sysctl: { state: 'ok' },
    });
  }
  expect(hang).toHaveBeenCalledOnce();
});

test('cheap readers are sampled with nobody scraping, and costly ones never by a scrape', async () => {
  const [cheap, costly] = [vi.fn(() => new Map()), vi.fn(() => ({}))];
  const scheduler = schedule({
    sysctl: { deadlineMs: 1000, read: cheap },
    neighbour: { periodMs: 30_000, deadlineMs: 1000, read: costly },
  });
  scheduler.start();
  await vi.advanceTimersByTimeAsync(61_000);
  await scheduler.sample(1000);
  scheduler.stop();
  await vi.advanceTimersByTimeAsync(61_000);
  expect([cheap.mock.calls.length, costly.mock.calls.length]).toEqual([13, 2]);
});

test('a reading that is too old is not used', async () => {
  const scheduler = schedule({ neighbour: { periodMs: 5000, deadlineMs: 1000, read: () => ({}) } });
  await scheduler.readInOrder();
  expect(scheduler.observe().snapshot.neighbour.state).toBe('ok');
  await vi.advanceTimersByTimeAsync(12_000);
  expect(scheduler.observe().snapshot.neighbour.state).toBe('pending');
});

test("a read's duration is its own, ends at its deadline, and is absent for a collector that is off", async () => {
  const busyFor = (ms: number) => () => {
    vi.advanceTimersByTime(ms);
    return new Map();
  };
  const scheduler = schedule({
    conntrack: { deadlineMs: 1000, read: () => new Promise<never>(() => {}) },
    neighbour: { deadlineMs: 1000, read: () => new Promise((resolve) => setTimeout(resolve, 250, {})) },
    sysctl: { deadlineMs: 1000, read: busyFor(7) },
  });
  const reads = scheduler.readInOrder();
  await vi.advanceTimersByTimeAsync(2000);
  await reads;
  expect(scheduler.observe().durationsMs).toEqual({ conntrack: 1000, neighbour: 250, sysctl: 7 });
});

test('on a quiet node, 15-second scrapes are the only samples, and background readers rest until they have news', async () => {
  let news = false;
  const [cheap, costly] = [vi.fn(() => new Map()), vi.fn(() => ({}))];
  const scheduler = schedule({
    sysctl: { deadlineMs: 1000, read: cheap },
    neighbour: { periodMs: 5000, rests: true, hasNews: () => news, deadlineMs: 1000, read: costly },
  });
  const readsIn = async (seconds: number, scrapeEvery = Infinity) => {
    for (const read of [cheap, costly]) read.mockClear();
    for (let second = 1; second <= seconds; second++) {
      if (second % scrapeEvery === 1) void scheduler.sample(1000);
      await vi.advanceTimersByTimeAsync(1000);
      expect(scheduler.observe().snapshot).toMatchObject({ sysctl: { state: 'ok' }, neighbour: { state: 'ok' } });
    }
    return [cheap.mock.calls.length, costly.mock.calls.length];
  };
  await scheduler.readInOrder();
  scheduler.start();
  scheduler.isQuiet = true;
  expect(await readsIn(90, 15)).toEqual([6, 3]);
  news = true;
  expect(await readsIn(60, 15)).toEqual([4, 12]);
  news = false;
  scheduler.isQuiet = false;
  expect(await readsIn(61)).toEqual([13, 12]);
  scheduler.stop();
});

test('callers share one round, and one that gives up gets nothing', async () => {
  const [slow, cheap] = [vi.fn(() => new Promise((resolve) => setTimeout(resolve, 900, {}))), vi.fn(() => new Map())];
  const scheduler = schedule({
    neighbour: { deadlineMs: 1000, read: slow as never },
    sysctl: { deadlineMs: 1000, read: cheap },
  });
  const patient = scheduler.sample(9000);
  const timers = vi.getTimerCount();
  const gone = Array.from({ length: 8000 }, () => scheduler.sample(9000, (cancel) => cancel()));
  expect(vi.getTimerCount()).toBe(timers);
  expect(new Set(await Promise.all(gone))).toEqual(new Set([undefined]));
  await vi.waitFor(() => expect(slow).toHaveBeenCalled());
  await vi.advanceTimersByTimeAsync(1000);
  expect([(await patient)?.isWhole, slow.mock.calls.length, cheap.mock.calls.length]).toEqual([true, 1, 1]);
});

/** It decides once it has been sampled so long after its first sample. */
function witnessOf(needsMs: number) {
  const times: number[] = [];
  const leftMs = (now: number) => times[0]! + needsMs - now;
  const witness = {
    deadlineMs: 1000,
    sample: async () => undefined,
    advance: (_: undefined, now: number) => (times.push(now), {} as never),
    nextInMs: () => 7000,
    decidesInMs: (now: number) => (leftMs(times.at(-1)!) > 0 ? leftMs(now) : undefined),
  };
  return { witness, times };
}

test('a witness is sampled when it asks to be, and at once while it gives no facts', async () => {
  const { witness, times } = witnessOf(0);
  const advance = vi.fn(witness.advance).mockReturnValueOnce(undefined as never);
  const scheduler = schedule({ udp_flows: { ...witness, advance } });
  await scheduler.readInOrder();
  expect(advance).toHaveBeenCalledTimes(2);
  scheduler.start();
  await vi.advanceTimersByTimeAsync(15_000);
  scheduler.stop();
  expect(times.map((time) => time - times[0]!)).toEqual([0, 7000, 14_000]);
});

test('one report waits once for all its witnesses, and not for one that needs minutes', async () => {
  const [short, long, endless] = [witnessOf(2000), witnessOf(5000), witnessOf(120_000)];
  const scheduler = schedule({ udp_flows: short.witness, health_checks: long.witness, service_flows: endless.witness });
  await scheduler.readInOrder();
  await Promise.all([scheduler.settle(), vi.advanceTimersByTimeAsync(60_000)]);
  expect([short, long, endless].map(({ times }) => times.map((time) => time - times[0]!))).toEqual([
    [0, 5010],
    [0, 5010],
    [0],
  ]);
});
