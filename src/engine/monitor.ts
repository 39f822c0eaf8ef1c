import type { Logger } from 'pino';
import type { EventList } from '../model/event.ts';
import type { Assessment } from '../model/metric.ts';
import type { Observation } from '../model/view.ts';
import { assess, type Judging } from './assess.ts';
import { EventLog } from './event-log.ts';
import type { Scheduler } from './scheduler.ts';
import { Timeline } from './timeline.ts';

/** Readings come in bunches, and one evaluation serves a whole bunch. */
const GATHER_MS = 100;

/** Evaluates the checks whenever a reading arrives, so that a fault between two scrapes leaves a trace. */
export class Monitor {
  readonly #timeline: Timeline;
  readonly #log: EventLog;
  readonly #listeners: ((assessment: Assessment) => void)[] = [];
  #timer?: NodeJS.Timeout;
  #running = false;

  constructor(
    private readonly scheduler: Scheduler,
    private readonly judging: Judging,
    log: Logger,
  ) {
    this.#log = new EventLog(log);
    const ids = judging.checks.map(({ id }) => id);
    this.#timeline = new Timeline(ids, (event) => this.#log.add(event, performance.now()));
  }

  /** To be called once every collector has had its first turn. */
  start(): void {
    this.#running = true;
    this.scheduler.subscribe(() => {
      this.#timer ??= setTimeout(() => this.#record(this.scheduler.observe()), GATHER_MS);
    });
    this.#record(this.scheduler.observe());
  }

  stop(): void {
    this.#running = false;
    clearTimeout(this.#timer);
  }

  subscribe(listener: (assessment: Assessment) => void): void {
    this.#listeners.push(listener);
  }

  /** Reads the cheap collectors afresh, waiting for them no longer than `waitMs`. It gives nothing once cancelled. */
  async sample(waitMs: number, onGivingUp?: (cancel: () => void) => void): Promise<Assessment | undefined> {
    const sample = await this.scheduler.sample(waitMs, onGivingUp);
    if (!sample) return undefined;
    const { observation, isWhole } = sample;
    // What an impatient client did not wait for is no event of the node's.
    return isWhole ? this.#record(observation) : assess(observation, this.judging, { timeline: this.#timeline });
  }

  events(): EventList {
    const { node, time } = this.#record(this.scheduler.observe()).report;
    return this.#timeline.list(node, time);
  }

  #record(observation: Observation): Assessment {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const assessment = assess(observation, this.judging, { timeline: this.#timeline, advance: this.#running });
    if (!this.#running) return assessment;
    this.scheduler.isQuiet = assessment.report.status === 'ok';
    this.#log.flush(performance.now());
    for (const listener of this.#listeners) listener(assessment);
    return assessment;
  }
}
