// When the audit reads every Service again.
import { LONGEST_PASS_MS } from '../../model/cpu-budget.ts';

/** Endpoints come and go all the time, so a table's size has jumped only if it has moved by this share. */
const SIZE_JUMP = 1 / 20;

export function hasJumped(before: number | undefined, after: number | undefined): boolean {
  return before !== undefined && Math.abs((after ?? 0) - before) > before * SIZE_JUMP;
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
