import { expect, test } from 'vitest';
import { MINUTE, SECOND } from '../../../../src/lib/duration.ts';
import { UdpJudge } from '../../../../src/witnesses/stale-udp/judge.ts';
import type { UdpFlow } from '../../../../src/witnesses/stale-udp/stale-flows.ts';
import { endpointSlice } from '../../../lab/harness/objects.ts';
import { desiredOf, put, service } from '../../../support/kubernetes/cluster.ts';

const INTERVAL = 30 * SECOND;
const ALLOWANCE = { graceMs: MINUTE, countsFrom: 0 };
const dns = service('dns', '10.96.0.10', { ports: [{ port: 53, protocol: 'UDP' }] });
const web = service('web', '10.96.0.9');
const PINNED: UdpFlow = {
  family: 'IPv4',
  id: 1,
  timeoutSeconds: 30,
  translated: true,
  replied: false,
  source: '10.244.0.7',
  sourcePort: 40000,
  destination: '10.96.0.10',
  destinationPort: 53,
  replySource: '10.244.9.9',
  replySourcePort: 53,
};

function watching() {
  const desired = desiredOf([dns, web, endpointSlice(dns, ['10.244.1.2'])]);
  const judge = new UdpJudge(desired, { intervalMs: INTERVAL, graceMs: MINUTE, oneShot: false });
  let dumps = 0;
  function round(now: number, flows: UdpFlow[] = [], { costMs = 0, complete = true, current = true } = {}) {
    if (!judge.grantsDump(now)) return judge.advance(ALLOWANCE, now)!;
    dumps++;
    const dump = judge.flows.startDump([]);
    for (const flow of flows) dump.add(flow, now);
    const facts = judge.advance({ ...ALLOWANCE, walked: { dump, complete, answeredHere: new Set(), costMs } }, now);
    const asked = judge.api.takeQuestion() ?? [];
    return facts ?? judge.advance({ ...ALLOWANCE, answer: { current, agreed: current ? asked : [] } }, now)!;
  }
  return { desired, judge, round, dumps: () => dumps };
}

test('a flow to a backend that is gone is a fault once it has been used after the grace', () => {
  const { round } = watching();
  const facts = [0, 1, 2, 3].map((number) => round(number * INTERVAL, [PINNED]));
  expect(facts.map(({ stale, unknownReason }) => unknownReason?.reason ?? stale.stale_backend)).toEqual([
    'settling',
    'settling',
    'settling',
    1,
  ]);
  expect(facts[3]!.examples).toMatchObject([
    { service: 'default/dns', client: '10.244.0.7', backend: '10.244.9.9:53' },
  ]);
});

test('such a flow is no fault while it is idle', () => {
  const { round } = watching();
  const facts = [0, 1, 2, 3].map((number) =>
    round(number * INTERVAL, [{ ...PINNED, timeoutSeconds: 120 - 30 * number }]),
  );
  expect(facts[3]).toEqual({ stale: { stale_backend: 0, untranslated: 0 }, examples: [] });
});

test('nor is it when the API server disagrees with the watch', () => {
  const { round } = watching();
  const facts = [0, 1, 2, 3].map((number) => round(number * INTERVAL, [PINNED], { current: false }));
  expect(facts[3]).toMatchObject({ examples: [], unknownReason: { reason: 'stale_view' } });
});

test('a dump that was cut short proves nothing', () => {
  expect(watching().round(0, [], { complete: false }).unknownReason?.reason).toBe('incomplete');
});

test('one report waits out the grace, and then long enough to see the flow used', () => {
  const { judge, round } = watching();
  round(0, [PINNED]);
  expect(judge.decidesInMs(0)).toBe(MINUTE);
  round(MINUTE, [PINNED]);
  expect(judge.decidesInMs(MINUTE)).toBe(3 * SECOND);
});

/** How many dumps there are in so many intervals after the first, if this Service changes in each. */
function dumpsIn(intervals: number, changing: typeof dns): number {
  const { desired, round, dumps } = watching();
  // So a dump is earned in eight intervals.
  const costly = { costMs: 1600 };
  round(0, [], costly);
  for (let number = 1; number <= intervals; number++) {
    put(desired.cache, endpointSlice(changing, [`10.244.0.${number}`]));
    round(number * INTERVAL, [], costly);
  }
  return dumps() - 1;
}

test('a costly dump is repeated at once when a UDP Service changes, and not for another', () => {
  expect([dumpsIn(1, dns), dumpsIn(1, web)]).toEqual([1, 0]);
});

test('steady churn brings it back to its budget', () => {
  expect([dumpsIn(83, dns), dumpsIn(83, web)]).toEqual([13, 10]);
});
