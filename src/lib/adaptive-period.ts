import { MINUTE, SECOND } from './duration.ts';
import type { ReadContext, Source } from '../model/collector.ts';
import { readSmallFile } from '../io/kernel/procfs.ts';

const MS_PER_TICK = 10;
const SHORTEST_PERIOD_MS = 5 * SECOND;
const USUAL_SHARE_OF_CORE = 0.002;

/** The CPU that this process and its finished children have used, in milliseconds. */
export function cpuClockMs(): number {
  const { user, system } = process.cpuUsage();
  const stat = readSmallFile('/proc/self/stat') ?? '';
  const [childUser = 0, childSystem = 0] = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .slice(13, 15)
    .map(Number);
  return (user + system) / 1000 + (childUser + childSystem) * MS_PER_TICK;
}

/** The period at which a repeated read stays within a share of one core. */
export class AdaptivePeriod {
  #lastMs = 0;
  #costMs = 0;

  constructor(
    private readonly shareOfCore: number,
    private readonly longestPeriodMs: number,
  ) {}

  readonly periodMs = (): number =>
    Math.min(this.longestPeriodMs, Math.max(SHORTEST_PERIOD_MS, this.#costMs / this.shareOfCore));

  async measure<Result>(read: () => Promise<Result>): Promise<Result> {
    const before = cpuClockMs();
    try {
      return await read();
    } finally {
      // The clock also counts whatever else the process did meanwhile, so one costly read alone proves nothing.
      const spent = cpuClockMs() - before;
      this.#costMs = Math.min(spent, this.#lastMs);
      this.#lastMs = spent;
    }
  }
}

/** A background source whose cost grows with pods or Services, and which is read less often as it does. */
export function pacedSource<Facts>(read: (context: ReadContext) => Promise<Facts>): Source<Facts> {
  const pace = new AdaptivePeriod(USUAL_SHARE_OF_CORE, MINUTE);
  return { periodMs: pace.periodMs, deadlineMs: 10 * SECOND, read: (context) => pace.measure(() => read(context)) };
}
