import { findPolicyEngine } from '../../io/kernel/policy-engine.ts';
import { nftTables } from '../../io/kernel/rules/nftables.ts';
import { onUnanswered, timeInState, UNANSWERED } from '../../io/kernel/service-flows.ts';
import { readLinks } from '../../io/kernel/interfaces.ts';
import { cpuMeter } from '../../lib/cpu-meter.ts';
import { MINUTE } from '../../lib/duration.ts';
import { FAMILIES } from '../../lib/ip.ts';
import type { ReadContext, Witness } from '../../model/collector.ts';
import { cooldownAfter } from '../../model/cpu-budget.ts';
import { Unavailable } from '../../model/reading.ts';
import type { ServiceFlowFacts } from '../../model/service-flow-facts.ts';
import { familiesWithTraffic } from '../../proxy/families.ts';
import { hasNftables } from '../../sources/programmed/own-rules.ts';
import type { NodeOptions, Sources } from '../../sources/sources.ts';
import { untilNextRoundMs, whileWaitingMs } from '../timing.ts';
import { FlowJudge, type FlowRound, type RulesSample } from './judge.ts';
import { type Locator, readLocator } from './read-locator.ts';
import { programmedServices } from './read-services.ts';
import { SeenFlows } from './seen-flows.ts';
import { spansFrontends } from './silent-paths.ts';
import { Tally } from './read-tally.ts';

type Sample = FlowRound | RulesSample;

export class FlowWitness implements Witness<ServiceFlowFacts, Sample> {
  readonly deadlineMs = 2 * MINUTE;
  readonly #judge: FlowJudge;
  /** Of the last round. Absent while it waits for kube-proxy. */
  #costMs?: number;

  constructor(
    private readonly options: NodeOptions,
    private readonly sources: Sources,
  ) {
    this.#judge = new FlowJudge(options);
  }

  async sample(context: ReadContext): Promise<Sample> {
    const asksRules = this.#judge.takeQuestion();
    if (!asksRules) this.#costMs = undefined;
    if (!context.history.lastKnown?.mode) throw new Unavailable('pending', 'kube-proxy has not reported its mode');
    const spentMs = cpuMeter();
    const reading = asksRules ? this.#readRules(context) : this.#readFlows(context);
    return reading.finally(() => (this.#costMs = (this.#costMs ?? 0) + spentMs()));
  }

  advance(sample: Sample, now: number): ServiceFlowFacts | undefined {
    return this.#judge.advance(sample, now);
  }

  nextInMs(now: number): number {
    const { options } = this;
    if (this.#costMs === undefined) return whileWaitingMs(options);
    return Math.max(untilNextRoundMs(options, now), cooldownAfter(this.#costMs, options.intervalMs));
  }

  decidesInMs(now: number): number | undefined {
    return this.#judge.decidesInMs(now);
  }

  async #readFlows(context: ReadContext): Promise<FlowRound> {
    const [{ paths }, { conntrack, cluster }, { signal }] = [this.options, this.sources, context];
    // The kernel walks its whole table for each family, which is most of this witness's cost.
    const inUse = familiesWithTraffic(context);
    const filter = { ...UNANSWERED, families: inUse.length > 0 ? inUse : FAMILIES };
    // On most nodes this finds nothing, and nothing else is read.
    let found = false;
    const glance = await conntrack.walk(
      filter,
      signal,
      onUnanswered(paths, ({ translated }) => {
        found ||= translated;
        return found ? 'stop' : undefined;
      }),
    );
    if (!found) return { unanswered: [], complete: glance.complete };

    const locator = await readLocator(paths, await cluster?.cacheIfCurrent(context), context);
    const tally = new Tally(locator);
    const { complete } = await conntrack.walk(
      filter,
      signal,
      onUnanswered(paths, (flow, waitedMs) => tally.add(flow, performance.now() - waitedMs)),
    );
    const unanswered = (await tally.connections()).filter(({ remote }) => remote);
    return {
      unanswered,
      complete,
      answers: spansFrontends(unanswered) ? await this.#readAnswers(locator, signal) : undefined,
    };
  }

  /** An established connection can outlive its path, so only those that the last round did not see count. */
  async #readAnswers(locator: Locator, signal: AbortSignal): Promise<FlowRound['answers']> {
    const [known, seen, tally] = [this.#judge.seen, new SeenFlows(), new Tally(locator)];
    const closedFor = timeInState(this.options.paths, 'TIME_WAIT');
    const { complete } = await this.sources.conntrack.walk({ families: FAMILIES, replied: true }, signal, (flow) => {
      if (!flow.translated) return;
      seen.add(flow.id);
      if (known?.has(flow.id)) return;
      // With no last round to compare with, only a connection that has closed shows when its path worked.
      const ageMs = known ? 0 : closedFor(flow);
      if (ageMs !== undefined) tally.add(flow, performance.now() - ageMs);
    });
    return { answered: await tally.connections(), seen, complete: complete && !tally.overflowed };
  }

  async #readRules(context: ReadContext): Promise<RulesSample> {
    const [{ paths }, { signal }] = [this.options, context];
    const session = { signal };
    const tables = (await hasNftables(paths, context)) ? await nftTables(session) : [];
    const policyEngine = await findPolicyEngine(paths, familiesWithTraffic(context), await readLinks(signal), {
      session,
      tables,
    });
    const left = this.#judge.beyond(policyEngine, performance.now());
    return {
      policyEngine,
      programmed: await programmedServices(paths, left, await this.sources.cluster?.cacheIfCurrent(context), context),
    };
  }
}
