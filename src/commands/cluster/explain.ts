import { isSilent } from '../../fleet/answers.ts';
import { answering, type ClusterExplanation, type Group, judgeExplanations } from '../../fleet/explain.ts';
import { printable } from '../../lib/text.ts';
import type { PathVerdict } from '../../model/explanation.ts';
import { isExplanation } from '../../remote/answer-shapes.ts';
import { askCluster } from '../../remote/cluster/ask-cluster.ts';
import { formatExplanation, traceLines, traceTitle } from '../../outputs/terminal/explanation.ts';
import type { Settings } from '../flags.ts';
import { print } from '../print.ts';
import { failureSections, noteSections } from './notes.ts';
import { formatSummary, type Section } from './summary.ts';

const WORDS = {
  delivered: 'delivered',
  no_local_endpoint: 'without a local endpoint',
  blocked: 'blocked',
  depends: 'undecided',
} as const;
const AS_INTENDED =
  "It is dropped, as intended. The Service's traffic policy is Local, so only the nodes that have an endpoint deliver.";

function sectionOf({ verdict, nodes, example, notes = [] }: Group): Section {
  if (verdict === 'no_local_endpoint' && example)
    return {
      tag: 'ok',
      title: WORDS[verdict],
      nodes,
      lines: [`On ${nodes[0]}: ${traceTitle(example, true)}`, AS_INTENDED],
    };
  const lines = example
    ? [`On ${nodes[0]}: ${traceTitle(example, true)}`, ...traceLines(example)]
    : notes.map((note) => printable(note));
  return { tag: verdict, title: WORDS[verdict], nodes, lines };
}

function format(result: ClusterExplanation, colour: boolean): string {
  const [only, second] = result.nodes;
  if (only && !second && !isSilent(only) && !result.incomplete) return formatExplanation(only.explanation, colour);
  // What real connections met comes before the groups, of which only so many are shown.
  const sections = [
    ...failureSections(result.failedConnections),
    ...result.groups.map(sectionOf),
    ...noteSections(answering(result.nodes)),
  ];
  return formatSummary(result, WORDS, sections, colour);
}

/** Prints every node's verdict in groups, and gives the verdict of the whole. */
export async function explainCluster(settings: Settings, target: string): Promise<PathVerdict> {
  const command = ['explain', target, ...(settings.from ? [`--from=${settings.from}`] : [])];
  // A trace is served on the port only behind a password, so the proxy is of no use.
  const { context, incomplete, nodes } = await askCluster(settings, { command, isAnswer: isExplanation });
  const result = { context, target, ...judgeExplanations(nodes, incomplete) };
  await print(settings, result, format);
  return result.status;
}
