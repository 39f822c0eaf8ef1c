import { expect, test } from 'vitest';
import { MINUTE, SECOND } from '../../../../src/lib/duration.ts';
import { frontendKey } from '../../../../src/model/frontend.ts';
import { FlowJudge } from '../../../../src/witnesses/flows/judge.ts';
import { SeenFlows } from '../../../../src/witnesses/flows/seen-flows.ts';
import type { Connections } from '../../../../src/witnesses/flows/silent-paths.ts';

const INTERVAL = 30 * SECOND;
const to = (number: number, at: number): Connections => ({
  origin: 'pod',
  source: '10.244.0.7',
  frontend: frontendKey({ family: 'IPv4', protocol: 'TCP', address: `10.96.0.${number}`, port: 80 }),
  backend: `10.244.2.${number}:80`,
  remote: { peer: 'node n2', link: 'flannel.1', onLink: false },
  at,
  count: 1,
  leavesAs: '10.244.0.7',
});
const programmed = new Map(
  [1, 2, 3].map((number) => [to(number, 0).frontend, { name: `shop/s${number}`, backends: [to(number, 0).backend] }]),
);

/** The facts of each round, in which connections to three Services go unanswered. */
function play(rounds: number, answersAt = (_round: number) => ({ answered: [] as Connections[], complete: true })) {
  const judge = new FlowJudge({ graceMs: MINUTE, oneShot: false });
  return Array.from({ length: rounds }, (_, number) => {
    const now = number * INTERVAL;
    const unanswered = [1, 2, 3].map((each) => to(each, now));
    const facts = judge.advance(
      { unanswered, complete: true, answers: { ...answersAt(now), seen: new SeenFlows() } },
      now,
    );
    expect(judge.takeQuestion()).toBe(facts === undefined);
    return { ...(facts ?? judge.advance({ programmed }, now)!), decidesInMs: judge.decidesInMs(now) };
  });
}

test('a path is silent after two graces, and says who could not reach what', () => {
  const rounds = play(5);
  expect(rounds.map(({ silent }) => silent.length)).toEqual([0, 0, 0, 0, 1]);
  expect(rounds.map(({ decidesInMs }) => decidesInMs)).toEqual([120_000, 90_000, 60_000, 30_000, undefined]);
  expect(rounds[4]!.silent[0]!.subjects[0]).toEqual({
    service: 'shop/s1',
    backend: '10.244.2.1:80',
    client: '10.244.0.7',
    peer: 'n2',
    link: 'flannel.1',
  });
});

test('one answer on the path clears it', () => {
  const rounds = play(5, (now) => ({ answered: now === 2 * INTERVAL ? [to(1, now)] : [], complete: true }));
  expect(rounds[4]).toMatchObject({ silent: [], unknownReason: undefined });
});

test('answers that may have been missed leave it unknown until two graces have been read whole', () => {
  const rounds = play(7, (now) => ({ answered: [], complete: now !== 2 * INTERVAL }));
  expect(rounds.slice(4).map(({ silent, unknownReason }) => unknownReason?.reason ?? silent.length)).toEqual([
    'incomplete',
    'incomplete',
    1,
  ]);
});
