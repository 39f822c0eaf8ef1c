// What asking many nodes gives, whether through --url or --cluster.

/** A node of which nothing is known. An `exempt` one does not count against the cluster. */
export interface SilentNode {
  readonly node: string;
  readonly status: 'unanswered' | 'no_exporter' | 'exempt';
  readonly pod?: string;
  readonly error: string;
}

export type NodeAnswer<Answer> = Readonly<{ node: string; pod?: string; answer: Answer }> | SilentNode;

export interface ClusterAnswers<Answer> {
  readonly context: string;
  readonly nodes: readonly NodeAnswer<Answer>[];
  /** Why there may be further nodes. */
  readonly incomplete?: string;
}

export const isSilent = (node: object): node is SilentNode => 'error' in node;

export function countStatuses(
  nodes: readonly { status: string }[],
  answered: readonly string[],
): Record<string, number> {
  const statuses = [...answered, 'unanswered', 'no_exporter', 'exempt'];
  return Object.fromEntries(statuses.map((status) => [status, nodes.filter((node) => node.status === status).length]));
}

/** Whether every node that counts has answered. With no such node, nothing was checked. */
export function allAnswered(nodes: readonly NodeAnswer<unknown>[], incomplete?: string): boolean {
  const counted = nodes.filter((node) => !isSilent(node) || node.status !== 'exempt');
  return !incomplete && counted.length > 0 && !counted.some(isSilent);
}
