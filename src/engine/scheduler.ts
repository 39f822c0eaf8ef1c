import { setImmediate as nextTurn } from 'node:timers/promises';
import { formatDuration, MINUTE, SECOND } from '../lib/duration.ts';
import { WaitingRoom } from '../lib/waiting-room.ts';
import type { Readers } from '../model/collector.ts';
import { PERIOD_MS } from '../model/cpu-budget.ts';
import type { History } from '../model/history.ts';
import type { Gap, Reading } from '../model/reading.ts';
import type { CollectorName, Snapshot } from '../model/snapshot.ts';
import type { Observation } from '../model/view.ts';
import { advanceHistory } from './history/history.ts';
import { endsWithin, Slot } from './slot.ts';
import { readerOf } from './witness-reader.ts';

type Listener = (name: CollectorName, reading: Reading<unknown>) => void;

export interface Pace {
  readonly staleAfterMs: number;
  /** How long a background reader may rest on a quiet node. */
  readonly restMs: number;
}

export interface Sample {
  readonly observation: Observation;
  /** Whether every reader answered within the caller's wait. */
  readonly isWhole: boolean;
}

/** One reading of all the cheap readers, which every request that comes meanwhile shares. */
interface Round {
  readonly late: Set<Slot>;
  readonly waiting: WaitingRoom;
}

/** A little longer than the usual scrape interval, so that those scrapes are the only reads of a quiet node. */
const QUIET_SAMPLE_MS = 16 * SECOND;
/** A wait that ends this much too late shows that the exporter itself did not run. */
const STALL_MS = 250;
/** One report waits this often, and no longer each time, for verdicts that need a later sample. */
const ONE_REPORT = { waits: 3, longestMs: 30 * SECOND };
const TOO_OLD: Gap = { state: 'pending', why: 'its last reading is too old' };
const STALLED: Gap = { state: 'pending', why: 'the exporter itself was held up' };

/** Decides when each reader is read, and keeps the history that their readings add up to. */
export class Scheduler {
  /** While the node is not quiet, no reader rests. */
  isQuiet = false;
  readonly #slots: Slot[] = [];
  readonly #scraped: Slot[];
  readonly #resting: Slot[];
  readonly #listeners: Listener[];
  readonly #tickMs: number;
  readonly #quietSampleMs: number;
  readonly #timers = new Map<Slot | 'tick', NodeJS.Timeout>();
  #history: History = {};
  #round?: Round;
  #sampledAt = -Infinity;
  #stopped = false;

  constructor(
    private readonly readers: Readers,
    private readonly pace: Pace,
    onReading: Listener,
  ) {
    this.#listeners = [onReading];
    for (const name of Object.keys(readers) as CollectorName[]) {
      const opened = readers[name];
      if ('state' in opened) continue;
      const reader = 'sample' in opened ? readerOf<unknown>(opened) : opened;
      this.#slots.push(new Slot(name, reader, (slot) => this.#record(slot)));
    }
    this.#scraped = this.#slots.filter(({ reader }) => reader.periodMs === undefined);
    this.#resting = this.#slots.filter(({ reader }) => reader.periodMs !== undefined && reader.rests);
    this.#tickMs = Math.max(SECOND, Math.min(PERIOD_MS.shortest, pace.staleAfterMs / 4));
    this.#quietSampleMs = Math.min(QUIET_SAMPLE_MS, pace.staleAfterMs / 6);
  }

  subscribe(listener: Listener): void {
    this.#listeners.push(listener);
  }

