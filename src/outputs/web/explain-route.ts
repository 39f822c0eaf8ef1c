import type { Request, Response } from 'express';
import { SECOND } from '../../lib/duration.ts';
import { printable } from '../../lib/text.ts';
import { BadQuestion, type Explanation } from '../../model/explanation.ts';
import { gapFromError } from '../../model/reading.ts';
import { authenticated } from './listener/trust.ts';

export type Explain = (
  target: string,
  from: string | undefined,
  signal: AbortSignal,
  patience: AbortSignal,
) => Promise<Explanation>;

const DEADLINE_MS = 12 * SECOND;
/** Probes end sooner, so that what is known by then is still answered. */
const PATIENCE_MS = DEADLINE_MS - 3 * SECOND;
const MOST_WAITING = 16;
const CLOSED =
  "a trace shows the node's firewall, so it is served only on --web.socket, or behind the passwords or client certificates of --web.config.file";

/** Answers one question at a time, since each may hold a whole table in memory. */
export function explainRoute(explain: Explain): (request: Request, response: Response) => Promise<void> {
  let queue: Promise<unknown> = Promise.resolve();
  let waiting = 0;
  return async (request, response) => {
    const refuse = (status: number, error: string): void =>
      void response.status(status).json({ error: printable(error) });
    const { target, from } = request.query;
    if (!authenticated.has(request)) return refuse(403, CLOSED);
    if (typeof target !== 'string' || typeof (from ?? '') !== 'string')
      return refuse(400, 'give one target, and at most one from');
    if (waiting >= MOST_WAITING) return refuse(429, 'too many questions at once');

    waiting++;
    const [signal, patience] = [AbortSignal.timeout(DEADLINE_MS), AbortSignal.timeout(PATIENCE_MS)];
    const answer = queue.then(() => explain(target, from as string | undefined, signal, patience));
    queue = answer.catch(() => {}).finally(() => waiting--);
    try {
      response.json(await answer);
    } catch (error) {
      if (error instanceof BadQuestion) return refuse(error.problem === 'malformed' ? 400 : 404, error.message);
      const { why, fix = '' } = gapFromError(error);
      refuse(503, `cannot read the node: ${why}. ${fix}`.trim());
    }
  };
}
