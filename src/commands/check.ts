import { type Report, statusOf } from '../model/finding.ts';
import { askAll, formatAnswers, worstStatus } from './check-many.ts';
import type { Settings } from './flags.ts';
import { disableChecks } from './disable-checks.ts';
import { print } from './print.ts';
import { readNode } from './read-node.ts';
import { askOrRead, fetchReport, type Target, targetsOf } from './remote-report.ts';
import { formatReport } from './text-report.ts';

export const CHECK_EXIT_CODES = { ok: 0, failing: 1, unknown: 3 } as const;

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
  const report = await askOrRead(targets[0], ask, async () => (await readNode(settings)).confidentialReport());
  await print(settings, report, formatReport);
  return CHECK_EXIT_CODES[statusOf(report.checks)];
}
