import type { Family } from '../lib/ip.ts';
import type { ServiceRecord } from '../model/kubernetes-records.ts';
import { cooldownAfter, roundBudgetMs, SMALL_CLUSTER_BYTES, URGENCY } from '../model/cpu-budget.ts';
import { hasJumped, Pass } from './pass.ts';
import type { Desired, Expectation } from '../proxy/desired.ts';
import { unrecognisedIn } from './differences.ts';
import type { FrontendKey, Listing, Programmed } from '../model/frontend.ts';
import type { Progress } from './progress.ts';
import { PendingDrifts } from './pending-drift.ts';

/** What holds throughout one reading of the kernel. */
export interface Round {
  readonly listing: Omit<Listing, 'resolve'>;
  readonly progress: Readonly<Record<Family, Progress>>;
  readonly graceMs: number;
}

/** Which Services one round reads. */
export interface Plan {
  readonly small: boolean;
  /** Every Service is read, whatever that costs. */
  readonly whole: boolean;
  readonly roundMs: number;
  /** Those to read ahead of the pass, last first. Absent once the round has gone on to the pass. */
  urgent?: string[];
}

export interface ServiceReading {
  readonly service: string;
  /** As it was when the reading began. */
  readonly expected: ReadonlyMap<FrontendKey, Expectation>;
  readonly read: ReadonlyMap<FrontendKey, Programmed>;
}

/** Decides what to read of the kernel within the CPU budget, and keeps what differs from the desired state. */
export class Scanner {
  readonly pending: PendingDrifts;
  /** Why, by Service; for a leftover, by frontend. */
  readonly unrecognised = new Map<string, string>();
  firstPassEndedAt?: number;
  lastPassEndedAt?: number;
  /** No Service's last reading is older than this. */
  readSince?: number;
  /** When the last round ended, and how long its cost calls for waiting. */
  cooldown = { from: -Infinity, ms: 0, afterResize: false };
  /** Services that changed or differ, the longest waiting first. */
  readonly priorityQueue = new Set<string>();
  /** Services that the kernel may not have caught up with, and when each last changed. */
  readonly unsettled: Map<string, number>;
  private pass?: Pass;
  /** Of rules that can only be read whole: at the last reading, and now. */
  private size: { read?: number; latest?: number } = {};

  constructor(
    readonly desired: Desired,
    private readonly intervalMs: number,
  ) {
    this.pending = new PendingDrifts(desired.profile.mode);
    this.unsettled = new Map([...desired.cache.services.keys()].map((service) => [service, -Infinity]));
  }

  onChange(service: string, before: ServiceRecord | undefined, now: number): void {
    const { desired, pending } = this;
    const affected = desired.update(service, before).filter((key) => pending.byFrontend.has(key));
    if (desired.cache.services.has(service)) {
      this.priorityQueue.add(service);
      this.unsettled.set(service, now);
    } else {
      for (const names of [this.priorityQueue, this.unsettled, this.unrecognised]) names.delete(service);
    }
    if (affected.length === 0) return;
    const expectations = desired.expectations(service);
    for (const key of affected) {
      // It is now another Service's, or a NodePort that cannot be judged.
      if (desired.wants(key) && !expectations.has(key)) pending.byFrontend.delete(key);
      const entry = pending.byFrontend.get(key);
      if (!entry) continue;
      entry.service = service;
      entry.expect(expectations.get(key), now);
    }
  }

  noteSize(size: number | undefined): void {
    this.size.latest = size;
  }

  /** The last reading no longer says anything about the kernel. */
  get resized(): boolean {
    return hasJumped(this.size.read, this.size.latest);
  }

  plan({ listing }: Round): Plan {
    const small = this.desired.cache.bytes < SMALL_CLUSTER_BYTES;
    const whole = small || listing.whole || this.firstPassEndedAt === undefined;
    if (small || listing.whole) this.pass = undefined;
    const roundMs = this.intervalMs + cooldownAfter(listing.cpuMs, this.intervalMs);
    // A copy, since changes keep arriving.
    return { small, whole, roundMs, urgent: whole ? undefined : [...this.priorityQueue].reverse() };
  }