  /** Reads every reader once, in order, moving on from one that takes longer than `patienceMs`. */
  async readInOrder(patienceMs = 10 * MINUTE, only?: readonly CollectorName[]): Promise<void> {
    for (const slot of this.#slots)
      if (only?.includes(slot.name) ?? true) await endsWithin(this.#read(slot), patienceMs);
  }

  /** For one report: samples again for the witnesses whose verdicts wait for that, all in one wait. */
  async settle(): Promise<void> {
    for (let waits = 0; waits < ONE_REPORT.waits; waits++) {
      const waiting = this.#slots
        .map((slot) => ({ slot, ms: slot.reader.decidesInMs?.() ?? Infinity }))
        .filter(({ ms }) => ms <= ONE_REPORT.longestMs);
      if (waiting.length === 0) return;
      // Timers may fire a moment early.
      await new Promise((waited) => setTimeout(waited, Math.max(...waiting.map(({ ms }) => ms)) + 10));
      await this.readInOrder(
        undefined,
        [...this.#scraped, ...waiting.map(({ slot }) => slot)].map(({ name }) => name),
      );
    }
  }

  /** Keeps background readers on their periods, and the others sampled whether or not anyone scrapes. */
  start(): void {
    if (this.#stopped) return;
    const repeat = async (slot: Slot): Promise<void> => {
      await slot.inFlight;
      if (this.#stopped) return;
      const read = (): void => void this.#read(slot).then(() => repeat(slot));
      this.#timers.set(slot, setTimeout(read, slot.periodMs));
    };
    for (const slot of this.#slots) if (slot.periodMs !== undefined && !slot.reader.rests) void repeat(slot);
    // Waking the process costs more than a look does, so one timer serves them all.
    const tick = (): void => this.#tick();
    this.#timers.set('tick', setInterval(tick, this.#tickMs));
  }

  /** Ends the rest of the background readers, for a person who wants to know now. */
  async wake(waitMs: number): Promise<void> {
    const due = this.#resting.filter((slot) => this.#isPast(slot.endedAt, slot.periodMs));
    if (due.length > 0) await endsWithin(Promise.all(due.map((slot) => this.#read(slot))), waitMs);
  }

  /**
   * Reads the cheap readers afresh, or shares the round under way, and waits no longer than `waitMs`. It gives nothing
   * to a caller that gives up, and holds nothing for it.
   */
  async sample(waitMs: number, onGivingUp?: (cancel: () => void) => void): Promise<Sample | undefined> {
    const { late, waiting } = this.#round ?? this.#startRound();
    const dueAt = performance.now() + waitMs;
    if ((await waiting.wait(waitMs, onGivingUp)) === 'gave up') return undefined;
    const observation = this.observe();
    const timeout: Gap = { state: 'timeout', why: `no answer within the scrape's ${formatDuration(waitMs)}` };
    const gap = observation.now - dueAt > STALL_MS ? STALLED : timeout;
    const snapshot = { ...observation.snapshot, ...Object.fromEntries([...late].map(({ name }) => [name, gap])) };
    return { observation: { ...observation, snapshot }, isWhole: late.size === 0 };
  }

  /** With `keepOld`, a reading stands however old it is. */
  observe(keepOld = false): Observation {
    const now = performance.now();
    const readings: Record<string, unknown> = { ...this.readers };
    const durationsMs: Partial<Record<CollectorName, number>> = {};
    for (const slot of this.#slots) {
      readings[slot.name] = !keepOld && this.#hasExpired(slot, now) ? TOO_OLD : slot.reading;
      if (slot.durationMs !== undefined) durationsMs[slot.name] = slot.durationMs;
    }
    return { snapshot: readings as Snapshot, history: this.#history, durationsMs, now };
  }

  stop(): void {
    this.#stopped = true;
    for (const timer of this.#timers.values()) clearTimeout(timer);
    for (const slot of this.#slots) slot.close();
  }

  #hasExpired({ reading, endedAt, reader, periodMs }: Slot, now: number): boolean {
    const longestPauseMs =
      periodMs === undefined
        ? Math.max(this.#quietSampleMs, PERIOD_MS.shortest)
        : Math.max(periodMs, reader.rests ? this.pace.restMs : 0);
    return reading.state === 'ok' && now > endedAt + 2 * longestPauseMs + reader.deadlineMs;
  }

  /** As near as ticks can come to it. */
  #isPast(since: number, ms = 0): boolean {
    return performance.now() - since > ms - this.#tickMs / 2;
  }

  #tick(): void {
    const context = this.observe();
    if (!this.#round && this.#isPast(this.#sampledAt, this.#tickMs)) {
      const start = (): unknown => this.#round ?? this.#startRound();
      if (!this.isQuiet || context.now - this.#sampledAt > this.#quietSampleMs) start();
      else for (const slot of this.#scraped) this.#onNews(slot, context, start);
    }
    for (const slot of this.#resting) {
      if (!this.#isPast(slot.endedAt, slot.periodMs)) continue;
      if (!this.isQuiet || this.#isPast(slot.endedAt, this.pace.restMs)) void this.#read(slot);
      else this.#onNews(slot, context, () => this.#read(slot));
    }
  }

  #onNews(slot: Slot, context: Observation, act: () => unknown): void {
    if (slot.reader.hasNews) void slot.hasNews(context).then((hasNews) => hasNews && act());
  }

  #startRound(): Round {
    const round = (this.#round = { late: new Set(this.#scraped), waiting: new WaitingRoom() });
    this.#sampledAt = performance.now();
    // Requests leave when this turn ends, so from the next one the kernel is read while kube-proxy works.
    const requestsSent = nextTurn();
    const reads = this.#scraped.map(async (slot) => {
      if (!slot.reader.startsFirst) await requestsSent;
      await this.#read(slot);
      round.late.delete(slot);
    });
    void Promise.all(reads).then(() => {
      this.#round = undefined;
      round.waiting.release();
    });
    return round;
  }

  #read(slot: Slot): Promise<void> {
    const { snapshot, history } = this.observe();
    return slot.read({ snapshot, history });
  }

  #record({ name, reading }: Slot): void {
    const { snapshot, now } = this.observe();
    this.#history = advanceHistory(this.#history, snapshot, now, this.pace.staleAfterMs);
    for (const listener of this.#listeners) listener(name, reading);
  }
}
