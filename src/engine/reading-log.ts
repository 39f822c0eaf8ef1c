import type { Logger } from 'pino';
import { MINUTE } from '../lib/duration.ts';
import { isFailure, type Reading } from '../model/reading.ts';

const QUIET_MS = 10 * MINUTE;

/** Says once what is wrong with a collector, and once that it works again. One that flaps is not news each time. */
export function readingLog(log: Logger): (collector: string, reading: Reading<unknown>) => void {
  const reported = new Map<string, string>();
  const lastSaid = new Map<string, number>();
  return (collector, reading) => {
    if (reading.state === 'pending' || reading.state === reported.get(collector)) return;
    if (reading.state === 'ok') {
      if (reported.delete(collector)) log.info({ collector }, `Collector ${collector} works again.`);
      return;
    }
    const key = `${collector} ${reading.state}`;
    if (performance.now() - (lastSaid.get(key) ?? -Infinity) < QUIET_MS) return;
    lastSaid.set(key, performance.now());
    reported.set(collector, reading.state);
    const message =
      `Collector ${collector} has no data: ${reading.why.replace(/\.$/, '')}. ${reading.fix ?? ''}`.trim();
    log[reading.fix || isFailure(reading) ? 'warn' : 'info']({ collector }, message);
  };
}
