import { printable } from '../../lib/text.ts';
import type { ExplainedTrace, Explanation, PathVerdict } from '../../model/explanation.ts';
import { isExplanation } from '../answer-shapes.ts';
import { formatExplanation, traceLines, traceTitle } from '../explain-text.ts';
import type { Settings } from '../flags.ts';
import { print } from '../print.ts';
import { askCluster, type SilentNode } from './ask-cluster.ts';
import { type ClusterVerdict, verdictsAmong } from './local-policy.ts';
import { type FailingBackend, failingBackends, failureSections, noteSections } from './notes.ts';
import { allAnswered, countStatuses, formatSummary, gist, groupBy, isSilent, type Section } from './summary.ts';

interface ExplainedNode {
  readonly node: string;
  readonly status: ClusterVerdict;
  readonly pod: string;
  readonly explanation: Explanation;
}

/** The nodes that share an obstacle. The example is the first node's. */
interface Group {
  readonly verdict: ClusterVerdict;
  readonly nodes: readonly string[];
  /** Absent for nodes that hold no Service at all, which have `notes` instead. */
  readonly example?: ExplainedTrace;
  readonly notes?: readonly string[];
}

/** What `--output=json` prints. */
interface ClusterExplanation {
  readonly context: string;
  readonly target: string;
  readonly status: PathVerdict;
  readonly counts: Readonly<Record<string, number>>;
  readonly incomplete?: string;
  readonly groups: readonly Group[];
  readonly failedConnections: readonly FailingBackend[];
  readonly nodes: readonly (ExplainedNode | SilentNode)[];
}

const WORDS = {
  delivered: 'delivered',
  no_local_endpoint: 'without a local endpoint',
  blocked: 'blocked',
  depends: 'undecided',
} as const;
const WORST_FIRST = ['blocked', 'depends', 'no_local_endpoint'] as const;
const AS_INTENDED =
  "It is dropped, as intended. The Service's traffic policy is Local, so only the nodes that have an endpoint deliver.";

type Judge = ReturnType<typeof verdictsAmong>;

const answering = (nodes: ClusterExplanation['nodes']): ExplainedNode[] =>
  nodes.flatMap((each) => (isSilent(each) ? [] : each));

function statusOf({ status, traces }: Explanation, verdictOf: Judge): ClusterVerdict {
  return WORST_FIRST.find((verdict) => traces.some((trace) => verdictOf(trace) === verdict)) ?? status;
}

function groupNodes(nodes: readonly ExplainedNode[], verdictOf: Judge): Group[] {
  const traced = WORST_FIRST.flatMap((verdict) => {
    const obstacles = nodes
      .filter(({ status }) => status === verdict)
      .flatMap((each) => {
        const traces = each.explanation.traces.filter((trace) => verdictOf(trace) === verdict);
        // A node counts once for each obstacle, however many of its traces meet it.
        return groupBy(traces, ({ reason }) => gist(reason, each)).map(([trace]) => ({ ...each, trace }));
      });
    return groupBy(obstacles, (each) => gist(each.trace.reason, each)).map((group) => ({
      verdict,
      nodes: group.map(({ node }) => node),
      example: group[0].trace,
    }));
  });
  const untraced = groupBy(
    nodes.filter(({ explanation }) => explanation.traces.length === 0),
    ({ status }) => status,
  ).map((group) => ({
    verdict: group[0].status,
    nodes: group.map(({ node }) => node),
    notes: group[0].explanation.notes,
  }));
  return [...untraced, ...traced];
}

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
  const { context, incomplete, ...asked } = await askCluster(settings, { command, isAnswer: isExplanation });
  const answers = asked.nodes.flatMap((each) => (isSilent(each) ? [] : each.answer));
  const isWhole = allAnswered(
    asked.nodes.map((each) => (isSilent(each) ? each : each.answer)),
    incomplete,
  );
  const verdictOf = verdictsAmong(
    answers.flatMap(({ traces }) => traces),
    isWhole,
  );
  const nodes = asked.nodes.map((each): ExplainedNode | SilentNode =>
    isSilent(each)
      ? each
      : { node: each.node, status: statusOf(each.answer, verdictOf), pod: each.pod, explanation: each.answer },
  );
  const counts = countStatuses(nodes, Object.keys(WORDS));
  const status = counts.blocked ? 'blocked' : counts.depends || !isWhole ? 'depends' : 'delivered';
  const [groups, failedConnections] = [groupNodes(answering(nodes), verdictOf), failingBackends(answering(nodes))];
  await print<ClusterExplanation>(
    settings,
    { context, target, status, counts, incomplete, groups, failedConnections, nodes },
    format,
  );
  return status;
}
