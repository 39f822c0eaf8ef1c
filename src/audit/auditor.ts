import { listSome } from '../lib/text.ts';
import { URGENCY } from './budget.ts';
import { type Confirmation, CONFIRMATION_LASTS_GRACES, sampleOf, STALE_VIEW } from './confirmation.ts';
import type { Desired } from './desired.ts';
import { describe, type Difference, frontendInWords } from './differences.ts';
import { type Comparison, type Doubt, MOST_NAMED } from './facts.ts';
import { reconnectedBy, type Watch } from './progress.ts';
import { summarise } from './summary.ts';
import type { Steps } from './steps.ts';
import { Sweep } from './sweep.ts';
import type { Suspect } from './suspects.ts';

export interface Timing {
  readonly intervalMs: number;
  /** The configured grace, which slow syncs stretch. */
  readonly graceMs: number;
}

export interface Audit {
  readonly comparison: Comparison;
  readonly doubt?: Doubt;
}

/** Judges one run of kube-proxy on one site: when to look, and when a difference has become drift. */
export class Auditor {
  readonly sweep: Sweep;
  /** The configured grace, as slow syncs have stretched it. */
  graceMs: number;
  private confirmedAt = -Infinity;
  private viewIsStale = false;

  constructor(
    desired: Desired,
    private readonly watches: readonly Watch[],
    private readonly timing: Timing,
  ) {
    this.sweep = new Sweep(desired, timing.intervalMs);
    this.graceMs = timing.graceMs;
  }

  /** When the next difference will have had its grace. */
  get nextVerdictAt(): number {
    const waiting = this.sweep.suspects.where(({ raised }) => !raised);
    const dueTimes = waiting.map((suspect) => {
      const [graceMs, from] = this.allowance(suspect);
      return Math.max(suspect.oldest, from) + graceMs;
    });
    return dueTimes.reduce((first, at) => (at > this.sweep.rest.from ? Math.min(first, at) : first), Infinity);
  }

  /** Slow syncs and outages explain a kernel that lags behind a change, but not one that was right and no longer is. */
  private allowance(suspect: Suspect): [graceMs: number, from: number] {
    return this.wasRight(suspect) ? [this.timing.graceMs, -Infinity] : [this.graceMs, reconnectedBy(this.watches)];
  }

  /** Its Service matched and has not changed since, so it is the rules that were edited. */
  private wasRight({ service, expected }: Suspect): boolean {
    return expected !== undefined && service !== undefined && !this.sweep.unsettled.has(service);
  }

  private isOverdue(suspect: Suspect): boolean {
    return suspect.overdue(...this.allowance(suspect)).length > 0;
  }

  isDue(now: number): boolean {
    const { rest, suspects, resized } = this.sweep;
    // Not twice running, or a table that keeps swinging would be read without a pause.
    if (resized && !rest.afterResize) return true;
    const urgent =
      resized || suspects.where((each) => each.raised || now - each.oldest >= this.allowance(each)[0]).length > 0;
    return now >= rest.from + rest.ms / (urgent ? URGENCY : 1);
  }

  *audit(): Steps<Audit> {
    // Drift that stands is not taken back because syncs have become slow.
    const standing = (suspect: Suspect): Difference[] => (suspect.raised ? suspect.overdue(this.timing.graceMs) : []);
    const comparison = yield* summarise(this.sweep, standing);
    return { comparison: { ...comparison, graceMs: this.graceMs }, doubt: this.doubt() };
  }

  /** What is drift, or will be once the API server has confirmed it. */
  *candidates(): Steps<Suspect[]> {
    const candidates: Suspect[] = [];
    for (const suspect of this.sweep.suspects.byFrontend.values()) {
      suspect.raised &&= suspect.overdue(this.timing.graceMs).length > 0;
      if (suspect.raised || this.isOverdue(suspect)) candidates.push(suspect);
      yield;
    }
    return candidates;
  }

  /** Returns the Services to ask the API server about, or undefined if the candidates need no confirmation. */
  question(candidates: Suspect[], now: number): string[] | undefined {
    const trusted =
      !this.viewIsStale &&
      candidates.some(({ raised }) => raised) &&
      now - this.confirmedAt < CONFIRMATION_LASTS_GRACES * this.timing.graceMs;
    this.viewIsStale = false;
    if (trusted || candidates.length === 0) {
      for (const suspect of candidates) suspect.raised = true;
      return undefined;
    }

    // In turns, so that Services on which the watch is behind cannot hide one that has really drifted.
    candidates.sort((a, b) => Number(a.askedAt > b.askedAt) - Number(a.askedAt < b.askedAt));
    return sampleOf(candidates.flatMap(({ service }) => service ?? []));
  }

  takeAnswer(
    candidates: readonly Suspect[],
    asked: readonly string[],
    { agreed, current }: Confirmation,
    now: number,
  ): void {
    this.confirmedAt = now;
    this.viewIsStale = !current;
    for (const suspect of candidates) {
      const { service = '' } = suspect;
      if (asked.includes(service)) suspect.askedAt = now;
      // Confirming may have brought news.
      if (current || agreed.includes(service)) suspect.raised ||= this.isOverdue(suspect);
      else if (asked.includes(service)) suspect.raised = false;
    }
  }

  private doubt(): Doubt | undefined {
    const { suspects, unrecognised, firstPassEndedAt = Infinity } = this.sweep;
    if (this.viewIsStale) return STALE_VIEW;
    if (this.sweep.resized) {
      return { reason: 'unchecked', summary: 'The number of rules has changed sharply since they were last read.' };
    }
    if (unrecognised.size > 0) {
      return {
        reason: 'unrecognised_rule',
        summary: `The rules of ${listSome([...unrecognised.keys()])} hold something that the audit cannot interpret.`,
        details: [...unrecognised].slice(0, 10).map(([name, why]) => `${name}: ${why}`),
        remedy: 'If kube-proxy wrote that rule, upgrade the exporter. If not, find what did, and restart kube-proxy.',
      };
    }
    // What differed at the first look may have done so for days, and what waits out a reconnection may be drift.
    const isOpen = (suspect: Suspect): boolean =>
      suspect.oldest <= firstPassEndedAt || this.wasRight(suspect) || suspect.overdue(this.graceMs).length > 0;
    const open = [...suspects.byFrontend].filter(([, suspect]) => !suspect.raised && isOpen(suspect));
    if (open.length === 0) return undefined;
    const names = listSome([...new Set(open.map(([key, { service }]) => service ?? frontendInWords(key)))]);
    return {
      reason: 'settling',
      summary: `The kernel differs from the API server for ${names}, and the difference is being confirmed.`,
      details: open.slice(0, MOST_NAMED).map(([key, { expected, look }]) => describe(key, expected, look.found)),
    };
  }
}
