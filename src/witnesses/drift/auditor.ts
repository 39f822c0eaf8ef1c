import { listSome } from '../../lib/text.ts';
import { Credit, URGENCY } from '../../model/cpu-budget.ts';
import { ApiConfirmation, sampleOf, STALE_VIEW } from '../api-confirmation.ts';
import type { Desired } from '../../proxy/desired.ts';
import { describe, type Difference, frontendInWords, kindOf } from './differences.ts';
import { type Comparison, MOST_NAMED, type UnknownReason } from '../../model/audit-facts.ts';
import { reconnectedBy, type Watch } from './progress.ts';
import { summarise } from './summary.ts';
import { OUTAGE_GRACES } from '../timing.ts';
import type { Calls } from './traffic.ts';
import type { Steps } from '../../lib/steps.ts';
import { Scanner } from './scanner.ts';
import type { PendingDrift } from './pending-drift.ts';
import type { Confirmation } from '../../model/cluster-cache.ts';

export interface Timing {
  readonly intervalMs: number;
  /** The configured grace, which slow syncs stretch. */
  readonly graceMs: number;
  readonly memoryBudgetBytes: number;
}

const OVERFLOWED: UnknownReason = {
  reason: 'unchecked',
  summary: "More differs than the audit's memory budget has room to follow, and none of it is confirmed yet.",
  remedy:
    "If this lasts, raise --audit.memory-budget (audit.memoryBudget in the chart), and the pod's memory limit by as much.",
};

export interface Audit {
  readonly comparison: Comparison;
  readonly unknownReason?: UnknownReason;
}

/** A leftover may belong to a Service that the watch missed. This is how new the view must be to rule that out. */
export function viewNeededAsOf(candidates: readonly PendingDrift[]): number | undefined {
  const leftovers = candidates.filter(({ expected }) => !expected);
  const seenAt = leftovers.map((each) => (each.confirmed ? each.unchangedSince : each.oldest));
  return seenAt.length > 0 ? seenAt.reduce((a, b) => Math.max(a, b)) : undefined;
}

export function withoutUnprovenLeftovers(candidates: readonly PendingDrift[], knownAsOf: number): PendingDrift[] {
  return candidates.filter((each) => each.confirmed || each.expected || each.oldest <= knownAsOf);
}

/** Judges one run of kube-proxy on one node: when to read the kernel, and when a difference has become drift. */
export class Auditor {
  readonly scanner: Scanner;
  /** The configured grace, as slow syncs have stretched it. */
  graceMs: number;
  private readonly api = new ApiConfirmation();
  private viewIsStale = false;
  private readonly credit = new Credit();

  constructor(
    desired: Desired,
    private readonly watches: readonly Watch[],
    private readonly timing: Timing,
  ) {
    this.scanner = new Scanner(desired, timing.intervalMs, timing.memoryBudgetBytes);
    this.graceMs = timing.graceMs;
  }

  /** When the next difference will have had its grace. */
  get nextDecisionAt(): number {
    const waiting = [...this.scanner.pending.byFrontend.values()].filter(({ confirmed }) => !confirmed);
    const dueTimes = waiting.map((entry) => {
      const [graceMs, from] = this.allowance(entry);
      return Math.max(entry.oldest, from) + graceMs;
    });
    return dueTimes.reduce((first, at) => (at > this.scanner.cooldown.from ? Math.min(first, at) : first), Infinity);
  }

  /** Slow syncs and outages explain a kernel that lags behind a change, but not one that was right and no longer is. */
  private allowance(entry: PendingDrift): [graceMs: number, from: number] {
    const { isDead } = entry;
    if (!this.wasRight(entry)) {
      const isStretched = this.graceMs > this.timing.graceMs;
      return [this.graceMs * (isDead && !isStretched ? OUTAGE_GRACES : 1), reconnectedBy(this.watches)];
    }
    // No sync takes every backend from a Service that has not changed, and its clients are failing meanwhile.
    return [this.timing.graceMs / (isDead ? 2 : 1), -Infinity];
  }

  /** What still stands of confirmed drift. It is not taken back because syncs have become slow. */
  private standing(entry: PendingDrift): readonly Difference[] {
    return entry.confirmed ? entry.overdue(Math.min(this.timing.graceMs, this.allowance(entry)[0])) : [];
  }

  /** Its Service matched and has not changed since, so it is the rules that were edited. */
  private wasRight({ service, expected }: PendingDrift): boolean {
    return expected !== undefined && service !== undefined && !this.scanner.unsettled.has(service);
  }

  /**
   * A kube-proxy that is newer than any known may keep a Service where the audit does not look. So what is absent counts
   * only if it was there before, and otherwise only rules count that lead where they should not.
   */
  private mayBeLayout(entry: PendingDrift): boolean {
    const { desired, understood } = this.scanner;
    if (!desired.profile.features.newerThanKnown || entry.confirmed) return false;
    if (entry.service === undefined) return true;
    if (entry.expected === undefined) return false;
    const isStale = entry.overdue(0).some((difference) => kindOf(difference) === 'stale_backend');
    return !understood.has(entry.service) || !(isStale || this.wasRight(entry));
  }

  private isOverdue(entry: PendingDrift): boolean {
    return entry.overdue(...this.allowance(entry)).length > 0 && !this.mayBeLayout(entry);
  }

  noteCalls(calls: Calls, now: number): void {
    const { traffic, unsettled } = this.scanner;
    traffic.note(calls, (service) => (unsettled.get(service) ?? -Infinity) + this.graceMs / 4, now);
  }

