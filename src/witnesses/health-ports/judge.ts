// Chooses the health-check NodePorts to ask, and decides when a wrong answer is a fault.
import type { Confirmation } from '../../model/cluster-cache.ts';
import type { HealthPortFacts, WrongHealthPort } from '../../model/port-facts.ts';
import { ApiConfirmation } from '../api-confirmation.ts';
import { Lasting } from '../lasting.ts';
import { type HealthAnswer, type HealthPort, problemOf } from './health-ports.ts';

/** A round asks this many in turn, and at most as many again that were wrong before. */
export const PORTS_A_ROUND = 16;
/** It also asks up to this many whose right answer has changed since they were last asked. */
const MOST_CHANGED = 256;

const UNCHECKED = {
  reason: 'unchecked',
  summary: 'Some health-check NodePorts have not been asked since they changed.',
};
const SETTLING = {
  reason: 'settling',
  summary: 'A health-check NodePort gave a wrong answer, but kube-proxy may still be catching up.',
};

export interface Asked {
  readonly port: HealthPort;
  readonly target: string;
  readonly answer: HealthAnswer;
}

export type HealthSample = { readonly graceMs: number } & (
  { readonly ports: readonly HealthPort[]; readonly asked: readonly Asked[] } | { readonly answer: Confirmation }
);

const keyOf = ({ service, family }: HealthPort): string => `${service} ${family}`;
const rightAnswerOf = ({ port, ready }: HealthPort): string => `${port} ${ready && ready.length > 0}`;

export class HealthPortJudge {
  readonly api = new ApiConfirmation();
  readonly #lasting = new Lasting();
  /** What each port should have answered when it was last asked. */
  readonly #asked = new Map<string, string>();
  #wrong = new Set<string>();
  #facts: HealthPortFacts = { ports: 0, asked: 0, wrong: [] };
  #graceMs = 0;
  #next = 0;

  /** For one report, a wrong answer that has not yet lasted leaves the check undecided. */
  constructor(private readonly oneShot: boolean) {}

  /** Those that were never asked, or whose right answer has changed since. */
  #unchecked(ports: readonly HealthPort[]): HealthPort[] {
    return ports.filter((port) => this.#asked.get(keyOf(port)) !== rightAnswerOf(port));
  }

  choose(ports: readonly HealthPort[]): HealthPort[] {
    const again = ports.filter((port) => this.#wrong.has(keyOf(port))).slice(0, PORTS_A_ROUND);
    const present = new Set(ports.map(keyOf));
    for (const key of this.#asked.keys()) if (!present.has(key)) this.#asked.delete(key);
    const start = this.#next < ports.length ? this.#next : 0;
    this.#next = start + PORTS_A_ROUND;
    return [
      ...new Set([...again, ...this.#unchecked(ports).slice(0, MOST_CHANGED), ...ports.slice(start, this.#next)]),
    ];
  }

  advance(sample: HealthSample, now: number): HealthPortFacts | undefined {
    this.#graceMs = sample.graceMs;
    if ('asked' in sample) this.#note(sample.ports, sample.asked, now);
    const answer = 'answer' in sample ? sample.answer : undefined;
    const sifted = this.api.sift(this.#facts.wrong, answer, sample.graceMs, now);
    return (
      sifted && {
        ...this.#facts,
        wrong: sifted.standing,
        unknownReason: sifted.unknownReason ?? this.#facts.unknownReason,
      }
    );
  }

  #note(ports: readonly HealthPort[], asked: readonly Asked[], now: number): void {
    const lastedMs = this.#lasting.round(now);
    const wrong: WrongHealthPort[] = [];
    this.#wrong = new Set();
    for (const { port, target, answer } of asked) {
      const [key, { service, ready }] = [keyOf(port), port];
      this.#asked.set(key, rightAnswerOf(port));
      const problem = ready && problemOf(service, answer, ready.length);
      if (!problem) continue;
      this.#wrong.add(key);
      // After a change of endpoints, kube-proxy gets its time to follow again.
      if (lastedMs([key, target, ...ready].join(' ')) >= this.#graceMs)
        wrong.push({ service, target, problem, status: answer?.status, readyEndpoints: ready.length });
    }
    const isSettling = this.oneShot && wrong.length === 0 && this.#lasting.isTiming;
    const unknownReason = isSettling ? SETTLING : this.#unchecked(ports).length > 0 ? UNCHECKED : undefined;
    this.#facts = { ports: ports.length, asked: asked.length, wrong, unknownReason };
  }

  decidesInMs(): number | undefined {
    const { unknownReason } = this.#facts;
    return unknownReason && (unknownReason === SETTLING ? this.#graceMs : 0);
  }
}
