// Frontends that differ, and for how long. Times are `performance.now()` milliseconds.
import type { Expectation } from '../../proxy/desired.ts';
import { type Clocks, type Comparer, NO_CLOCKS } from './comparer.ts';
import { type Difference, sameRules } from './differences.ts';
import type { Programmed } from '../../model/frontend.ts';
import { type Progress, stoodStill } from './progress.ts';

export interface KernelSample {
  /** When the kernel was read. */
  readonly at: number;
  readonly found: Programmed;
  readonly progress: Progress;
}

/**
 * One frontend that differs. The kernel is only sampled, but every change in the API is seen, so a difference that
 * went away between two samples starts its clock again.
 */
export class PendingDrift {
  /** The newest expectation that the kernel did not meet. None: the frontend is a leftover. */
  expected?: Expectation;
  sample: KernelSample;
  /** It has outlasted the grace, and the API server has confirmed it. */
  confirmed = false;
  /** When the API server was last asked about its Service. */
  askedAt = -Infinity;
  clocks: Clocks = NO_CLOCKS;
  /**
   * Since when the kernel has been the same at every sample, which under churn outlasts each single difference;
   * and when the API first came round to what the kernel holds.
   */
  private frozen: { since: number; progress: Progress; matchedAt?: number };
  private differedAt: number;

  constructor(
    /** `namespace/name`, where it is known. */
    public service: string | undefined,
    sample: KernelSample,
    private readonly comparer: Comparer,
    now: number,
  ) {
    this.sample = sample;
    this.differedAt = now;
    this.frozen = { since: this.differedAt, progress: sample.progress };
  }

  /** The API changed, or the kernel was read again. */
  expect(expected: Expectation | undefined, now: number): void {
    const clocks = this.comparer.advance(this.clocks, expected, this.sample.found, now);
    if (clocks.since.size > 0 || this.clocks.since.size > 0) this.differedAt = now;
    if (clocks.since.size > 0) this.expected = expected;
    else this.frozen.matchedAt ??= now;
    this.clocks = clocks;
  }

  /** The API changed, and there was no time to see how. It may have come round to what the kernel holds. */
  missChange(now: number): void {
    if (this.confirmed) return;
    this.differedAt = now;
    this.frozen.matchedAt ??= now;
    this.clocks = NO_CLOCKS;
  }

  /** Returns whether it is still pending. */
  see(sample: KernelSample, expected: Expectation | undefined, graceMs: number, now: number): boolean {
    const same = sameRules(sample.found, this.sample.found);
    const idle = stoodStill(this.frozen.progress, sample.progress);
    // Once the API has come round to what the kernel held, a kernel that seems the same may well have followed it,
    // unless kube-proxy did nothing at all.
    const stillFrozen = same && (idle || this.frozen.matchedAt === undefined);
    if (!stillFrozen) this.frozen = { since: now, progress: sample.progress };
    this.sample = sample;
    this.expect(expected, now);
    return this.clocks.since.size > 0 || (stillFrozen && idle && now - this.differedAt < graceMs);
  }

  get isDead(): boolean {
    return this.comparer.isDead(this.expected, this.sample.found);
  }

  get unchangedSince(): number {
    return this.frozen.since;
  }

  get oldest(): number {
    return Math.min(this.frozen.since, this.clocks.oldest);
  }

  /** The differences that have outlasted the grace, counting no time before `from`. */
  overdue(graceMs: number, from = -Infinity): readonly Difference[] {
    const { frozen, sample } = this;
    const lasted = (since: number, until: number): boolean => until - Math.max(since, from) >= graceMs;
    const stuck =
      frozen.matchedAt === undefined
        ? lasted(frozen.since, sample.at)
        : lasted(frozen.matchedAt, Math.min(sample.at, sample.progress.sampledAt, this.differedAt));
    if (stuck) return this.comparer.differences(this.expected, sample.found);
    if (!lasted(this.clocks.oldest, sample.at)) return [];
    return [...this.clocks.since].filter(([, since]) => lasted(since, sample.at)).map(([difference]) => difference);
  }
}
