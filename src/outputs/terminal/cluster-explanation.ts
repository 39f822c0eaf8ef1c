import { isSilent } from '../../fleet/answers.ts';
import { answering, type ClusterExplanation, type Group } from '../../fleet/explain.ts';
import { printable } from '../../lib/text.ts';
import { failureSections, noteSections } from './cluster-notes.ts';
import { formatSummary, type Section } from './cluster-summary.ts';
import { formatExplanation, traceLines, traceTitle } from './explanation.ts';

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

export function formatClusterExplanation(result: ClusterExplanation, colour: boolean): string {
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
