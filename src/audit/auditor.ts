import { listSome } from '../lib/text.ts';
import { shareTurn } from '../sources/kernel/rules/turns.ts';
import type { ClusterView } from '../sources/kubernetes/cluster-view.ts';
import type { ReadContext } from '../sources/source.ts';
import { URGENCY } from './budget.ts';
import { CONFIRMATION_LASTS_GRACES, sampleOf, STALE_VIEW, type Witness } from './confirmation.ts';
import { Desired } from './desired.ts';
import { describe, type Difference, frontendInWords } from './differences.ts';
import { type Comparison, type Doubt, MOST_NAMED } from './facts.ts';
import type { ProgrammedReader } from './model.ts';
import { reconnectedBy } from './progress.ts';
import { summarise } from './summary.ts';
import type { Site } from './site.ts';
import { Sweep } from './sweep.ts';
import type { Suspect } from './suspects.ts';

export interface Timing {
  readonly intervalMs: number;
  /** The configured grace, which slow syncs stretch. */
  readonly graceMs: number;
}

/** A watch's bookmarks come about once a minute, which is the default grace. */
const CHECKPOINT_PATIENCE_GRACES = 1.5;

/** Judges one run of kube-proxy on one site: when to look, and when a difference has become drift. */
export class Auditor {
  readonly desired: Desired;
  private readonly sweep: Sweep;
  private readonly unindexed: Set<string>;
  private graceMs: number;
  private confirmedAt = -Infinity;
  private viewIsStale = false;

  constructor(
    private readonly view: Witness & Pick<ClusterView, 'store' | 'reflectors'>,
    site: Site,
    reader: ProgrammedReader,
    private readonly timing: Timing,
  ) {
    this.desired = new Desired(view.store, site);
    this.sweep = new Sweep(this.desired, reader, timing.intervalMs);
    this.unindexed = new Set(view.store.services.keys());
    this.graceMs = timing.graceMs;
    view.store.listeners.add(this.sweep.onChange);
  }

  close(): void {
    this.view.store.listeners.delete(this.sweep.onChange);
  }

  /** Every Service's frontends are known. */
  get indexed(): boolean {
    return this.unindexed.size === 0;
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
    return this.wasRight(suspect)
      ? [this.timing.graceMs, -Infinity]
      : [this.graceMs, reconnectedBy(this.view.reflectors)];
  }

  /** Its Service matched and has not changed since, so it is the rules that were edited. */
  private wasRight({ service, expected }: Suspect): boolean {
    return expected !== undefined && service !== undefined && !this.sweep.unsettled.has(service);
  }

  private isOverdue(suspect: Suspect): boolean {
    return suspect.overdue(...this.allowance(suspect)).length > 0;
  }

  private isDue(): boolean {
    const { rest, suspects, resized } = this.sweep;
    // Not twice running, or a table that keeps swinging would be read without a pause.
    if (resized && !rest.afterResize) return true;
    const now = performance.now();
    const urgent =
      resized || suspects.where((each) => each.raised || now - each.oldest >= this.allowance(each)[0]).length > 0;
    return now >= rest.from + rest.ms / (urgent ? URGENCY : 1);
  }

  async audit(
    context: ReadContext,
    graceMs: number,
    force = false,
  ): Promise<{ comparison: Comparison; doubt?: Doubt }> {
    this.graceMs = graceMs;
    for (const service of this.unindexed) {
      this.desired.update(service, undefined);
      this.unindexed.delete(service);
      await shareTurn(context.signal);
    }
    await this.sweep.measure(context);
    if (force || this.isDue()) {
      await this.sweep.round(context, graceMs);
      await this.raise(force ? 0 : CHECKPOINT_PATIENCE_GRACES * this.timing.graceMs, context.signal);
    }
    // Drift that stands is not taken back because syncs have become slow.
    const standing = (suspect: Suspect): Difference[] => (suspect.raised ? suspect.overdue(this.timing.graceMs) : []);
    const comparison = await summarise(this.sweep, standing, context.signal);
    return { comparison: { ...comparison, graceMs }, doubt: this.doubt() };
  }

  /** What is drift, or will be once the API server has confirmed it. */
  private async candidates(signal: AbortSignal): Promise<Suspect[]> {
    const candidates: Suspect[] = [];
    for (const suspect of this.sweep.suspects.byFrontend.values()) {
      suspect.raised &&= suspect.overdue(this.timing.graceMs).length > 0;
      if (suspect.raised || this.isOverdue(suspect)) candidates.push(suspect);
      await shareTurn(signal);
    }
    return candidates;
  }

  /** A leftover may belong to a Service that the watch missed, so it waits until the view is known to be newer. */
  private async withoutUnprovenLeftovers(
    candidates: Suspect[],
    patienceMs: number,
    signal: AbortSignal,
  ): Promise<Suspect[]> {
    const seenAt = candidates
      .filter(({ expected }) => !expected)
      .map((each) => (each.raised ? each.unchangedSince : each.oldest));
    if (seenAt.length === 0) return candidates;
    const knownAsOf = await this.view.catchUp(
      seenAt.reduce((a, b) => Math.max(a, b)),
      patienceMs,
      signal,
    );
    return (await this.candidates(signal)).filter((each) => each.raised || each.expected || each.oldest <= knownAsOf);
  }

  private async raise(patienceMs: number, signal: AbortSignal): Promise<void> {
    const candidates = await this.withoutUnprovenLeftovers(await this.candidates(signal), patienceMs, signal);
    const trusted =
      !this.viewIsStale &&
      candidates.some(({ raised }) => raised) &&
      performance.now() - this.confirmedAt < CONFIRMATION_LASTS_GRACES * this.timing.graceMs;
    this.viewIsStale = false;
    if (trusted || candidates.length === 0) {
      for (const suspect of candidates) suspect.raised = true;
      return;
    }

    // In turns, so that Services on which the watch is behind cannot hide one that has really drifted.
    candidates.sort((a, b) => Number(a.askedAt > b.askedAt) - Number(a.askedAt < b.askedAt));
    const asked = sampleOf(candidates.flatMap(({ service }) => service ?? []));
    const { agreed, current } = await this.view.confirm(asked, signal);
    const now = (this.confirmedAt = performance.now());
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