  /** The Service to read next, or undefined once the round is over. The one before it must have been compared. */
  next({ listing }: Round, plan: Plan, spentMs: number, now: number): string | undefined {
    const budgetMs = roundBudgetMs(this.intervalMs);
    const urgent = spentMs > URGENCY * budgetMs ? undefined : plan.urgent?.pop();
    if (urgent !== undefined) return urgent;
    plan.urgent = undefined;
    this.pass ??= new Pass([...this.desired.cache.services.keys()], this.lastPassEndedAt ?? listing.at, listing.at);
    return plan.whole || spentMs <= budgetMs || this.pass.isBehind(plan.roundMs, now) ? this.pass.next : undefined;
  }

  endRound({ listing }: Round, { small }: Plan, spentMs: number, now: number): void {
    const { pass } = this;
    if (pass && pass.next === undefined) {
      this.pass = undefined;
      this.lastPassEndedAt = now;
      this.readSince = pass.startedAt;
      this.firstPassEndedAt ??= now;
    }
    const unsplitMs = listing.cpuMs + (listing.whole ? spentMs : 0);
    this.cooldown = { from: now, ms: small ? 0 : cooldownAfter(unsplitMs, this.intervalMs), afterResize: this.resized };
    this.size.read = listing.whole ? this.size.latest : undefined;
  }

  /** Puts first the Services that differ or lack a dispatch rule, and returns the frontends that may be leftovers. */
  compareDispatch({ listing }: Round): Set<FrontendKey> {
    const { desired, pending, priorityQueue, unrecognised } = this;
    const unwanted = new Set<FrontendKey>();
    for (const key of listing.frontends.keys()) if (!desired.wants(key)) unwanted.add(key);
    for (const key of desired.frontends()) {
      if (!listing.frontends.has(key)) for (const owner of desired.ownersOf(key)) priorityQueue.add(owner);
    }
    for (const key of pending.byFrontend.keys()) {
      if (!desired.wants(key)) unwanted.add(key);
      for (const owner of desired.ownersOf(key)) priorityQueue.add(owner);
    }
    for (const name of unrecognised.keys()) if (!desired.cache.services.has(name)) unrecognised.delete(name);
    return unwanted;
  }

  compareLeftover(key: FrontendKey, found: Programmed, round: Round, now: number): void {
    if (this.desired.wants(key)) return;
    const why = unrecognisedIn(found);
    if (why === undefined) this.observe(key, this.desired.formerOwnerOf(key), undefined, found, round, now);
    else this.giveUpOn(key, key, why);
  }

  /** Returns the frontends to read, with what is expected of each. */
  startService(service: string): Map<FrontendKey, Expectation> {
    this.priorityQueue.delete(service);
    return this.desired.expectations(service);
  }

  compareService({ service, expected, read }: ServiceReading, round: Round, plan: Plan, now: number): void {
    const { listing } = round;
    const changed = this.priorityQueue.has(service) || !this.desired.cache.services.has(service);
    const expectations = changed ? this.desired.expectations(service) : expected;
    if (!plan.urgent) this.pass?.advance();

    this.unrecognised.delete(service);
    for (const [key, found] of read) {
      const why = unrecognisedIn(found);
      if (why !== undefined) this.giveUpOn(service, key, why);
      else if (expectations.has(key)) this.observe(key, service, expectations.get(key), found, round, now);
    }
    // A match soon after a change proves little: kube-proxy may have yet to apply a state that came and went.
    const quiet = listing.at - (this.unsettled.get(service) ?? Infinity) >= round.graceMs;
    if (quiet && ![...read.keys()].some((key) => this.pending.byFrontend.has(key))) this.unsettled.delete(service);
  }

  private observe(
    key: FrontendKey,
    service: string | undefined,
    expected: Expectation | undefined,
    found: Programmed,
    round: Round,
    now: number,
  ): void {
    const progress = round.progress[key.includes('[') ? 'IPv6' : 'IPv4'];
    this.pending.observe(key, service, expected, { at: round.listing.at, found, progress }, round.graceMs, now);
  }

  private giveUpOn(name: string, key: FrontendKey, why: string): void {
    this.unrecognised.set(name, why);
    this.pending.byFrontend.delete(key);
  }
}
