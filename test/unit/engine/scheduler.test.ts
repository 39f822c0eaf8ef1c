import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Scheduler } from '../../../src/engine/scheduler.ts';
import type { Readers } from '../../../src/model/collector.ts';
import { COLLECTOR_NAMES } from '../../../src/collectors/all.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function schedule(readers: Partial<Readers>) {
  const off = Object.fromEntries(COLLECTOR_NAMES.map((name) => [name, { state: 'disabled', why: 'test' }]));
  return new Scheduler({ ...off, ...readers } as Readers, 120_000, () => {});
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
    expect((await sample).observation.snapshot).toMatchObject({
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
