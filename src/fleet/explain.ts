// Many nodes' explanations in, the verdict about the cluster out.
import type { ExplainedTrace, Explanation, PathVerdict } from '../model/explanation.ts';
import type { FailedConnections } from '../model/failed-connections.ts';
import { allAnswered, countStatuses, isSilent, type NodeAnswer, type SilentNode } from './answers.ts';
import { gist, groupBy } from './groups.ts';
import { type ClusterVerdict, verdictsAmong } from './local-policy.ts';

/** One backend's failures, as all nodes saw them. */
export interface FailingBackend extends Omit<FailedConnections, 'local'> {
  readonly nodes: readonly string[];
}

export interface ExplainedNode {
  readonly node: string;
  readonly status: ClusterVerdict;
  readonly pod?: string;
  readonly explanation: Explanation;
}

/** The nodes that share an obstacle. The example is the first node's. */
export interface Group {
  readonly verdict: ClusterVerdict;
  readonly nodes: readonly string[];
  /** Absent for nodes that hold no Service at all, which have `notes` instead. */
  readonly example?: ExplainedTrace;
  readonly notes?: readonly string[];
}

/** What `--output=json` prints. */
export interface ClusterExplanation {
  readonly context: string;
  readonly target: string;
  readonly status: PathVerdict;
  readonly counts: Readonly<Record<string, number>>;
  readonly incomplete?: string;
  readonly groups: readonly Group[];
  readonly failedConnections: readonly FailingBackend[];
  readonly nodes: readonly (ExplainedNode | SilentNode)[];
}

const WORST_FIRST = ['blocked', 'depends', 'no_local_endpoint'] as const;

type Judge = ReturnType<typeof verdictsAmong>;

export const answering = (nodes: ClusterExplanation['nodes']): ExplainedNode[] =>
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

/** The backend that fails for the most nodes comes first. */
function failingBackends(answers: readonly ExplainedNode[]): FailingBackend[] {
  const seen = answers.flatMap(({ node, explanation }) =>
    (explanation.failedConnections ?? []).map((each) => ({ ...each, node })),
  );
  return groupBy(seen, ({ outcome, backend }) => `${outcome} ${backend}`).map((group) => ({
    backend: group[0].backend,
    outcome: group[0].outcome,
    count: group.reduce((sum, { count }) => sum + count, 0),
    nodes: group.map(({ node }) => node),
  }));
}

export function judgeExplanations(
  answers: readonly NodeAnswer<Explanation>[],
  incomplete?: string,
): Omit<ClusterExplanation, 'context' | 'target'> {
  const isWhole = allAnswered(answers, incomplete);
  const traces = answers.flatMap((each) => (isSilent(each) ? [] : each.answer.traces));
  const verdictOf = verdictsAmong(traces, isWhole);
  const nodes = answers.map((each): ExplainedNode | SilentNode =>
    isSilent(each)
      ? each
      : { node: each.node, status: statusOf(each.answer, verdictOf), pod: each.pod, explanation: each.answer },
  );
  const counts = countStatuses(nodes, ['delivered', 'no_local_endpoint', 'blocked', 'depends']);
  const status = counts.blocked ? 'blocked' : counts.depends || !isWhole ? 'depends' : 'delivered';
  const [groups, failedConnections] = [groupNodes(answering(nodes), verdictOf), failingBackends(answering(nodes))];
  return { status, counts, incomplete, groups, failedConnections, nodes };
}
