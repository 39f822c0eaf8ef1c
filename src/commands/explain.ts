import { parseQuestion, type Question } from '../diagnosis/question.ts';
import { MINUTE } from '../lib/duration.ts';
import { UsageError } from '../lib/usage-error.ts';
import { BadQuestion, type Explanation } from '../model/explanation.ts';
import { gapFromError } from '../model/reading.ts';
import { fetchExplanation } from '../remote/url.ts';
import { formatExplanation } from '../outputs/terminal/explanation.ts';
import type { Settings } from './flags.ts';
import { print } from './print.ts';
import { readNode } from './read-node.ts';
import { askOrRead, targetsOf } from './targets.ts';
import type { Wiring } from './wiring.ts';

export const EXPLAIN_EXIT_CODES = { delivered: 0, blocked: 1, depends: 3 } as const;
const DEADLINE_MS = 2 * MINUTE;

async function trace(wiring: Wiring, question: Question): Promise<Explanation> {
  const diagnosis = await import('../diagnosis/explain.ts');
  try {
    await wiring.scheduler.readInOrder(undefined, ['kubeproxy', 'network']);
    const context = { ...wiring.scheduler.observe(true), signal: AbortSignal.timeout(DEADLINE_MS) };
    return await diagnosis.explain(question, wiring.options, wiring.sources, context);
  } catch (error) {
    if (error instanceof BadQuestion) throw error;
    const { state, why, fix = '' } = gapFromError(error);
    const advice =
      state === 'denied' ? 'Run as uid 0 with the NET_ADMIN capability, or ask a running exporter with --url.' : fix;
    throw new Error(`cannot read this node: ${why}. ${advice}`.trim(), { cause: error });
  }
}

/** Prints the way of a connection through this node, every node, or the one named by --url, and gives the exit code. */
export async function explain(settings: Settings, target: string): Promise<number> {
  const [exporter, second] = targetsOf(settings);
  if (second) throw new UsageError('explain takes one --url');
  try {
    const question = parseQuestion(target, settings.from);
    if (settings.cluster)
      return EXPLAIN_EXIT_CODES[await (await import('./cluster.ts')).explainCluster(settings, target)];
    const explanation = await askOrRead(
      exporter,
      (running) => fetchExplanation(running, target, settings.from),
      () => readNode(settings, (wiring) => trace(wiring, question)),
    );
    await print(settings, explanation, formatExplanation);
    return EXPLAIN_EXIT_CODES[explanation.status];
  } catch (error) {
    throw error instanceof BadQuestion ? new UsageError(error.message) : error;
  }
}
