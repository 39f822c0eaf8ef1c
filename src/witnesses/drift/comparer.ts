// The frontends of one Service port mostly differ alike. They then share one comparison, and the memory for it.
import { isDeepStrictEqual } from 'node:util';
import type { Backends, Programmed } from '../../model/frontend.ts';
import type { Expectation } from '../../proxy/desired.ts';
import { backendsOf, type Difference, differences, isDead } from './differences.ts';

/** Since when each of a frontend's differences has stood. */
export interface Clocks {
  readonly since: ReadonlyMap<Difference, number>;
  readonly oldest: number;
}

export const NO_CLOCKS: Clocks = { since: new Map(), oldest: Infinity };
const MOST_REMEMBERED = 64;

export class Comparer {
  private readonly recent = new Map<Backends, Programmed>();
  private last?: { expected: Expectation | undefined; found: Programmed; differences: readonly Difference[] };
  private lastDead?: { expected: Expectation | undefined; found: Programmed; isDead: boolean };
  private readonly advanced = new Map<Programmed, { expected: Expectation | undefined; from: Clocks; to: Clocks }>();

  constructor(private readonly mode: string) {}

  /** Clocks that start together must belong to one reading of the kernel, or to one change in the API. */
  startAfresh(): void {
    this.advanced.clear();
  }

  /** An equal reading from a moment ago if there is one, or else this one. */
  shared(found: Programmed): Programmed {
    const key = backendsOf(found.internal) || backendsOf(found.external);
    const known = this.recent.get(key);
    if (known && isDeepStrictEqual(known, found)) return known;
    if (this.recent.size >= MOST_REMEMBERED) this.recent.clear();
    this.recent.set(key, found);
    return found;
  }

  differences(expected: Expectation | undefined, found: Programmed): readonly Difference[] {
    if (this.last?.found !== found || this.last.expected !== expected)
      this.last = { expected, found, differences: differences(expected, found, this.mode) };
    return this.last.differences;
  }

  isDead(expected: Expectation | undefined, found: Programmed): boolean {
    if (this.lastDead?.found !== found || this.lastDead.expected !== expected)
      this.lastDead = { expected, found, isDead: isDead(expected, found) };
    return this.lastDead.isDead;
  }

  /** A difference that stood before keeps its time, and a new one starts now. */
  advance(from: Clocks, expected: Expectation | undefined, found: Programmed, now: number): Clocks {
    const known = this.advanced.get(found);
    if (known?.from === from && known.expected === expected) return known.to;
    const since = new Map(this.differences(expected, found).map((each) => [each, from.since.get(each) ?? now]));
    const to = since.size > 0 ? { since, oldest: [...since.values()].reduce((a, b) => Math.min(a, b)) } : NO_CLOCKS;
    if (this.advanced.size >= MOST_REMEMBERED) this.advanced.clear();
    this.advanced.set(found, { expected, from, to });
    return to;
  }
}
