import { setTimeout as sleep } from 'node:timers/promises';
import { overall } from '../checks/findings.ts';
import type { Report } from '../model/finding.ts';
import { SECOND } from '../lib/duration.ts';
import { assess } from '../engine/assess.ts';
import { askAll, formatAnswers, worstStatus } from './check-many.ts';
import type { Settings } from './flags.ts';
import { createLogger } from './logger.ts';
import { disableChecks } from './disable-checks.ts';
import { print } from './print.ts';
import { askOrRead, fetchReport, type Target, targetsOf } from './remote-report.ts';
import { formatReport } from './text-report.ts';

export const CHECK_EXIT_CODES = { ok: 0, failing: 1, unknown: 3 } as const;
const BETWEEN_SAMPLES_MS = 2 * SECOND;

async function readNode(settings: Settings): Promise<Report> {
  const { wire } = await import('./wiring.ts');
  // The report already says what could not be read.
  const log = createLogger(settings['log.level'] === 'debug' ? 'debug' : 'error', settings['log.format']);
  const { scheduler, judging } = await wire(settings, log, true);
  try {
    await scheduler.readInOrder();
    await sleep(BETWEEN_SAMPLES_MS);
    await scheduler.readInOrder();
    // The audit, which is read last, may take longer than the other readings stay fresh.
    await scheduler.sample(settings['kube-proxy.timeout'] + SECOND);
    return assess(scheduler.observe(true), judging).report;
  } finally {
    scheduler.stop();
  }
}

/** Prints the report of this node, of the cluster, or of each exporter named by --url, and gives the exit code. */
export async function check(settings: Settings): Promise<number> {
  if (settings.cluster) return CHECK_EXIT_CODES[await (await import('./cluster/check.ts')).checkCluster(settings)];
  const ask = async (target: Target): Promise<Report> =>
    disableChecks(await fetchReport(target), settings['check.disable'] ?? []);

  const targets = targetsOf(settings);
  if (targets.length > 1) {
    const answers = await askAll(targets, ask);
    await print(settings, answers, formatAnswers);
    return CHECK_EXIT_CODES[worstStatus(answers)];
  }
  const report = await askOrRead(targets[0], ask, () => readNode(settings));
  await print(settings, report, formatReport);
  return CHECK_EXIT_CODES[overall(report.checks).status];
}
