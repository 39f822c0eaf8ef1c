import { shareTurn } from '../sources/kernel/rules/turns.ts';
import type { ServiceRecord } from '../sources/kubernetes/records.ts';
import type { ReadContext } from '../sources/source.ts';
import { cpuMeter, hasJumped, Pass, restAfter, roundBudgetMs, SMALL_CLUSTER_BYTES, URGENCY } from './budget.ts';
import type { Desired, Expectation } from './desired.ts';
import { unrecognisedIn } from './differences.ts';
import type { FrontendKey, Listing, Programmed, ProgrammedReader } from './model.ts';
import { progressOf } from './progress.ts';
import { Suspects } from './suspects.ts';

interface Round {
  readonly listing: Listing;
  readonly context: ReadContext;
  readonly graceMs: number;
}

/** Reads the kernel against the desired state, within the CPU budget, and keeps what differs. */
export class Sweep {
  readonly suspects: Suspects;
  /** Why, by Service; for a leftover, by frontend. */
  readonly unrecognised = new Map<string, string>();
  firstPassEndedAt?: number;
  lastPassEndedAt?: number;
  /** No Service's last reading is older than this. */
  readSince?: number;
  /** When the last round ended, and how long its cost calls for waiting. */
  rest = { from: -Infinity, ms: 0, afterResize: false };
  /** Services that changed or differ, the longest waiting first. */
  readonly pressing = new Set<string>();
  /** Services that the kernel may not have caught up with, and when each last changed. */
  readonly unsettled: Map<string, number>;
  private pass?: Pass;
  /** Of rules that can only be read whole: at the last reading, and now. */
  private size: { read?: number; latest?: number } = {};

  constructor(
    readonly desired: Desired,
    private readonly reader: ProgrammedReader,
    private readonly intervalMs: number,
  ) {
    this.suspects = new Suspects(desired.site.mode);
    this.unsettled = new Map([...desired.store.services.keys()].map((service) => [service, -Infinity]));
  }

  /** A listener for the store. */
  readonly onChange = (service: string, before: ServiceRecord | undefined): void => {
    const { desired, suspects } = this;
    const affected = desired.update(service, before).filter((key) => suspects.byFrontend.has(key));
    if (desired.store.services.has(service)) {
      this.pressing.add(service);
      this.unsettled.set(service, performance.now());
    } else {
      for (const names of [this.pressing, this.unsettled, this.unrecognised]) names.delete(service);
    }
    if (affected.length === 0) return;
    const expectations = desired.expectations(service);
    for (const key of affected) {
      // It is now another Service's, or a NodePort that cannot be judged.
      if (desired.wants(key) && !expectations.has(key)) suspects.byFrontend.delete(key);
      const suspect = suspects.byFrontend.get(key);
      if (!suspect) continue;
      suspect.service = service;
      suspect.expect(expectations.get(key));
    }
  };

  async measure(context: ReadContext): Promise<void> {
    this.size.latest = await this.reader.size(this.desired.site.families, context);
  }

  /** The last reading no longer says anything about the kernel. */
  get resized(): boolean {
    return hasJumped(this.size.read, this.size.latest);
  }

