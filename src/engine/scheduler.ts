import { setImmediate as nextTurn } from 'node:timers/promises';
import { advanceHistory } from './history/history.ts';
import type { History } from '../model/history.ts';
import { formatDuration, MINUTE, SECOND } from '../lib/duration.ts';
import { type Gap, gapFromError, type Reading } from '../model/reading.ts';
import type { CollectorName, Snapshot } from '../model/snapshot.ts';
import type { Reader, Readers } from '../model/collector.ts';
import type { Observation } from '../model/view.ts';

interface Slot {
  readonly name: CollectorName;
  readonly reader: Reader<unknown>;
  reading: Reading<unknown>;
  expiresAt: number;
  /** Settles at the deadline at the latest. */
  inFlight?: Promise<void>;
  controller?: AbortController;
  timer?: NodeJS.Timeout;
}

type Listener = (name: CollectorName, reading: Reading<unknown>) => void;

const SAMPLE_PERIOD_MS = 5 * SECOND;
const TOO_OLD: Gap = { state: 'pending', why: 'its last reading is too old' };

function periodOf({ periodMs }: Reader<unknown>): number | undefined {
  return typeof periodMs === 'function' ? periodMs() : periodMs;
}

/** Resolves to whether `work` ended in time. */
function endsWithin(work: Promise<unknown>, ms: number): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms, false);
    void work.then(() => {
      clearTimeout(timer);
      resolve(true);
    });
  });
}

/** Owns every reader's timer and deadline, and the history that their readings add up to. */
export class Scheduler {
  readonly #slots: Slot[] = [];
  readonly #scraped: Slot[];
  readonly #listeners: Listener[];
  #history: History = {};
  readonly #durationsMs: Partial<Record<CollectorName, number>> = {};
  #sampleTimer?: NodeJS.Timeout;
  #stopped = false;

  constructor(
    private readonly readers: Readers,
    private readonly staleAfterMs: number,
    onReading: Listener,
  ) {
    this.#listeners = [onReading];
    for (const name of Object.keys(readers) as CollectorName[]) {
      const reader = readers[name];
      if ('read' in reader)
        this.#slots.push({ name, reader, reading: { state: 'pending', why: 'not read yet' }, expiresAt: Infinity });
    }
    this.#scraped = this.#slots.filter(({ reader }) => reader.periodMs === undefined);
  }

  subscribe(listener: Listener): void {
    this.#listeners.push(listener);
  }

  /** Reads every reader once, in order, moving on from one that takes longer than `patienceMs`. */
  async readInOrder(patienceMs = 10 * MINUTE, only?: readonly CollectorName[]): Promise<void> {
    for (const slot of this.#slots)
      if (only?.includes(slot.name) ?? true) await endsWithin(this.#read(slot), patienceMs);
  }

  /** Keeps background readers on their periods, and the others sampled whether or not anyone scrapes. */
  start(): void {
    if (this.#stopped) return;
    const repeat = async (slot: Slot): Promise<void> => {
      await slot.inFlight;
      const periodMs = periodOf(slot.reader);
      if (this.#stopped || periodMs === undefined) return;
      slot.timer = setTimeout(() => void this.#read(slot).then(() => repeat(slot)), periodMs);
    };
    for (const slot of this.#slots) void repeat(slot);
    const periodMs = Math.max(SECOND, Math.min(SAMPLE_PERIOD_MS, this.staleAfterMs / 4));
    this.#sampleTimer = setInterval(() => this.#scraped.forEach((slot) => void this.#read(slot)), periodMs);
  }

  /** Reads the cheap readers afresh, sharing any read under way, and waits for them no longer than `waitMs`. */
  async sample(waitMs: number): Promise<{ observation: Observation; isWhole: boolean }> {
    this.#sampleTimer?.refresh();
    const late = new Set(this.#scraped);
    // Requests leave when this turn ends, so from the next one the kernel is read while kube-proxy works.
    const requestsSent = nextTurn();
    const reads = this.#scraped.map(async (slot) => {
      if (!slot.reader.startsFirst) await requestsSent;
      await this.#read(slot);
      late.delete(slot);
    });
    await endsWithin(Promise.all(reads), waitMs);
    const observation = this.observe();
    const timeout: Gap = { state: 'timeout', why: `no answer within the scrape's ${formatDuration(waitMs)}` };
    const overrides = Object.fromEntries([...late].map(({ name }) => [name, timeout]));
    const snapshot = { ...observation.snapshot, ...overrides };
    return { observation: { ...observation, snapshot }, isWhole: late.size === 0 };
  }

  /** With `keepOld`, a reading stands however old it is. */
  observe(keepOld = false): Observation {
    const now = performance.now();
    const readings: Record<string, unknown> = { ...this.readers };
    for (const { name, reading, expiresAt } of this.#slots)
      readings[name] = now > expiresAt && !keepOld ? TOO_OLD : reading;
    return { snapshot: readings as Snapshot, history: this.#history, durationsMs: { ...this.#durationsMs }, now };
  }

  stop(): void {
    this.#stopped = true;
    clearInterval(this.#sampleTimer);
    for (const slot of this.#slots) {
      clearTimeout(slot.timer);
      slot.controller?.abort();
      slot.reader.close?.();
    }
  }

  #read(slot: Slot): Promise<void> {
    // A reader that outlives its deadline keeps its timeout until it ends, and is not started a second time.
    if (this.#stopped || slot.controller) return slot.inFlight ?? Promise.resolve();
    const controller = (slot.controller = new AbortController());
    const { snapshot, history, now: at } = this.observe();
    let endedAt: number | undefined;
    const attempt = (async () => {
      const facts = slot.reader.read({ signal: controller.signal, snapshot, history });
      // A read that never waits has ended here. Its promise settles only after the other reads of this turn.
      if (!(facts instanceof Promise)) endedAt = performance.now();
      return facts;
    })()
      .then((facts): Reading<unknown> => ({ state: 'ok', facts, at }), gapFromError)
      .finally(() => (slot.controller = undefined));

    const { deadlineMs } = slot.reader;
    return (slot.inFlight = endsWithin(attempt, deadlineMs).then(async (inTime) => {
      if (!inTime) controller.abort();
      this.#durationsMs[slot.name] = (endedAt ?? performance.now()) - at;
      this.#record(
        slot,
        inTime ? await attempt : { state: 'timeout', why: `no answer within ${formatDuration(deadlineMs)}` },
      );
    }));
  }

  #record(slot: Slot, reading: Reading<unknown>): void {
    if (this.#stopped) return;
    const lifetimeMs = 2 * (periodOf(slot.reader) ?? SAMPLE_PERIOD_MS) + slot.reader.deadlineMs;
    slot.reading = reading;
    slot.expiresAt = reading.state === 'ok' ? performance.now() + lifetimeMs : Infinity;
    const { snapshot, now } = this.observe();
    this.#history = advanceHistory(this.#history, snapshot, now, this.staleAfterMs);
    for (const listener of this.#listeners) listener(slot.name, reading);
  }
}
