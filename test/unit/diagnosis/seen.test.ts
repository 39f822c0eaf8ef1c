import { expect, test } from 'vitest';
import { type NodeFinding, Seen, type Sighting } from '../../../src/diagnosis/seen.ts';
import type { ExplainedTrace } from '../../../src/model/explanation.ts';

const BACKEND = '10.244.2.5:80';
const trace = {
  verdict: 'delivered',
  origin: { kind: 'pod' },
  backends: [BACKEND, '10.244.3.5:80'],
} as unknown as ExplainedTrace;
const ago = (outcome: Sighting['outcome'], seconds: number, more: Partial<Sighting> = {}): Sighting => ({
  backend: BACKEND,
  origin: 'pod',
  outcome,
  ageMs: seconds * 1000,
  ...more,
});
const failing = (more: Partial<Sighting> = {}) => [ago('unanswered', 3, more), ago('unanswered', 9, more)];

function overruled(sightings: Sighting[], result: NodeFinding['result'] = 'reached', complete = true) {
  const seen = new Seen(sightings, complete);
  return seen.overrule(trace, new Map(seen.silentBackends.map((each) => [each, { result, node: 'node n2' }])));
}

test.each<[string, Sighting[], string]>([
  ['failures since the last answer', [...failing(), ago('answered', 20)], 'blocked'],
  [
    'failures beside one old connection that is still open',
    [...failing(), ago('answered', 1, { isOpen: true })],
    'blocked',
  ],
  [
    "the pods' failures, though the node is answered",
    [...failing(), ago('answered', 1, { origin: 'node' })],
    'blocked',
  ],
  ['an answer since', [...failing(), ago('answered', 1)], 'delivered'],
  ['one failure', [ago('unanswered', 3)], 'delivered'],
  ['failures that have stopped', [ago('unanswered', 70), ago('unanswered', 80)], 'delivered'],
  ["another kind of client's failures", failing({ origin: 'outside' }), 'delivered'],
])('a trace from a pod, with %s', (_, sightings, verdict) => {
  expect(overruled(sightings).verdict).toBe(verdict);
});

test('a node that the network does not reach is cut off for a client that has not tried it', () => {
  expect(overruled(failing({ origin: 'node' }), 'unreached').reason).toMatch(
    /the network does not reach the pods on node n2/,
  );
});

test('a node that is reached leaves the pod or a policy', () => {
  expect(overruled(failing()).reason).toBe(
    `Real connections to ${BACKEND} get no answer. Node n2 is reached, and the pod or a NetworkPolicy does not answer.`,
  );
});

test('failures decide nothing if answers may have been missed', () => {
  expect(overruled(failing(), 'reached', false).verdict).toBe('delivered');
});
