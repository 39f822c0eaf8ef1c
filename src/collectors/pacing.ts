// Measures what reads cost, and holds them to the budget in model/cpu-budget.ts.
import { SECOND } from '../lib/duration.ts';
import type { ReadContext, Reader } from '../model/collector.ts';
import { PERIOD_MS, SHARE_OF_CORE, timeToEarnMs } from '../model/cpu-budget.ts';

/** Starts a stopwatch of this process's CPU, in milliseconds. */
export function cpuMeter(): () => number {
  const start = process.cpuUsage();
  return () => {
    const { user, system } = process.cpuUsage(start);
    return (user + system) / 1000;
  };
}

/** The period at which a repeated read stays within a share of one core. */
export class AdaptivePeriod {
  #lastMs = 0;
  #costMs = 0;

  constructor(private readonly shareOfCore: number = SHARE_OF_CORE.usual) {}

  readonly periodMs = (): number =>
    Math.min(PERIOD_MS.longest, Math.max(PERIOD_MS.shortest, timeToEarnMs(this.#costMs, this.shareOfCore)));

  async measure<Result>(read: () => Promise<Result>): Promise<Result> {
    const spentMs = cpuMeter();
    try {
      return await read();
    } finally {
      // The clock also counts whatever else the process did meanwhile, so one costly read alone proves nothing.
      const spent = spentMs();
      this.#costMs = Math.min(spent, this.#lastMs);
      this.#lastMs = spent;
    }
  }
}

/** A background reader whose cost grows with pods or Services, and which is read less often as it does. */
export function pacedReader<Facts>(read: (context: ReadContext) => Promise<Facts>): Reader<Facts> {
  const pace = new AdaptivePeriod();
  return { periodMs: pace.periodMs, deadlineMs: 10 * SECOND, read: (context) => pace.measure(() => read(context)) };
}
