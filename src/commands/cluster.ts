import { isSilent } from '../fleet/answers.ts';
import { judgeReports } from '../fleet/check.ts';
import { judgeExplanations } from '../fleet/explain.ts';
import type { PathVerdict } from '../model/explanation.ts';
import type { NodeStatus } from '../model/finding.ts';
import { ROUTES } from '../model/routes.ts';
import { formatClusterExplanation } from '../outputs/terminal/cluster-explanation.ts';
import { formatClusterReport } from '../outputs/terminal/cluster-report.ts';
import { isExplanation, isReport } from '../remote/answer-shapes.ts';
import { askCluster } from '../remote/cluster/ask-cluster.ts';
import { disableChecks } from '../remote/disable-checks.ts';
import type { Settings } from './flags.ts';
import { print } from './print.ts';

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

/** Prints every node's verdict in groups, and gives the verdict of the whole. */
export async function explainCluster(settings: Settings, target: string): Promise<PathVerdict> {
  const command = ['explain', target, ...(settings.from ? [`--from=${settings.from}`] : [])];
  // A trace is served on the port only behind a password, so the proxy is of no use.
  const { context, incomplete, nodes } = await askCluster(settings, { command, isAnswer: isExplanation });
  const result = { context, target, ...judgeExplanations(nodes, incomplete) };
  await print(settings, result, formatClusterExplanation);
  return result.status;
}
