// Measures what reads cost, and holds them to the budget in model/cpu-budget.ts.
import { isDeepStrictEqual } from 'node:util';
import { cpuMeter } from '../lib/cpu-meter.ts';
import { SECOND } from '../lib/duration.ts';
import type { ReadContext, Reader } from '../model/collector.ts';
import { PERIOD_MS, SHARE_OF_CORE, timeToEarnMs } from '../model/cpu-budget.ts';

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
export function pacedReader<Facts>(read: (context: ReadContext) => Promise<Facts>, hasNews?: HasNews): Reader<Facts> {
  const pace = new AdaptivePeriod();
  return {
    periodMs: pace.periodMs,
    deadlineMs: 10 * SECOND,
    rests: true,
    hasNews,
    read: (context) => pace.measure(() => read(context)),
  };
}

type HasNews = (context: ReadContext) => Promise<boolean>;

/** There is news when a cheap look changes, and once more after that, since a change may show late. */
export function whenChanged(look: (context: ReadContext) => unknown): HasNews {
  let [last, beforeLast]: unknown[] = [];
  return async (context) => {
    const seen = await look(context);
    const isNews = !isDeepStrictEqual(seen, last) || !isDeepStrictEqual(last, beforeLast);
    [last, beforeLast] = [seen, last];
    return isNews;
  };
}

/** In IPVS mode, a sync changes the ipsets and the addresses on kube-ipvs0. */
export const afterIpvsSync = (): HasNews =>
  whenChanged(({ history: { lastKnown, run } }) =>
    lastKnown?.mode === 'ipvs' ? Object.values(run?.syncs ?? {}).map(({ syncedStamp }) => syncedStamp) : undefined,
  );
