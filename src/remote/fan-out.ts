import type { NodeAnswer } from '../fleet/answers.ts';
import { mapConcurrently } from '../lib/concurrency.ts';
import { messageOf, printable } from '../lib/text.ts';

/** The answers are in the order of the nodes. One that fails does not stop the others. */
export function fanOut<Node extends { readonly name: string; readonly pod?: string }, Answer>(
  nodes: readonly Node[],
  mostAtOnce: number,
  ask: (node: Node) => Promise<NodeAnswer<Answer>>,
): Promise<NodeAnswer<Answer>[]> {
  return mapConcurrently(nodes, mostAtOnce, (node) =>
    ask(node).catch((error: unknown): NodeAnswer<Answer> => ({
      node: node.name,
      status: 'unanswered',
      pod: node.pod,
      error: printable(messageOf(error)),
    })),
  );
}
