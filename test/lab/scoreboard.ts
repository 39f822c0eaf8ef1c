// Plays every fault and healthy state through the exporter, the shipped rules, Prometheus and Alertmanager.
// `npm run faults [-- --checks-only F3 H1-ipvs]`; a complete run rewrites the results in docs/scoreboard.md.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { format, resolveConfig } from 'prettier';
import { fastAlertmanager, fastRules } from '../support/alerting.ts';
import { REPO, sleep } from './harness/index.ts';
import { scoreboard, select } from './scenarios/index.ts';
import { report } from './scenarios/report.ts';
import { type Outcome, Runner } from './scenarios/runner.ts';
import { nameOf, type Scenario } from './scenarios/scenario.ts';
import { SPEED_UP } from './scenarios/stage.ts';

const { values, positionals: names } = parseArgs({
  options: { 'checks-only': { type: 'boolean', default: false } },
  allowPositionals: true,
});
const checksOnly = values['checks-only'];

// Scenarios mostly wait. Setting one up is what takes CPU, so they start a little apart.
const START_GAP_MS = checksOnly ? 3000 : 8000;

const PAGE = join(REPO, 'docs/scoreboard.md');
const RESULTS = /(?<=<!-- results -->\n)[\s\S]*(?=<!-- end of results -->)/;

function play(runner: Runner, scenarios: Scenario[]): Promise<Outcome[]> {
  let done = 0;
  return Promise.all(
    scenarios.map(async (scenario, index) => {
      await sleep(index * START_GAP_MS);
      const outcome = await runner.run(scenario);
      const { problems, received, seconds, logs } = outcome;
      const verdict = problems.length > 0 ? 'FAIL' : 'pass';
      console.error(`${++done}/${scenarios.length}`, verdict, nameOf(scenario), `${seconds} s`, ...received);
      if (problems.length > 0) console.error([...problems, logs].join('\n').replaceAll(/^/gm, '    '));
      return outcome;
    }),
  );
}

const chosen = names.length > 0 ? select(names, scoreboard) : scoreboard;

const started = performance.now();
const runner = await Runner.start(
  checksOnly
    ? undefined
    : {
        rules: [fastRules(SPEED_UP)],
        alertmanager: (webhookUrl) => fastAlertmanager(SPEED_UP, webhookUrl),
      },
);
const outcomes = await play(runner, chosen).finally(() => runner.lab.stop());

const options = { ...(await resolveConfig(PAGE)), filepath: PAGE };
const results = await format(report(outcomes, (performance.now() - started) / 1000), options);
console.log(results);
if (names.length === 0 && !checksOnly)
  writeFileSync(
    PAGE,
    readFileSync(PAGE, 'utf8').replace(RESULTS, () => `\n${results}\n`),
  );
process.exitCode = outcomes.some(({ problems }) => problems.length > 0) ? 1 : 0;
