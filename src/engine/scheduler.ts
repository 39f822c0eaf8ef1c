import { setImmediate as nextTurn } from 'node:timers/promises';
import { advanceHistory } from './history/history.ts';
import type { History } from '../model/history.ts';
import { formatDuration, MINUTE, SECOND } from '../lib/duration.ts';
import { type Gap, gapFromError, type Reading } from '../model/reading.ts';
import { COLLECTOR_NAMES, type CollectorName, type FactsByCollector, type Snapshot } from '../model/snapshot.ts';
import type { Source } from '../model/collector.ts';

/** A collector's source, or the reason why it is off. */
export type Sources = { readonly [Name in CollectorName]: Source<FactsByCollector[Name]> | Gap };

export interface Observation {
  readonly snapshot: Snapshot;
  readonly history: History;
  readonly now: number;
}

interface Slot {
  readonly name: CollectorName;
  readonly source: Source<unknown>;
  reading: Reading<unknown>;
  expiresAt: number;
  /** Settles at the deadline at the latest. */
  inFlight?: Promise<void>;
  controller?: AbortController;
  timer?: NodeJS.Timeout;
}

const SAMPLE_PERIOD_MS = 5 * SECOND;
const TOO_OLD: Gap = { state: 'pending', why: 'its last reading is too old' };

function periodOf({ periodMs }: Source<unknown>): number | undefined {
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

/** Owns every source's timer and deadline, and the history that their readings add up to. */
export class Scheduler {
  readonly #slots: Slot[] = [];
  readonly #scraped: Slot[];
  #history: History = {};
  #sampleTimer?: NodeJS.Timeout;
  #stopped = false;

  constructor(
    private readonly sources: Sources,
    private readonly staleAfterMs: number,
    private readonly onReading: (name: CollectorName, reading: Reading<unknown>) => void,
  ) {
    for (const name of COLLECTOR_NAMES) {
      const source = sources[name];
      if ('read' in source)
        this.#slots.push({ name, source, reading: { state: 'pending', why: 'not read yet' }, expiresAt: Infinity });
    }
    this.#scraped = this.#slots.filter(({ source }) => source.periodMs === undefined);
  }

  /** Reads every source once, in order, moving on from one that takes longer than `patienceMs`. */
  async readInOrder(patienceMs = 10 * MINUTE): Promise<void> {
    for (const slot of this.#slots) await endsWithin(this.#read(slot), patienceMs);
  }

  /** Keeps background sources on their periods, and the others sampled whether or not anyone scrapes. */
  start(): void {
    if (this.#stopped) return;
    const repeat = async (slot: Slot): Promise<void> => {
      await slot.inFlight;
      const periodMs = periodOf(slot.source);
      if (this.#stopped || periodMs === undefined) return;
      slot.timer = setTimeout(() => void this.#read(slot).then(() => repeat(slot)), periodMs);
    };
    for (const slot of this.#slots) void repeat(slot);
    const periodMs = Math.max(SECOND, Math.min(SAMPLE_PERIOD_MS, this.staleAfterMs / 4));
    this.#sampleTimer = setInterval(() => this.#scraped.forEach((slot) => void this.#read(slot)), periodMs);
  }

  /** Reads the cheap sources afresh, sharing any read under way, and waits for them no longer than `waitMs`. */
  async sample(waitMs: number): Promise<Observation> {
    this.#sampleTimer?.refresh();
    const late = new Set(this.#scraped);
    // Requests leave when this turn ends, so from the next one the kernel is read while kube-proxy works.
    const requestsSent = nextTurn();
    const reads = this.#scraped.map(async (slot) => {
      if (slot.name !== 'kubeproxy') await requestsSent;
      await this.#read(slot);
      late.delete(slot);
    });
    await endsWithin(Promise.all(reads), waitMs);
    const observation = this.observe();
    const timeout: Gap = { state: 'timeout', why: `no answer within the scrape's ${formatDuration(waitMs)}` };
    const overrides = Object.fromEntries([...late].map(({ name }) => [name, timeout]));
    return { ...observation, snapshot: { ...observation.snapshot, ...overrides } };
  }

  /** With `keepOld`, a reading stands however old it is. */
  observe(keepOld = false): Observation {
    const now = performance.now();
    const readings: Record<string, unknown> = { ...this.sources };
    for (const { name, reading, expiresAt } of this.#slots)
      readings[name] = now > expiresAt && !keepOld ? TOO_OLD : reading;
    return { snapshot: readings as Snapshot, history: this.#history, now };
  }

  stop(): void {
    this.#stopped = true;
    clearInterval(this.#sampleTimer);
    for (const slot of this.#slots) {
      clearTimeout(slot.timer);
      slot.controller?.abort();
      slot.source.close?.();
    }
  }

  #read(slot: Slot): Promise<void> {
    // A source that outlives its deadline keeps its timeout until it ends, and is not started a second time.
    if (this.#stopped || slot.controller) return slot.inFlight ?? Promise.resolve();
    const controller = (slot.controller = new AbortController());
    const { snapshot, history, now: at } = this.observe();
    const attempt = (async () => slot.source.read({ signal: controller.signal, snapshot, history }))()
      .then((facts): Reading<unknown> => ({ state: 'ok', facts, at }), gapFromError)
      .finally(() => (slot.controller = undefined));

    const { deadlineMs } = slot.source;
    return (slot.inFlight = endsWithin(attempt, deadlineMs).then(async (inTime) => {
      if (!inTime) controller.abort();
      this.#record(
        slot,
        inTime ? await attempt : { state: 'timeout', why: `no answer within ${formatDuration(deadlineMs)}` },
      );
    }));
  }

  #record(slot: Slot, reading: Reading<unknown>): void {
    if (this.#stopped) return;
    const lifetimeMs = 2 * (periodOf(slot.source) ?? SAMPLE_PERIOD_MS) + slot.source.deadlineMs;
    slot.reading = reading;
    slot.expiresAt = reading.state === 'ok' ? performance.now() + lifetimeMs : Infinity;
    const { snapshot, now } = this.observe();
    this.#history = advanceHistory(this.#history, snapshot, now, this.staleAfterMs);
    this.onReading(slot.name, reading);
  }
}