  async round(context: ReadContext, graceMs: number): Promise<void> {
    const { desired, pressing, intervalMs } = this;
    const listing = await this.reader.list(desired.site.families, context);
    const round = { listing, context, graceMs };
    const spentMs = cpuMeter();
    await this.compareDispatch(round);

    const small = desired.store.bytes < SMALL_CLUSTER_BYTES;
    const whole = small || listing.whole || this.firstPassEndedAt === undefined;
    const budgetMs = roundBudgetMs(intervalMs);
    if (small || listing.whole) this.pass = undefined;
    // A copy, since changes keep arriving.
    for (const service of whole ? [] : Array.from(pressing)) {
      if (spentMs() > URGENCY * budgetMs) break;
      await this.compareService(service, round);
    }

    const roundMs = intervalMs + restAfter(listing.cpuMs, intervalMs);
    const pass = (this.pass ??= new Pass(
      [...desired.store.services.keys()],
      this.lastPassEndedAt ?? listing.at,
      listing.at,
    ));
    for (; pass.next !== undefined; pass.advance()) {
      if (!whole && spentMs() > budgetMs && !pass.isBehind(roundMs)) break;
      await this.compareService(pass.next, round);
    }
    const now = performance.now();
    if (pass.next === undefined) {
      this.pass = undefined;
      this.lastPassEndedAt = now;
      this.readSince = pass.startedAt;
      this.firstPassEndedAt ??= now;
    }
    const unsplitMs = listing.cpuMs + (listing.whole ? spentMs() : 0);
    this.rest = { from: now, ms: small ? 0 : restAfter(unsplitMs, intervalMs), afterResize: this.resized };
    this.size.read = listing.whole ? this.size.latest : undefined;
  }

  /** Finds the leftovers, and puts first the Services that differ or lack a dispatch rule. */
  private async compareDispatch(round: Round): Promise<void> {
    const { desired, suspects, pressing, unrecognised } = this;
    const { listing, context } = round;
    const unwanted = new Set<FrontendKey>();
    for (const key of listing.frontends.keys()) if (!desired.wants(key)) unwanted.add(key);
    for (const key of desired.frontends()) {
      if (!listing.frontends.has(key)) for (const owner of desired.ownersOf(key)) pressing.add(owner);
    }
    for (const key of suspects.byFrontend.keys()) {
      if (!desired.wants(key)) unwanted.add(key);
      for (const owner of desired.ownersOf(key)) pressing.add(owner);
    }
    for (const name of unrecognised.keys()) if (!desired.store.services.has(name)) unrecognised.delete(name);

    for (const key of unwanted) {
      const found = await listing.resolve(key, context.signal);
      if (desired.wants(key)) continue;
      const why = unrecognisedIn(found);
      if (why === undefined) this.observe(key, desired.formerOwnerOf(key), undefined, found, round);
      else this.giveUpOn(key, key, why);
    }
  }

  private async compareService(service: string, round: Round): Promise<void> {
    const { listing, context } = round;
    await shareTurn(context.signal);
    this.pressing.delete(service);
    let expectations = this.desired.expectations(service);
    const read = new Map<FrontendKey, Programmed>();
    for (const key of expectations.keys()) read.set(key, await listing.resolve(key, context.signal));
    if (this.pressing.has(service) || !this.desired.store.services.has(service)) {
      expectations = this.desired.expectations(service);
    }

    this.unrecognised.delete(service);
    for (const [key, found] of read) {
      // A dispatch rule that was not understood may be this frontend's.
      const why = unrecognisedIn(found) ?? (listing.frontends.has(key) ? undefined : listing.unrecognised[0]);
      if (why !== undefined) this.giveUpOn(service, key, why);
      else if (expectations.has(key)) this.observe(key, service, expectations.get(key), found, round);
    }
    // A match soon after a change proves little: kube-proxy may have yet to apply a state that came and went.
    const quiet = listing.at - (this.unsettled.get(service) ?? Infinity) >= round.graceMs;
    if (quiet && ![...read.keys()].some((key) => this.suspects.byFrontend.has(key))) this.unsettled.delete(service);
  }

  private observe(
    key: FrontendKey,
    service: string | undefined,
    expected: Expectation | undefined,
    found: Programmed,
    round: Round,
  ): void {
    const progress = progressOf(round.context.history, key.includes('[') ? 'IPv6' : 'IPv4');
    this.suspects.observe(key, service, expected, { at: round.listing.at, found, progress }, round.graceMs);
  }

  private giveUpOn(name: string, key: FrontendKey, why: string): void {
    this.unrecognised.set(name, why);
    this.suspects.byFrontend.delete(key);
  }
}
