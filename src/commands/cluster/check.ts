import { isSilent } from '../../fleet/answers.ts';
import { judgeReports } from '../../fleet/check.ts';
import type { NodeStatus } from '../../model/finding.ts';
import { ROUTES } from '../../model/routes.ts';
import { formatClusterReport } from '../../outputs/terminal/cluster-report.ts';
import { isReport } from '../../remote/answer-shapes.ts';
import { askCluster } from '../../remote/cluster/ask-cluster.ts';
import { disableChecks } from '../../remote/disable-checks.ts';
import type { Settings } from '../flags.ts';
import { print } from '../print.ts';

/** Prints every node's findings in groups, and gives the status of the whole. */
export async function checkCluster(settings: Settings): Promise<NodeStatus> {
  const { context, incomplete, nodes } = await askCluster(settings, {
    route: ROUTES.findings,
    command: ['check'],
    isAnswer: isReport,
  });
  const disabled = settings['check.disable'] ?? [];
  const answers = nodes.map((each) =>
    isSilent(each) ? each : { ...each, answer: disableChecks(each.answer, disabled) },
  );
  const report = { context, ...judgeReports(answers, incomplete) };
  await print(settings, report, formatClusterReport);
  return report.status;
}
