import { formatDuration } from '../lib/duration.ts';
import { setFairTimeout } from '../lib/fair-timeout.ts';
import type { ReadContext, Reader } from '../model/collector.ts';
import { gapFromError, type Reading } from '../model/reading.ts';
import type { CollectorName } from '../model/snapshot.ts';

type Context = Omit<ReadContext, 'signal'>;

/** Resolves to whether `work` ended in time. */
export function endsWithin(work: Promise<unknown>, ms: number): Promise<boolean> {
  return new Promise((resolve) => {
    const cancel = setFairTimeout(() => resolve(false), ms);
    void work.then(() => {
      cancel();
      resolve(true);
    });
  });
}

/** One collector's reader, its deadline and its newest reading. Times are `performance.now()` milliseconds. */
export class Slot {
  reading: Reading<unknown> = { state: 'pending', why: 'not read yet' };
  endedAt = -Infinity;
  durationMs?: number;
  /** The read under way, or the last. It settles at the deadline at the latest. */
  inFlight: Promise<void> = Promise.resolve();
  #isReading = false;
  #isLooking = false;
  #controller = new AbortController();
  #closed = false;

  constructor(
    readonly name: CollectorName,
    readonly reader: Reader<unknown>,
    private readonly onReading: (slot: Slot) => void,
  ) {}

  get periodMs(): number | undefined {
    const { periodMs } = this.reader;
    return typeof periodMs === 'function' ? periodMs() : periodMs;
  }

  /** Whether the reader's cheap look says that a read is worthwhile. One that fails does, so that the read says why. */
  async hasNews(context: Context): Promise<boolean> {
    if (!this.reader.hasNews || this.#isLooking || this.#isReading) return false;
    this.#isLooking = true;
    try {
      return await this.reader.hasNews({ ...context, signal: this.#controller.signal });
    } catch {
      return true;
    } finally {
      this.#isLooking = false;
    }
  }

  /** A reader that outlives its deadline keeps its timeout until it ends, and is not started a second time. */
  read(context: Context): Promise<void> {
    if (this.#closed || this.#isReading) return this.inFlight;
    this.#isReading = true;
    this.#controller = new AbortController();
    const at = performance.now();
    const finish = (reading: Reading<unknown>): void => {
      if (this.#closed) return;
      this.reading = reading;
      this.endedAt = performance.now();
      this.durationMs = this.endedAt - at;
      this.onReading(this);
    };

    let attempt: Promise<Reading<unknown>> | Reading<unknown>;
    try {
      const facts = this.reader.read({ ...context, signal: this.#controller.signal });
      const ok = (read: unknown): Reading<unknown> => ({ state: 'ok', facts: read, at });
      attempt = facts instanceof Promise ? facts.then(ok, gapFromError) : ok(facts);
    } catch (error) {
      attempt = gapFromError(error);
    }
    if (!(attempt instanceof Promise)) {
      this.#isReading = false;
      finish(attempt);
      return this.inFlight;
    }

    const { deadlineMs } = this.reader;
    const ended = attempt.finally(() => (this.#isReading = false));
    return (this.inFlight = endsWithin(ended, deadlineMs).then(async (inTime) => {
      if (!inTime) this.#controller.abort();
      finish(inTime ? await ended : { state: 'timeout', why: `no answer within ${formatDuration(deadlineMs)}` });
    }));
  }

  close(): void {
    this.#closed = true;
    this.#controller.abort();
    this.reader.close?.();
  }
}
