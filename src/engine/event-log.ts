import type { Logger } from 'pino';
import { formatDuration, MINUTE, SECOND } from '../lib/duration.ts';
import type { CheckEvent } from '../model/event.ts';

/** Each check may log this many lines at once, and earns one more in each period. */
const BURST = 20;
const PERIOD_MS = 5 * MINUTE;

interface Allowance {
  lines: number;
  at: number;
  waiting?: CheckEvent;
  unlogged: number;
}

function messageOf({ check, status, summary, failedForSeconds }: CheckEvent): string {
  if (status === 'failing') return `Check ${check} fails. ${summary}`;
  if (status === 'unknown') return `Check ${check} cannot be decided. ${summary}`;
  if (failedForSeconds === undefined) return `Check ${check} is decided again, and does not fail.`;
  return `Check ${check} no longer fails. It failed for ${formatDuration(failedForSeconds * SECOND)}.`;
}

/** One line for each event. A check that flaps gets fewer, but its last state is always logged in the end. */
export class EventLog {
  readonly #allowances = new Map<string, Allowance>();

  constructor(private readonly log: Logger) {}

  add(event: CheckEvent, now: number): void {
    const allowance = this.#allowances.get(event.check) ?? { lines: BURST, at: now, unlogged: 0 };
    this.#allowances.set(event.check, allowance);
    if (allowance.waiting) allowance.unlogged++;
    allowance.waiting = event;
    this.flush(now);
  }

  /** Logs the events that wait, as far as their checks have earned a line. */
  flush(now: number): void {
    for (const allowance of this.#allowances.values()) {
      allowance.lines = Math.min(BURST, allowance.lines + (now - allowance.at) / PERIOD_MS);
      allowance.at = now;
      if (!allowance.waiting || allowance.lines < 1) continue;
      this.#write(allowance.waiting, allowance.unlogged);
      Object.assign(allowance, { lines: allowance.lines - 1, waiting: undefined, unlogged: 0 });
    }
  }

  #write(event: CheckEvent, unlogged: number): void {
    const { check, status, severity, reason, services, causedBy, time } = event;
    const fields = {
      check,
      status,
      ...(status === 'failing' && { severity }),
      reason,
      ...(services.length > 0 && { services: services.join(',') }),
      ...(causedBy.length > 0 && { caused_by: causedBy.join(',') }),
      ...(unlogged > 0 && { since: time, changes_not_logged: unlogged }),
    };
    this.log[status === 'failing' && severity !== 'info' ? 'warn' : 'info'](fields, messageOf(event));
  }
}
