import { expect, test } from 'vitest';
import { MINUTE, SECOND } from '../../../../src/lib/duration.ts';
import { frontendKey } from '../../../../src/model/frontend.ts';
import type { BlockedPath } from '../../../../src/model/path-facts.ts';
import { type Changer, PathJudge } from '../../../../src/witnesses/paths/judge.ts';
import { pathFacts } from '../../../support/simulated-node.ts';

const INTERVAL = 30 * SECOND;
const key = frontendKey({ family: 'IPv4', protocol: 'TCP', address: '10.96.1.1', port: 80 });
const path: BlockedPath = {
  service: 'shop/a',
  target: '10.96.1.1:80',
  origin: 'pod',
  essential: false,
  problem: 'firewall',
  obstacle: 'filter FORWARD: policy DROP.',
  fix: 'Accept the pod range in FORWARD.',
};

function tracing(costMs = 5) {
  const judge = new PathJudge({ intervalMs: INTERVAL, graceMs: MINUTE, oneShot: false });
  return (now: number, { changedBy = undefined as Changer | undefined, blocked = 0, delivered = 1 } = {}) => {
    if (!judge.wantsRound(changedBy, false, now)) return { traced: false, ...judge.advance({ changedBy })! };
    const sightings = blocked ? [{ key, path, answered: new Set<number>(), unproven: false }] : [];
    const traces = { ...pathFacts().traces, pod: { delivered, blocked, depends: 0 } };
    return { traced: true, ...judge.advance({ round: { ...pathFacts(), tracedAt: now, traces, sightings, costMs } })! };
  };
}

test('a node on which nothing changes is traced once in ten intervals', () => {
  const look = tracing();
  const traced = Array.from({ length: 21 }, (_, number) => look(number * INTERVAL).traced);
  expect(traced.flatMap((each, number) => (each ? number : []))).toEqual([0, 10, 20]);
});

test('a block is traced in each interval, is a fault after half the grace, and clears at once', () => {
  const look = tracing();
  look(0);
  const rounds = [
    look(INTERVAL, { changedBy: 'others', blocked: 1 }),
    look(2 * INTERVAL, { blocked: 1 }),
    look(3 * INTERVAL, { blocked: 1 }),
    look(4 * INTERVAL, { changedBy: 'others' }),
  ];
  expect(rounds.map(({ settling, blocked }) => [settling.length, blocked.length])).toEqual([
    [1, 0],
    [0, 1],
    [0, 1],
    [0, 0],
  ]);
});

test.for([
  [0, true],
  [1, false],
] as const)('with %i traces delivered, the pods are cut off from everything: %s', ([delivered, allCutOff]) => {
  const look = tracing();
  look(0, { blocked: 1, delivered });
  expect(look(MINUTE, { blocked: 1, delivered }).allCutOff).toBe(allCutOff);
});

test("traces that are too costly to repeat after another owner's change no longer count", () => {
  const look = tracing(20 * SECOND);
  const rounds = Array.from({ length: 8 }, (_, number) => look(number * INTERVAL, { changedBy: 'others' }));
  expect(rounds.at(-1)).toMatchObject({ traced: false, outdated: true });
  expect(rounds.filter(({ traced, outdated }) => !traced && !outdated)).toEqual([]);
});
