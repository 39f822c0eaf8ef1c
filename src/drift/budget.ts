// How much of the kernel is read, and how often.
import { MINUTE } from '../lib/duration.ts';

/** Listing the dispatch rules may take this share of a core, and so may following them. */
const SHARE_OF_CORE = 1 / 150;
const LEAST_MS_A_ROUND = 200;
/** While something differs, the audit may spend this many times as much. */
export const URGENCY = 4;
/** Leaves room for one round's delay inside the promised 10 minutes. */
export const LONGEST_PASS_MS = 9 * MINUTE;
/** A store below this, about 200 Services with 10 endpoints each, is read whole every interval whatever it costs. */
export const SMALL_CLUSTER_BYTES = 512 * 1024;

/** Endpoints come and go all the time, so a table's size has jumped only if it has moved by this share. */
const SIZE_JUMP = 1 / 20;

export function hasJumped(before: number | undefined, after: number | undefined): boolean {
  return before !== undefined && Math.abs((after ?? 0) - before) > before * SIZE_JUMP;
}

export function roundBudgetMs(intervalMs: number): number {
  return Math.max(LEAST_MS_A_ROUND, intervalMs * SHARE_OF_CORE);
}

/** How long to wait after a read that cannot be split, such as `iptables-save`. 0 if it fits in one round. */
export function cooldownAfter(costMs: number, intervalMs: number): number {
  const rounds = costMs / roundBudgetMs(intervalMs);
  return rounds <= 1 ? 0 : Math.min(LONGEST_PASS_MS, rounds * intervalMs);
}

/** One pass over every Service, a slice at a time. */
export class Pass {
  private done = 0;

  constructor(
    private readonly services: readonly string[],
    /** When the pass before it ended. */
    private readonly from: number,
    /** When its first reading was taken. */
    readonly startedAt: number,
  ) {}

  get next(): string | undefined {
    return this.services[this.done];
  }

  advance(): void {
    this.done++;
  }

  /** Whether it lags an even pace that ends one round before its time is up. */
  isBehind(roundMs: number, now: number): boolean {
    return this.done * (LONGEST_PASS_MS - roundMs) < this.services.length * (now - this.from);
  }
}
