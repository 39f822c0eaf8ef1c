// Frontends that differ, and for how long. Times are `performance.now()` milliseconds.
import { isDeepStrictEqual } from 'node:util';
import type { Expectation } from './desired.ts';
import { type Difference, differences } from './differences.ts';
import type { FrontendKey, Programmed } from './model.ts';
import { type Progress, stoodStill } from './progress.ts';

export interface Look {
  /** When the kernel was read. */
  readonly at: number;
  readonly found: Programmed;
  readonly progress: Progress;
}

/**
 * One frontend that differs. The kernel is only sampled, but every change in the API is seen, so a difference that
 * went away between two looks starts its clock again.
 */
export class Suspect {
  /** The newest expectation that the kernel did not meet. None: the frontend is a leftover. */
  expected?: Expectation;
  look: Look;
  /** It has outlasted the grace, and the API server has confirmed it. */
  raised = false;
  /** When the API server was last asked about its Service. */
  askedAt = -Infinity;
  private since = new Map<Difference, number>();
  /**
   * Since when the kernel has been the same at every look, which under churn outlasts each single difference;
   * and when the API first came round to what the kernel holds.
   */
  private frozen: { since: number; progress: Progress; matchedAt?: number };
  private differedAt: number;

  constructor(
    /** `namespace/name`, where it is known. */
    public service: string | undefined,
    look: Look,
    private readonly mode: string,
    now: number,
  ) {
    this.look = look;
    this.differedAt = now;
    this.frozen = { since: this.differedAt, progress: look.progress };
  }

  /** The API changed, or the kernel was read again. */
  expect(expected: Expectation | undefined, now: number): void {
    const current = differences(expected, this.look.found, this.mode);
    if (current.length > 0 || this.since.size > 0) this.differedAt = now;
    if (current.length > 0) this.expected = expected;
    else this.frozen.matchedAt ??= now;
    this.since = new Map(current.map((difference) => [difference, this.since.get(difference) ?? now]));
  }

  /** Returns whether it is still a suspect. */
  see(look: Look, expected: Expectation | undefined, graceMs: number, now: number): boolean {
    const same = isDeepStrictEqual(look.found, this.look.found);
    const idle = stoodStill(this.frozen.progress, look.progress);
    // Once the API has come round to what the kernel held, a kernel that looks the same may well have followed it,
    // unless kube-proxy did nothing at all.
    const stillFrozen = same && (idle || this.frozen.matchedAt === undefined);
    if (!stillFrozen) this.frozen = { since: now, progress: look.progress };
    this.look = look;
    this.expect(expected, now);
    return this.since.size > 0 || (stillFrozen && idle && now - this.differedAt < graceMs);
  }

  get unchangedSince(): number {
    return this.frozen.since;
  }

  get oldest(): number {
    let oldest = this.frozen.since;
    for (const since of this.since.values()) oldest = Math.min(oldest, since);
    return oldest;
  }

  /** The differences that have outlasted the grace, counting no time before `from`. */
  overdue(graceMs: number, from = -Infinity): Difference[] {
    const { frozen, look } = this;
    const lasted = (since: number, until: number): boolean => until - Math.max(since, from) >= graceMs;
    const stuck =
      frozen.matchedAt === undefined
        ? lasted(frozen.since, look.at)
        : lasted(frozen.matchedAt, Math.min(look.at, look.progress.sampledAt, this.differedAt));
    if (stuck) return differences(this.expected, look.found, this.mode);
    return [...this.since].filter(([, since]) => lasted(since, look.at)).map(([difference]) => difference);
  }
}

export class Suspects {
  readonly byFrontend = new Map<FrontendKey, Suspect>();

  constructor(private readonly mode: string) {}

  observe(
    key: FrontendKey,
    service: string | undefined,
    expected: Expectation | undefined,
    look: Look,
    graceMs: number,
    now: number,
  ): void {
    const known = this.byFrontend.get(key);
    if (known) {
      known.service = service;
      if (!known.see(look, expected, graceMs, now)) this.byFrontend.delete(key);
    } else if (differences(expected, look.found, this.mode).length > 0) {
      const suspect = new Suspect(service, look, this.mode, now);
      suspect.expect(expected, now);
      this.byFrontend.set(key, suspect);
    }
  }

  where(holds: (suspect: Suspect) => boolean): Suspect[] {
    return [...this.byFrontend.values()].filter(holds);
  }
}
