import { clusterOf } from '../diagnosis/cluster.ts';
import { explain } from '../diagnosis/explain.ts';
import { printable } from '../lib/text.ts';
import type { Explanation } from '../model/explanation.ts';
import type { Question } from '../diagnosis/question.ts';
import type { Wiring } from './wiring.ts';

/** Answers from this node's kernel, with what the collectors have read. */
export async function explainHere(
  { options, readers, scheduler }: Wiring,
  question: Question,
  signal: AbortSignal,
): Promise<Explanation> {
  const { snapshot, history } = scheduler.observe(true);
  const context = { snapshot, history, signal };
  const node = printable(options.nodeName(), 253);
  return explain(question, { node, paths: options.paths, context, cluster: await clusterOf(readers, context) });
}