  /** Connections that go astray earn one read to see their Service differ, and one when its grace ends. */
  private trafficCallsForRead(now: number): boolean {
    const { cooldown, pending, traffic } = this.scanner;
    if (traffic.isMisledSince(cooldown.from)) return true;
    return [...pending.byFrontend.values()].some((entry) => {
      const misledSince = traffic.misledSince(entry.service);
      if (misledSince === undefined || entry.confirmed) return false;
      const dueAt = entry.oldest + this.allowance(entry)[0];
      return dueAt > entry.sample.at && dueAt <= now && dueAt - misledSince <= 2 * this.graceMs;
    });
  }

  /** Whether to read the kernel now. The caller must then do so. */
  grantsRead(now: number): boolean {
    const { cooldown, pending, resized, hasChanged } = this.scanner;
    // Not twice running, or a table that keeps swinging would be read without a pause.
    if ((resized && !cooldown.afterResize) || this.trafficCallsForRead(now)) return true;
    const urgent =
      resized ||
      [...pending.byFrontend.values()].some(
        (each) => each.confirmed || (now - each.oldest >= this.allowance(each)[0] && !this.mayBeLayout(each)),
      );
    return this.credit.grantsRead(now >= cooldown.from + cooldown.ms / (urgent ? URGENCY : 1), hasChanged);
  }

  *audit(): Steps<Audit> {
    const comparison = yield* summarise(this.scanner, (entry) => this.standing(entry));
    return { comparison: { ...comparison, graceMs: this.graceMs }, unknownReason: yield* this.unknownReason() };
  }

  /** What is drift, or will be once the API server has confirmed it. */
  *candidates(): Steps<PendingDrift[]> {
    const candidates: PendingDrift[] = [];
    for (const entry of this.scanner.pending.byFrontend.values()) {
      entry.confirmed = this.standing(entry).length > 0;
      if (entry.confirmed || this.isOverdue(entry)) candidates.push(entry);
      yield;
    }
    return candidates;
  }

  /** Returns the Services to ask the API server about, or undefined if the candidates need no confirmation. */
  question(candidates: PendingDrift[], now: number): string[] | undefined {
    const trusted = candidates.some(({ confirmed }) => confirmed) && this.api.holds(this.timing.graceMs, now);
    this.viewIsStale = false;
    if (trusted || candidates.length === 0) {
      for (const entry of candidates) entry.confirmed = true;
      return undefined;
    }

    // In turns, so that Services on which the watch is behind cannot hide one that has really drifted.
    candidates.sort((a, b) => Number(a.askedAt > b.askedAt) - Number(a.askedAt < b.askedAt));
    return sampleOf(candidates.flatMap(({ service }) => service ?? []));
  }

  *takeAnswer(
    candidates: readonly PendingDrift[],
    asked: readonly string[],
    { agreed, current }: Confirmation,
    now: number,
  ): Steps {
    this.api.note({ agreed, current }, now);
    this.viewIsStale = !current;
    for (const entry of candidates) {
      const { service = '' } = entry;
      if (asked.includes(service)) entry.askedAt = now;
      // Confirming may have brought news.
      if (current || agreed.includes(service)) entry.confirmed ||= this.isOverdue(entry);
      else if (asked.includes(service)) entry.confirmed = false;
      yield;
    }
  }

  private *unknownReason(): Steps<UnknownReason | undefined> {
    const { pending, unrecognised, firstPassEndedAt = Infinity } = this.scanner;
    if (this.viewIsStale) return STALE_VIEW;
    if (this.scanner.resized) {
      return {
        reason: 'unchecked',
        summary: 'The number of rules has changed unexpectedly since they were last read.',
      };
    }
    if (unrecognised.size > 0) {
      const some = [...unrecognised].slice(0, MOST_NAMED);
      return {
        reason: 'unrecognised_rule',
        summary: `The rules of ${listSome([...unrecognised.keys()])} hold something that the audit cannot interpret.`,
        details: some.flatMap(([name, { where }]) => (where ? `${name}: ${where}` : [])),
        confidential: some.map(([name, { why }]) => `${name}: ${why}`),
        remedy: 'If kube-proxy wrote that rule, upgrade the exporter. If not, find what did, and restart kube-proxy.',
      };
    }
    // What differed at the first sample may have done so for days, and what waits out a reconnection may be drift.
    const isOpen = (entry: PendingDrift): boolean =>
      entry.oldest <= firstPassEndedAt || this.wasRight(entry) || entry.overdue(this.graceMs).length > 0;
    const [names, details] = [new Set<string>(), [] as string[]];
    let mayBeLayout = false;
    for (const [key, entry] of pending.byFrontend) {
      if (!entry.confirmed && isOpen(entry)) {
        mayBeLayout ||= entry.overdue(this.graceMs).length > 0 && this.mayBeLayout(entry);
        names.add(entry.service ?? frontendInWords(key));
        if (details.length < MOST_NAMED) details.push(describe(key, entry.expected, entry.sample.found));
      }
      yield;
    }
    if (names.size === 0) return this.scanner.overflowed ? OVERFLOWED : undefined;
    const differs = `The kernel differs from the API server for ${listSome([...names])}`;
    return mayBeLayout
      ? { reason: 'unrecognised_rule', summary: `${differs}.`, details }
      : { reason: 'settling', summary: `${differs}, and the difference is being confirmed.`, details };
  }
}
