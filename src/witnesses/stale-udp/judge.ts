// When to dump the UDP flows, and when those that lead nowhere are a fault.
import { SECOND } from '../../lib/duration.ts';
import type { UdpFlowFacts, UnknownReason } from '../../model/audit-facts.ts';
import type { Confirmation, Listener } from '../../model/cluster-cache.ts';
import { cooldownAfter, Credit } from '../../model/cpu-budget.ts';
import type { Desired } from '../../proxy/desired.ts';
import { ApiConfirmation } from '../api-confirmation.ts';
import { INCOMPLETE, type Timing } from '../timing.ts';
import { type Dump, flowFacts, StaleFlows } from './stale-flows.ts';

const SETTLING: UnknownReason = {
  reason: 'settling',
  summary: 'Some UDP flows lead to no serving endpoint, but it is too early to tell whether they are in use.',
};
/** Long enough for a flow's timeout to show that it was wound up. */
const SHOWS_USE_MS = 3 * SECOND;

/** With neither a walk nor an answer, the last facts stand. */
export interface UdpSample {
  readonly graceMs: number;
  /** No time before this counts towards the grace. */
  readonly countsFrom: number;
  readonly walked?: {
    readonly dump: Dump;
    readonly complete: boolean;
    /** The Service addresses at which something on this node answers by itself. */
    readonly answeredHere: ReadonlySet<string>;
    readonly costMs: number;
  };
  readonly answer?: Confirmation;
}

export class UdpJudge {
  readonly flows: StaleFlows;
  readonly api = new ApiConfirmation();
  readonly #credit = new Credit();
  #facts?: UdpFlowFacts;
  #keptUntil = -Infinity;
  #complete = true;
  #graceEndsAt?: number;
  /** A UDP Service has changed since the last dump began. */
  #hasChanged = false;

  constructor(
    desired: Desired,
    private readonly timing: Timing,
  ) {
    this.flows = new StaleFlows(desired);
    desired.cache.listeners.add(this.#onChange);
  }

  readonly #onChange: Listener = (service, before) => {
    const records = [before, this.flows.desired.cache.services.get(service)];
    this.#hasChanged ||= records.some((record) => record?.ports.some(({ protocol }) => protocol === 'UDP'));
  };

  close(): void {
    this.flows.desired.cache.listeners.delete(this.#onChange);
  }

  /** Whether to dump the flows now. The caller must then do so. */
  grantsDump(now: number): boolean {
    const isDue = this.timing.oneShot || now >= this.#keptUntil;
    if (this.#facts && !this.#credit.grantsRead(isDue, this.#hasChanged)) return false;
    [this.#facts, this.#hasChanged] = [undefined, false];
    return true;
  }

  advance({ graceMs, countsFrom, walked, answer }: UdpSample, now: number): UdpFlowFacts | undefined {
    const { flows } = this;
    if (walked) {
      walked.dump.end(now);
      flows.forgetFlowsTo(walked.answeredHere);
      this.#complete = walked.complete;
      this.#keptUntil = now + cooldownAfter(walked.costMs, this.timing.intervalMs);
      this.#graceEndsAt ??= now + graceMs;
    } else if (!answer) return this.#facts;

    const sifted = this.api.sift(flows.overdue(graceMs, countsFrom), answer, graceMs, now);
    if (!sifted) return undefined;
    const doubt = this.#complete ? (flows.isSettling(graceMs) ? SETTLING : undefined) : INCOMPLETE;
    const unknownReason = sifted.unknownReason ?? (sifted.standing.length === 0 ? doubt : undefined);
    return (this.#facts = { ...flowFacts(sifted.standing), unknownReason });
  }

  decidesInMs(now: number): number | undefined {
    if (this.#facts?.unknownReason !== SETTLING) return undefined;
    const leftMs = (this.#graceEndsAt ?? now) - now;
    return leftMs > 0 ? leftMs : SHOWS_USE_MS;
  }
}
