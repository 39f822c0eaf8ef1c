import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { dumpFlows, type FlowFilter } from '../../../src/io/kernel/flows.ts';
import { ConntrackSource } from '../../../src/sources/conntrack.ts';

const FLOWS = vi.hoisted(() => [
  { id: 1, protocol: 'TCP', replied: false },
  { id: 2, protocol: 'TCP', replied: true },
  { id: 3, protocol: 'UDP', replied: false },
]);
vi.mock('../../../src/io/kernel/flows.ts', () => ({
  dumpFlows: vi.fn(async (_paths, { protocol, replied }, _signal, onFlow) => ({
    complete: !FLOWS.filter((flow) => flow.protocol === (protocol ?? flow.protocol))
      .filter((flow) => flow.replied === (replied ?? flow.replied))
      .some((flow) => onFlow(flow) === 'stop'),
  })),
}));

function tableOf(count: number) {
  const procfs = mkdtempSync(join(tmpdir(), 'conntrack-'));
  vi.useFakeTimers({ toFake: ['performance'] });
  vi.mocked(dumpFlows).mockClear();
  onTestFinished(() => (vi.useRealTimers(), rmSync(procfs, { recursive: true })));
  mkdirSync(join(procfs, 'sys/net/netfilter'), { recursive: true });
  writeFileSync(join(procfs, 'sys/net/netfilter/nf_conntrack_count'), `${count}\n`);
  const source = new ConntrackSource({ procfs, sysfs: procfs });
  return async (filter: Partial<FlowFilter>) => {
    const ids: unknown[] = [];
    await source.walk({ families: ['IPv4'], ...filter }, new AbortController().signal, ({ id }) => void ids.push(id));
    return ids;
  };
}

test.for([
  [3, 1],
  [100_000, 2],
])('two witnesses of a round get their own flows of %i from %i walks', async ([count, walks]) => {
  const walk = tableOf(count);
  expect(await Promise.all([walk({ protocol: 'TCP', replied: false }), walk({ protocol: 'UDP' })])).toEqual([[1], [3]]);
  expect(dumpFlows).toHaveBeenCalledTimes(walks);
});

test('the next round walks again', async () => {
  const walk = tableOf(3);
  await walk({});
  vi.advanceTimersByTime(1000);
  await walk({});
  expect(dumpFlows).toHaveBeenCalledTimes(2);
});
