// When to trace again. A verdict must not outlive its facts, so another owner's change may borrow CPU.
import { cooldownAfter, RESTING_INTERVALS, URGENCY } from '../../model/cpu-budget.ts';

/** Rounds that follow changes may take this many times the usual share of a core, and run this far ahead of it. */
const BORROWING = { shares: 8, intervals: 10 };

/**
 * `urgent`: another owner has changed something, or a blocked path awaits its second sighting. `troubled`: a fault
 * stands. `due`: kube-proxy has changed its own rules, or some Services have yet to be looked at.
 */
export type Need = 'urgent' | 'troubled' | 'due' | 'none';

export class TracePace {
  #tracedAt = -Infinity;
  #cooldownMs = 0;
  #paidAt = -Infinity;

  constructor(private readonly intervalMs: number) {}

  allows(need: Need, now: number): boolean {
    const waits = {
      urgent: this.#paidAt - now <= BORROWING.intervals * this.intervalMs ? 0 : Infinity,
      troubled: this.#cooldownMs / URGENCY,
      due: this.#cooldownMs,
      none: Math.max(this.#cooldownMs, RESTING_INTERVALS * this.intervalMs),
    };
    return now - this.#tracedAt >= waits[need];
  }

  spend(costMs: number, at: number): void {
    this.#tracedAt = at;
    this.#cooldownMs = cooldownAfter(costMs, this.intervalMs);
    this.#paidAt = Math.max(this.#paidAt, at) + cooldownAfter(costMs / BORROWING.shares, this.intervalMs);
  }
}
