import { MINUTE } from '../lib/duration.ts';
import { BadQuestion, type Explanation } from '../model/explanation.ts';
import { gapFromError } from '../model/reading.ts';
import { parseQuestion, type Question } from '../diagnosis/question.ts';
import { ROUTES } from '../web/routes.ts';
import { isExplanation } from './answer-shapes.ts';
import { UsageError } from './arguments.ts';
import { formatExplanation } from './explain-text.ts';
import type { Settings } from './flags.ts';
import { createLogger } from './logger.ts';
import { print } from './print.ts';
import { askExporter, askOrRead, describeStatus, type Target, targetsOf } from './remote-report.ts';

export const EXPLAIN_EXIT_CODES = { delivered: 0, blocked: 1, depends: 3 } as const;
const DEADLINE_MS = 2 * MINUTE;

async function readNode(settings: Settings, question: Question): Promise<Explanation> {
  const [{ wire }, diagnosis] = await Promise.all([import('./wiring.ts'), import('../diagnosis/explain.ts')]);
  const log = createLogger(settings['log.level'] === 'debug' ? 'debug' : 'error', settings['log.format']);
  const wiring = await wire(settings, log, true);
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
  } finally {
    wiring.scheduler.stop();
  }
}

async function askRunning(exporter: Target, target: string, from: string | undefined): Promise<Explanation> {
  const query = new URLSearchParams({ target, ...(from && { from }) }).toString();
  const { status, body } = await askExporter(exporter, 'an explanation', ROUTES.explain, query);
  if (status === 200 && isExplanation(body)) return body;
  const { error } = (body ?? {}) as { error?: unknown };
  if (typeof error === 'string' && (status === 400 || status === 404)) throw new UsageError(error);
  const why =
    typeof error === 'string'
      ? error
      : status === 200
        ? "the answer is not an exporter's explanation"
        : describeStatus(status);
  throw new Error(`cannot get an explanation from ${exporter.name}: ${why}`);
}

/** Prints the way of a connection through this node, every node, or the one named by --url, and gives the exit code. */
export async function explain(settings: Settings, target: string): Promise<number> {
  const [exporter, second] = targetsOf(settings);
  if (second) throw new UsageError('explain takes one --url');
  try {
    const question = parseQuestion(target, settings.from);
    if (settings.cluster)
      return EXPLAIN_EXIT_CODES[await (await import('./cluster/explain.ts')).explainCluster(settings, target)];
    const explanation = await askOrRead(
      exporter,
      (running) => askRunning(running, target, settings.from),
      () => readNode(settings, question),
    );
    await print(settings, explanation, formatExplanation);
    return EXPLAIN_EXIT_CODES[explanation.status];
  } catch (error) {
    throw error instanceof BadQuestion ? new UsageError(error.message) : error;
  }
}
