// Every frontend that differs, as far as the memory budget has room for them.
import type { FrontendKey, Programmed } from '../../model/frontend.ts';
import type { Expectation } from '../../proxy/desired.ts';
import { type Clocks, Comparer } from './comparer.ts';
import { backendsOf } from './differences.ts';
import { type KernelSample, PendingDrift } from './pending-drift.ts';

// What the heap holds for each. A unit test keeps these honest.
const ENTRY_BYTES = 500;
const PART_BYTES = 350;
const TRAIT_BYTES = 100;
const DIFFERENCE_BYTES = 180;
/** However full the cache is, there is room to confirm some drift. */
const LEAST_ROOM_BYTES = 2 ** 20;
/** The rest of the room lets those that are followed grow. */
const SHARE_FOR_NEW = 3 / 4;

/** What several frontends may share. */
type Part = Clocks | Expectation | Programmed;

function bytesOf(part: Part): number {
  if ('since' in part) return PART_BYTES + DIFFERENCE_BYTES * part.since.size;
  const [external, internal] =
    'defects' in part ? [backendsOf(part.external), backendsOf(part.internal)] : [part.external, part.internal];
  return PART_BYTES + external.length + internal.length + TRAIT_BYTES * (part.traits?.length ?? 0);
}

export class PendingDrifts {
  /** Their estimated size. */
  bytes = 0;
  readonly comparer: Comparer;
  private readonly entries = new Map<FrontendKey, PendingDrift>();
  private readonly holders = new Map<Part, number>();

  constructor(
    mode: string,
    /** What is left of the memory budget. */
    private readonly roomBytes: () => number,
  ) {
    this.comparer = new Comparer(mode);
  }

  get byFrontend(): ReadonlyMap<FrontendKey, PendingDrift> {
    return this.entries;
  }

  /** Returns false if the frontend differs, and there is no room to follow it. */
  observe(
    key: FrontendKey,
    service: string | undefined,
    expected: Expectation | undefined,
    { at, found, progress }: KernelSample,
    graceMs: number,
    now: number,
  ): boolean {
    const { comparer } = this;
    const known = this.entries.get(key);
    if (!known && comparer.differences(expected, found).length === 0) return true;
    if (!known && this.isAbove(SHARE_FOR_NEW)) return false;
    const sample = { at, found: comparer.shared(found), progress };
    const entry = known ?? new PendingDrift(service, sample, comparer, now);
    if (known) {
      this.count(entry, -1);
      if (!entry.see(sample, expected, graceMs, now)) return this.entries.delete(key);
    } else {
      entry.expect(expected, now);
      this.entries.set(key, entry);
    }
    entry.service = service;
    return this.keep(key, entry);
  }

  /** The API changed. */
  change(key: FrontendKey, update: (entry: PendingDrift) => void): void {
    const entry = this.entries.get(key);
    if (!entry) return;
    this.count(entry, -1);
    update(entry);
    this.keep(key, entry);
  }

  forget(key: FrontendKey): void {
    const entry = this.entries.get(key);
    if (entry) this.count(entry, -1);
    this.entries.delete(key);
  }

  private keep(key: FrontendKey, entry: PendingDrift): boolean {
    this.count(entry, 1);
    if (!this.isAbove(1) || this.entries.size === 1) return true;
    this.forget(key);
    return false;
  }

  private isAbove(shareOfRoom: number): boolean {
    return this.bytes > shareOfRoom * Math.max(LEAST_ROOM_BYTES, this.roomBytes());
  }

  private count({ clocks, expected, sample }: PendingDrift, step: 1 | -1): void {
    this.bytes += step * ENTRY_BYTES;
    for (const part of expected ? [clocks, sample.found, expected] : [clocks, sample.found]) {
      const holders = (this.holders.get(part) ?? 0) + step;
      if (holders === 0) this.holders.delete(part);
      else this.holders.set(part, holders);
      if (holders === (step > 0 ? 1 : 0)) this.bytes += step * bytesOf(part);
    }
  }
}
