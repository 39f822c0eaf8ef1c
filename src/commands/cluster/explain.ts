import { judgeExplanations } from '../../fleet/explain.ts';
import type { PathVerdict } from '../../model/explanation.ts';
import { formatClusterExplanation } from '../../outputs/terminal/cluster-explanation.ts';
import { isExplanation } from '../../remote/answer-shapes.ts';
import { askCluster } from '../../remote/cluster/ask-cluster.ts';
import type { Settings } from '../flags.ts';
import { print } from '../print.ts';

/** Prints every node's verdict in groups, and gives the verdict of the whole. */
export async function explainCluster(settings: Settings, target: string): Promise<PathVerdict> {
  const command = ['explain', target, ...(settings.from ? [`--from=${settings.from}`] : [])];
  // A trace is served on the port only behind a password, so the proxy is of no use.
  const { context, incomplete, nodes } = await askCluster(settings, { command, isAnswer: isExplanation });
  const result = { context, target, ...judgeExplanations(nodes, incomplete) };
  await print(settings, result, formatClusterExplanation);
  return result.status;
}
