import { cpus, release, totalmem } from 'node:os';
import type { Outcome } from './runner.ts';
import { isFault } from './scenario.ts';

const distinct = <T>(values: T[]) => [...new Set(values)];
const code = (names: string[]) =>
  distinct(names)
    .map((name) => `\`${name}\``)
    .join(', ');
const passed = (row: Outcome[]) => row.every(({ problems }) => problems.length === 0);

/** One row for each id that was played, holding the outcomes of all its variants. */
function rowsOf(outcomes: Outcome[]): Outcome[][] {
  const ids = distinct(outcomes.map(({ scenario }) => scenario.id)).sort((a, b) =>
    a.localeCompare(b, 'en', { numeric: true }),
  );
  return ids.map((id) => outcomes.filter(({ scenario }) => scenario.id === id));
}

function table(header: string[], rows: string[][]): string {
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function cells(row: Outcome[]) {
  const scenarios = row.map(({ scenario }) => scenario);
  const variants = scenarios.flatMap(({ variant }) => variant ?? []);
  const replayed = distinct(scenarios.flatMap((scenario) => scenario.replayed ?? []));
  return {
    id: scenarios[0]!.id,
    title: scenarios[0]!.title + (variants.length > 0 ? ` (${variants.join(', ')})` : ''),
    checks: code(row.flatMap(({ scenario, raised }) => (raised && isFault(scenario) ? scenario.checks : []))) || 'none',
    alerts: code(row.flatMap(({ received }) => received)) || 'none',
    cleared: row.every(({ cleared }) => cleared) ? 'yes' : 'no',
    livez: distinct(row.map(({ livez }) => (livez === undefined ? 'not asked' : livez || 'no answer'))).join(', '),
    origin: replayed.length > 0 ? `replayed: ${replayed.join('; ')}` : 'real',
    result: passed(row) ? 'pass' : '**FAIL**',
  };
}

/** The results as Markdown. */
export function report(outcomes: Outcome[], seconds: number): string {
  // A healthy state may have a variant that also proves that a real fault is still found.
  const faults = rowsOf(outcomes.filter(({ scenario }) => scenario.id.startsWith('F')));
  const healthy = rowsOf(outcomes.filter(({ scenario }) => scenario.id.startsWith('H')));
  const missedByLivez = faults.filter((row) => row.every(({ livez }) => livez === 200));
  const falseAlerts = outcomes.flatMap((outcome) => outcome.falseAlerts);
  const hardware = `${cpus().length} cores (${cpus()[0]?.model.trim()}), ${Math.round(totalmem() / 2 ** 30)} GiB`;

  return [
    `**${faults.filter(passed).length} of ${faults.length} faults** were named and cleared. ` +
      `**${healthy.filter(passed).length} of ${healthy.length} healthy states** stayed quiet. There were ` +
      `${falseAlerts.length} false alerts in all. kube-proxy's own \`/livez\` said 200 during ${missedByLivez.length} of the faults.`,
    `The ${outcomes.length} scenarios took ${Math.round(seconds / 60)} minutes on ${hardware}, ` +
      `Linux ${release().split('-')[0]}, Node ${process.versions.node}.`,
    table(
      ['Id', 'Fault', 'Failing check', 'Alerts received', 'Cleared', '`/livez`', 'Real or replayed', 'Result'],
      faults.map(cells).map((c) => [c.id, c.title, c.checks, c.alerts, c.cleared, c.livez, c.origin, c.result]),
    ),
    table(
      ['Id', 'Healthy state', 'Alerts received', '`/livez`', 'Real or replayed', 'Result'],
      healthy.map(cells).map((c) => [c.id, c.title, c.alerts, c.livez, c.origin, c.result]),
    ),
  ].join('\n\n');
}
