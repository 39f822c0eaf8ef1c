// `npm run reports [-- NAME...]` tries the exporter on public reports. A complete run rewrites the results in
// docs/public-reports.md. A miss is a result. Only a report that cannot be reproduced makes the run fail.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { describeFinding, type Finding, REPO, sleep, waitFor } from '../harness/index.ts';
import { breaking } from '../scenarios/breaking.ts';
import { Runner } from '../scenarios/runner.ts';
import { addDnsService, addLocalService, addNodeWithPods, SET_UPS } from '../scenarios/set-ups.ts';
import { minutes, Stage } from '../scenarios/stage.ts';
import { type PublicReport, REPORTS } from './reports.ts';

const PAGE = join(REPO, 'docs/public-reports.md');
const RESULTS = /(?<=<!-- results -->\n)[\s\S]*(?=<!-- end of results -->)/;
const START_GAP_MS = 2000;

type Result = 'named' | 'noticed' | 'missed' | 'not reproduced';

interface Outcome {
  report: PublicReport;
  result: Result;
  failing: Finding[];
}

/** Every report gets the same Services, the same traffic and the same exporter. Returns the checks that come to fail. */
async function reproduce(stage: Stage, report: PublicReport): Promise<Finding[]> {
  await stage.open();
  const built = await addNodeWithPods(stage, SET_UPS[report.setUp]);
  const { node, pods } = built;
  const dns = await addDnsService(stage);
  const others = [stage.web, await stage.addService('api'), await addLocalService(stage, built, 'local')];
  const steps = await report.prepare({ ...built, stage, dns });
  const { breaks = [pods[1], stage.web.clusterIP] } = steps;

  await stage.startExporter(node, { api: true });
  stage.repeat(2000, () =>
    Promise.all(
      [node, ...pods].flatMap((client) => [
        client.connect(dns, 53),
        ...others.map(({ clusterIP }) => client.connect(clusterIP)),
      ]),
    ),
  );
  await sleep(minutes(3));
  assert.deepEqual((await node.exporter.failing()).map(describeFinding), [], 'No check fails before the fault');

  const fault = breaking(breaks, { node, cause: () => steps.reproduce(), repair() {} });
  await fault.cause();
  await sleep(minutes(10));
  const failing = await waitFor('the findings', () => node.exporter.failing());
  await fault.confirm?.(failing);
  return failing;
}

async function tryReport(runner: Runner, report: PublicReport): Promise<Outcome> {
  const stage = new Stage(runner, report.name);
  try {
    const failing = await reproduce(stage, report);
    const named = failing.some(({ summary, details }) => report.cause.test([summary, ...details].join('\n')));
    const result = named ? 'named' : failing.length > 0 ? 'noticed' : 'missed';
    console.error([`${report.name}: ${result}`, ...failing.map(describeFinding)].join('\n  '));
    return { report, result, failing };
  } catch (error) {
    console.error(`${report.name}: not reproduced`, error);
    return { report, result: 'not reproduced', failing: [] };
  } finally {
    await stage.close();
  }
}

function table(outcomes: Outcome[]): string {
  const count = (wanted: Result) => outcomes.filter(({ result }) => result === wanted).length;
  const rows = outcomes.map(({ report: { name, url, title }, result, failing }) => {
    const checks = failing.map(({ id }) => `\`${id}\``).join(', ') || 'none';
    return `| [${name}](${url}) | ${title} | ${result} | ${checks} |`;
  });
  return [
    `Of ${outcomes.length} reports, **${count('named')} were named**, ${count('noticed')} noticed and ${count('missed')} missed.`,
    '',
    '| Report | Fault | Result | Failing checks |',
    '| --- | --- | --- | --- |',
    ...rows,
  ].join('\n');
}

const names = process.argv.slice(2);
const unknown = names.filter((name) => !REPORTS.some((report) => report.name === name));
if (unknown.length > 0) throw new Error(`No report is called ${unknown.join(' or ')}.`);
const chosen = REPORTS.filter(({ name }) => names.length === 0 || names.includes(name));

const runner = await Runner.start();
const outcomes = await Promise.all(
  chosen.map((report, index) => sleep(index * START_GAP_MS).then(() => tryReport(runner, report))),
).finally(() => runner.lab.stop());

const results = await format(table(outcomes), { ...(await resolveConfig(PAGE)), filepath: PAGE });
console.log(results);
if (outcomes.some(({ result }) => result === 'not reproduced')) process.exitCode = 1;
else if (names.length === 0)
  writeFileSync(
    PAGE,
    readFileSync(PAGE, 'utf8').replace(RESULTS, () => `\n${results}\n`),
  );
