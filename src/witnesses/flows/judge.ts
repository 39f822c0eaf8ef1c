// Takes the rounds of unanswered and answered connections, and says which paths are silent.
import { MINUTE } from '../../lib/duration.ts';
import type { FrontendKey } from '../../model/frontend.ts';
import type { ServiceFlowFacts } from '../../model/service-flow-facts.ts';
import { INCOMPLETE, type Timing } from '../timing.ts';
import type { SeenFlows } from './seen-flows.ts';
import { type Connections, PathWatch, type ProgrammedService, type Suspect } from './silent-paths.ts';

/** A dead node's endpoints can take a minute to go, which is the default grace, and kube-proxy must then follow. */
const HOLD_GRACES = 2;
/** As far back as closed connections stay in the table. */
const ONE_SHOT_RECENT_MS = 2 * MINUTE;

export interface FlowRound {
  /** Those to other nodes. */
  readonly unanswered: readonly Connections[];
  readonly complete: boolean;
  /** Read only while connections to several frontends are unanswered: those that `seen` did not hold before. */
  readonly answers?: {
    readonly answered: readonly Connections[];
    readonly seen: SeenFlows;
    readonly complete: boolean;
  };
}

/** What the rules say of the suspects. */
export interface RulesSample {
  readonly programmed: ReadonlyMap<FrontendKey, ProgrammedService>;
  readonly policyEngine?: string;
}

export class FlowJudge {
  /** The answered flows of the last round, if it read them. */
  seen?: SeenFlows;
  readonly #holdMs: number;
  #watching?: { paths: PathWatch; since: number; missedAt: number };
  #facts: ServiceFlowFacts = { unanswered: 0, silent: [] };
  #suspects: Suspect[] = [];
  #isAsking = false;

  constructor(private readonly timing: Pick<Timing, 'graceMs' | 'oneShot'>) {
    this.#holdMs = HOLD_GRACES * timing.graceMs;
  }

  /** Whether the next sample is to read the rules of the suspects. */
  takeQuestion(): boolean {
    const isAsking = this.#isAsking;
    this.#isAsking = false;
    return isAsking;
  }

  /** The suspects that this NetworkPolicy engine cannot account for. */
  beyond(policyEngine: string | undefined, now: number): readonly Suspect[] {
    return (policyEngine && this.#watching?.paths.beyondPolicy(this.#suspects, now)) || this.#suspects;
  }

  advance(sample: FlowRound | RulesSample, now: number): ServiceFlowFacts | undefined {
    if ('programmed' in sample) {
      const { programmed, policyEngine } = sample;
      const silent = this.#watching?.paths.confirm(this.beyond(policyEngine, now), programmed, now) ?? [];
      return { ...this.#facts, silent, policyEngine };
    }
    const { unanswered, complete, answers } = sample;
    const count = unanswered.reduce((sum, each) => sum + each.count, 0);
    this.#facts = { unanswered: count, silent: [], unknownReason: complete ? undefined : INCOMPLETE };
    [this.seen, this.#suspects] = [answers?.seen, []];
    if (!answers) {
      this.#watching = undefined;
      return this.#facts;
    }
    const recentMs = this.timing.oneShot ? ONE_SHOT_RECENT_MS : this.#holdMs;
    const watching = (this.#watching ??= {
      paths: new PathWatch(this.#holdMs, recentMs),
      since: now,
      missedAt: -Infinity,
    });
    if (!answers.complete) watching.missedAt = now;
    this.#suspects = watching.paths.round(unanswered, answers.answered, now);
    if (this.#suspects.length === 0) return this.#facts;
    if (now - watching.missedAt < this.#holdMs) return { ...this.#facts, unknownReason: INCOMPLETE };
    this.#isAsking = true;
    return undefined;
  }

  decidesInMs(now: number): number | undefined {
    const { paths, since = now } = this.#watching ?? {};
    const leftMs = since + this.#holdMs - now;
    return paths?.isTiming && leftMs > 0 ? leftMs : undefined;
  }
}
