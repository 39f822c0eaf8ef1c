import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { UdpFlowReader } from '../../../src/witnesses/stale-udp/witness.ts';
import { dumpFlows } from '../../../src/io/kernel/flows.ts';
import { MINUTE, SECOND } from '../../../src/lib/duration.ts';
import { endpointSlice } from '../../lab/harness/objects.ts';
import { contextOf } from '../rules/context.ts';
import { desiredOf, put, service } from './cluster.ts';

vi.mock('../../../src/io/kernel/flows.ts', () => ({ dumpFlows: vi.fn(async () => ({ complete: true })) }));

const INTERVAL = 30 * SECOND;
const dns = service('dns', '10.96.0.10', { ports: [{ port: 53, protocol: 'UDP' }] });
const web = service('web', '10.96.0.9');

beforeEach(() => {
  vi.useFakeTimers({ toFake: ['performance'] });
  // So a dump is earned in eight intervals.
  vi.spyOn(process, 'cpuUsage').mockReturnValue({ user: 1600 * 1000, system: 0 });
});
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

/** How many dumps there are in so many intervals after the first, if this Service changes in each. */
async function dumpsIn(intervals: number, changing: typeof dns): Promise<number> {
  const desired = desiredOf([dns, web]);
  const connection = { current: async () => ({ cache: desired.cache, reflectors: [] }) };
  const audit = { loop: { indexed: true, desired }, connection, graceMs: MINUTE };
  const reader = new UdpFlowReader(audit as never, { paths: {} as never, intervalMs: INTERVAL, oneShot: false });
  await reader.read(contextOf('iptables'));
  vi.mocked(dumpFlows).mockClear();
  for (let round = 1; round <= intervals; round++) {
    put(desired.cache, endpointSlice(changing, [`10.244.0.${round}`]));
    vi.advanceTimersByTime(reader.periodMs());
    await reader.read(contextOf('iptables'));
  }
  expect(reader.periodMs()).toBe(INTERVAL);
  return vi.mocked(dumpFlows).mock.calls.length;
}

it('repeats a costly dump at once when a UDP Service changes, and not for another', async () => {
  expect([await dumpsIn(1, dns), await dumpsIn(1, web)]).toEqual([1, 0]);
});

it('goes back to its budget under steady churn', async () => {
  expect([await dumpsIn(83, dns), await dumpsIn(83, web)]).toEqual([13, 10]);
});
