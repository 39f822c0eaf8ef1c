// The kernel is the tracer's oracle: under random firewalls, marks and policy routes, `explain` must agree with real
// connections. LAB_SEED is the first seed, LAB_SEEDS the number of seeds, and LAB_ROUNDS the rounds for each seed.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Lab, runFolder, setting } from './harness/index.ts';
import type { TraceVerdict } from './trace/explain-client.ts';
import { describeRound, playRound, type RoundResult } from './trace/round.ts';
import { Testbed, type TestbedOptions } from './trace/testbed.ts';

const FIRST_SEED = setting('LAB_SEED', 1, 0);
const SEEDS = setting('LAB_SEEDS', 1, 1);
const ROUNDS = setting('LAB_ROUNDS', 28, 1);
/** A guest is slow, so it plays fewer. */
const GUEST_ROUNDS = Math.ceil(ROUNDS / 4);
const TIMEOUT = 360_000 + SEEDS * ROUNDS * 10_000;
const ROUNDS_SHOWN_PER_NODE = 3;

const TESTBEDS: TestbedOptions[] = [
  { name: 'iptables-nft', mode: 'iptables', store: 'nft', api: true },
  { name: 'iptables-legacy', mode: 'iptables', store: 'legacy', api: false },
  { name: 'nftables', mode: 'nftables', store: 'nft', api: true },
  { name: 'ipvs', mode: 'ipvs', store: 'legacy', api: false },
];

let lab: Lab;
const results: RoundResult[] = [];

beforeAll(async () => {
  lab = await Lab.start();
});
afterAll(() => lab?.stop());

function log(file: 'failures' | 'undecided', result: RoundResult): void {
  if (result[file].length === 0) return;
  appendFileSync(join(runFolder('logs'), `trace-oracle-${file}.log`), `${describeRound(result, result[file])}\n\n`);
}

describe(`${SEEDS} seed(s) from ${FIRST_SEED}`, () => {
  test.concurrent.for(TESTBEDS)(
    'delivered and blocked are never wrong on $name',
    { timeout: TIMEOUT },
    async (options, { expect }) => {
      const testbed = await Testbed.start(lab, options, TESTBEDS.indexOf(options));
      expect.soft(await testbed.surprises(), 'connections before any random rule').toEqual([]);
      const configuration = await testbed.configuration();

      const failed: RoundResult[] = [];
      for (let seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
        for (let round = 1; round <= (options.mode === 'ipvs' ? GUEST_ROUNDS : ROUNDS); round++) {
          const result = await playRound(testbed, seed, round);
          results.push(result);
          log('failures', result);
          if (!result.chancy) log('undecided', result);
          if (result.failures.length > 0) failed.push(result);
        }
      }

      const shown = failed
        .slice(0, ROUNDS_SHOWN_PER_NODE)
        .map((each) => describeRound(each, each.failures.slice(0, 2)));
      const message = [...shown, 'Set LAB_LOGS to keep them all, in trace-oracle-failures.log.'].join('\n\n');
      expect
        .soft(
          failed.map(({ title }) => title),
          message,
        )
        .toEqual([]);
      expect(await testbed.configuration(), 'the node after the last round').toEqual(configuration);
    },
  );

  describe('without random or rate-limited matches', () => {
    const share = (verdict: TraceVerdict) => {
      const verdicts = results.filter(({ chancy }) => !chancy).flatMap((result) => result.verdicts);
      const count = verdicts.filter((each) => each === verdict).length;
      console.log(`${count} of ${verdicts.length} traces are ${verdict}.`);
      return count / verdicts.length;
    };

    test('at least 95% of traces are decided', () => {
      expect(share('depends'), 'set LAB_LOGS and see trace-oracle-undecided.log').toBeLessThanOrEqual(0.05);
    });

    test.for(['delivered', 'blocked'] as const)('at least 15 in 100 traces are %s', (verdict) => {
      expect(share(verdict)).toBeGreaterThanOrEqual(0.15);
    });
  });
});
