// Real connections are the oracle of the flows and the probes, on random networks with one cut or none.
// LAB_SEED is the first seed, and LAB_SEEDS the number of draws.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { mapConcurrently } from '../../src/lib/concurrency.ts';
import { runFolder, setting } from './harness/index.ts';
import { drawFrom } from './probes/draw.ts';
import { type Outcome, play } from './probes/play.ts';
import { Runner } from './scenarios/runner.ts';

const FIRST_SEED = setting('LAB_SEED', 1, 0);
const SEEDS = setting('LAB_SEEDS', 4, 1);
const AT_ONCE = 6;

let runner: Runner;
let outcomes: Outcome[];

const describeOutcome = ({ draw, problems }: Outcome) => [JSON.stringify(draw), ...problems].join('\n');

beforeAll(
  async () => {
    runner = await Runner.start();
    const draws = Array.from({ length: SEEDS }, (_, index) => drawFrom(FIRST_SEED + index));
    outcomes = await mapConcurrently(draws, AT_ONCE, async (draw) => {
      const outcome = await play(runner, draw);
      appendFileSync(join(runFolder('logs'), 'network-oracle.log'), `${describeOutcome(outcome)}\n`);
      return outcome;
    });
  },
  360_000 + SEEDS * 20_000,
);
afterAll(() => runner?.lab.stop());

describe(`${SEEDS} draw(s) from seed ${FIRST_SEED}`, () => {
  test.for([
    { what: 'no healthy draw fails', cut: false, mayBeWrong: 0 },
    { what: 'at least 95 in 100 cuts are found, on the right node alone', cut: true, mayBeWrong: 0.05 },
  ])('$what', ({ cut, mayBeWrong }, { skip }) => {
    const played = outcomes.filter(({ draw }) => Boolean(draw.cut) === cut);
    skip(played.length === 0, 'Odd seeds have a cut, and even ones have none.');
    const wrong = played.filter(({ problems }) => problems.length > 0);
    console.log(
      `${played.length - wrong.length} of ${played.length} draws ${cut ? 'with' : 'without'} a cut are right.`,
    );
    expect(wrong.length / played.length, wrong.map(describeOutcome).join('\n\n')).toBeLessThanOrEqual(mayBeWrong);
  });
});
