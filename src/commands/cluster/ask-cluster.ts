import { setMaxListeners } from 'node:events';
import { connect } from '../../io/kubernetes/kubectl/kubeconfig.ts';
import { mapConcurrently } from '../../lib/concurrency.ts';
import { formatDuration } from '../../lib/duration.ts';
import { errorCode, messageOf, printable } from '../../lib/text.ts';
import { UsageError } from '../arguments.ts';
import type { Settings } from '../flags.ts';
import { ExecForbidden, type Inquiry, PodAsker } from './ask-pod.ts';
import { type ClusterNode, discover } from './discover.ts';

/** A node of which nothing is known. An `exempt` one does not count against the cluster. */
export interface SilentNode {
  readonly node: string;
  readonly status: 'unanswered' | 'no_exporter' | 'exempt';
  readonly pod?: string;
  readonly error: string;
}

export interface AnsweringNode<Answer> {
  readonly node: string;
  readonly pod: string;
  readonly answer: Answer;
}

export interface ClusterAnswers<Answer> {
  readonly context: string;
  readonly nodes: readonly (AnsweringNode<Answer> | SilentNode)[];
  /** Why there may be further nodes. */
  readonly incomplete?: string;
}

const CLEAR_LINE = '\r\u001b[K';

function showProgress(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE + text);
}

function withoutExporter({ name: node, exempt }: ClusterNode): SilentNode {
  return exempt
    ? { node, status: 'exempt', error: `the exporter does not run on ${exempt} nodes` }
    : {
        node,
        status: 'no_exporter',
        error: "no exporter's pod was found. Check the DaemonSet's node selector, affinity and tolerations.",
      };
}

/** Puts one question to the exporter of every chosen node. A node that fails does not stop the others. */
export async function askCluster<Answer>(
  settings: Settings,
  inquiry: Inquiry<Answer>,
): Promise<ClusterAnswers<Answer>> {
  const connection = await connect(settings.kubeconfig, settings.context, process.env);
  const timeoutMs = settings['cluster.timeout'];
  const asker = new PodAsker(connection, inquiry, timeoutMs);
  const failures: unknown[] = [];

  async function askNode(node: ClusterNode): Promise<AnsweringNode<Answer> | SilentNode> {
    const [best] = node.pods;
    if (!best || (node.exempt && best.stopped)) return withoutExporter(node);
    const deadline = new AbortController();
    setMaxListeners(0, deadline.signal);
    const timer = setTimeout(() => deadline.abort(), timeoutMs);
    let why = best.stopped;
    try {
      for (const pod of node.pods.filter(({ stopped }) => !stopped)) {
        try {
          return { node: node.name, pod: pod.name, answer: await asker.ask(pod, deadline.signal) };
        } catch (error) {
          failures.push(error);
          const late = error instanceof Error && error.name === 'AbortError';
          why ??= late ? `no answer within ${formatDuration(timeoutMs)}` : messageOf(error) || errorCode(error);
        }
      }
    } finally {
      clearTimeout(timer);
      deadline.abort();
    }
    const error = printable(`${node.notReady ? 'the node is NotReady, and ' : ''}${why}`);
    return { node: node.name, status: 'unanswered', pod: best.name, error };
  }

  try {
    showProgress('Finding the exporters...');
    const { nodes, incomplete } = await discover(connection, settings);
    let done = 0;
    // Those that are likely to use up their deadline start first, and not after all the others.
    const queue = nodes.toSorted((a, b) => Number(b.notReady) - Number(a.notReady));
    const results = await mapConcurrently(queue, settings['cluster.concurrency'], (node) =>
      askNode(node).finally(() => showProgress(`Asked ${++done} of ${nodes.length} nodes...`)),
    );
    if (!results.some((result) => 'answer' in result)) {
      // Neither a Service that nobody knows nor a missing right is the nodes' fault.
      const common =
        failures.find((error) => error instanceof UsageError) ??
        failures.find((error) => error instanceof ExecForbidden);
      if (common) throw common;
    }
    const { compare } = new Intl.Collator('en', { numeric: true });
    return { context: connection.context, nodes: results.sort((a, b) => compare(a.node, b.node)), incomplete };
  } finally {
    showProgress('');
  }
}
