import { setTimeout as sleep } from 'node:timers/promises';
import { SeenFlows } from './seen-flows.ts';
import { PathWatch, spansFrontends, type Suspect } from './silent-paths.ts';
import { dumpFlows } from '../../io/kernel/flows.ts';
import { findPolicyEngine } from '../../io/kernel/policy-engine.ts';
import { nftTables } from '../../io/kernel/rules/nftables.ts';
import { dumpUnansweredFlows, timeInState } from '../../io/kernel/service-flows.ts';
import { MINUTE, SECOND } from '../../lib/duration.ts';
import { FAMILIES } from '../../lib/ip.ts';
import type { UnknownReason } from '../../model/audit-facts.ts';
import type { ClusterCache } from '../../model/cluster-cache.ts';
import type { ReadContext, Reader } from '../../model/collector.ts';
import { cooldownAfter } from '../../model/cpu-budget.ts';
import { parseFrontendKey } from '../../model/frontend.ts';
import { Unavailable } from '../../model/reading.ts';
import type { ServiceFlowFacts } from '../../model/service-flow-facts.ts';
import { familiesWithTraffic } from '../../proxy/families.ts';
import type { Connection } from '../../sources/cluster.ts';
import type { CollectorOptions } from '../../collectors/collector.ts';
import { cpuMeter } from '../../collectors/pacing.ts';
import { hasNftables } from '../../sources/programmed/own-rules.ts';
import { type Locator, readLocator } from './read-locator.ts';
import { programmedServices } from './read-services.ts';
import { Tally } from './tally.ts';

/** A dead node's endpoints can take a minute to go, which is the default grace, and kube-proxy must then follow. */
const HOLD_GRACES = 2;
/** As far back as closed connections stay in the table. */
const ONE_SHOT_RECENT_MS = 2 * MINUTE;
const WAITING_PERIOD_MS = SECOND;
const INCOMPLETE: UnknownReason = {
  reason: 'incomplete',
  summary: 'There were more flows than could be read in time.',
};

/** What is kept between rounds, and only while connections to several frontends are unanswered. */
interface Watching {
  readonly paths: PathWatch;
  seen?: SeenFlows;
  /** When a round last missed some of the answers. */
  missedAt: number;
}

export class ServiceFlowReader implements Reader<ServiceFlowFacts> {
  readonly deadlineMs = 2 * MINUTE;
  readonly #holdMs: number;
  #watching?: Watching;
  #periodMs = WAITING_PERIOD_MS;

  constructor(
    private readonly options: Pick<CollectorOptions, 'paths' | 'intervalMs' | 'graceMs' | 'oneShot'>,
    /** The audit's, which knows each backend's node. */
    private readonly connection?: Pick<Connection, 'current'>,
  ) {
    this.#holdMs = HOLD_GRACES * options.graceMs;
  }

  readonly periodMs = (): number => this.#periodMs;

  async read(context: ReadContext): Promise<ServiceFlowFacts> {
    const { intervalMs, oneShot } = this.options;
    this.#periodMs = Math.min(intervalMs, WAITING_PERIOD_MS);
    if (!context.history.lastKnown?.mode) throw new Unavailable('pending', 'kube-proxy has not reported its mode');
    const spentMs = cpuMeter();
    try {
      const facts = await this.#round(context);
      if (!oneShot || !this.#watching?.paths.isTiming) return facts;
      // Timers may fire a moment early.
      await sleep(this.#holdMs + 10, undefined, { signal: context.signal });
      return await this.#round(context);
    } finally {
      this.#periodMs = Math.max(intervalMs, cooldownAfter(spentMs(), intervalMs));
    }
  }

  async #round(context: ReadContext): Promise<ServiceFlowFacts> {
    const { paths, oneShot } = this.options;
    const { signal } = context;
    const before = this.#watching;
    this.#watching = undefined;
    const facts: ServiceFlowFacts = { unanswered: 0, silent: [] };

    // On most nodes this finds nothing, and nothing else is read.
    // The kernel walks its whole table for each family, which is most of this collector's cost.
    const inUse = familiesWithTraffic(context);
    const families = inUse.length > 0 ? inUse : FAMILIES;
    let found = false;
    const glance = await dumpUnansweredFlows(paths, { families }, signal, ({ translated }) => {
      found ||= translated;
      return found ? 'stop' : undefined;
    });
    if (!found) return { ...facts, unknownReason: glance.complete ? undefined : INCOMPLETE };

    const cache = await this.#cache(context);
    const locator = await readLocator(paths, cache, context);
    const tally = new Tally(locator);
    const { complete } = await dumpUnansweredFlows(paths, { families: FAMILIES }, signal, (flow, waitedMs) =>
      tally.add(flow, performance.now() - waitedMs),
    );
    const unanswered = (await tally.connections()).filter(({ remote }) => remote);
    facts.unanswered = unanswered.reduce((sum, { count }) => sum + count, 0);
    if (!complete) facts.unknownReason = INCOMPLETE;
    if (!spansFrontends(unanswered)) return facts;

    const watching = (this.#watching = before ?? {
      paths: new PathWatch(this.#holdMs, oneShot ? ONE_SHOT_RECENT_MS : this.#holdMs),
      missedAt: -Infinity,
    });
    const answered = await (await this.#newAnswers(watching, locator, signal)).connections();
    const now = performance.now();
    const suspects = watching.paths.round(unanswered, answered, now);
    if (suspects.length === 0) return facts;
    if (now - watching.missedAt < this.#holdMs) return { ...facts, unknownReason: INCOMPLETE };

    const policyEngine = await this.#policyEngine(suspects, locator, context);
    const left = policyEngine ? watching.paths.beyondPolicy(suspects, now) : suspects;
    const silent = watching.paths.confirm(left, await programmedServices(paths, left, cache, context), now);
    return { ...facts, silent, policyEngine };
  }

  /** An established connection can outlive its path, so only those that the last round did not see count. */
  async #newAnswers(watching: Watching, locator: Locator, signal: AbortSignal): Promise<Tally> {
    const { paths } = this.options;
    const [known, seen, tally] = [watching.seen, new SeenFlows(), new Tally(locator)];
    const closedFor = timeInState(paths, 'TIME_WAIT');
    const { complete } = await dumpFlows(paths, { families: FAMILIES, replied: true }, signal, (flow) => {
      if (!flow.translated) return;
      seen.add(flow.id);
      if (known?.has(flow.id)) return;
      // With no last round to compare with, only a connection that has closed shows when its path worked.
      const ageMs = known ? 0 : closedFor(flow);
      if (ageMs !== undefined) tally.add(flow, performance.now() - ageMs);
    });
    watching.seen = seen;
    if (!complete || tally.overflowed) watching.missedAt = performance.now();
    return tally;
  }

  async #policyEngine(
    suspects: readonly Suspect[],
    { links }: Locator,
    context: ReadContext,
  ): Promise<string | undefined> {
    const { paths } = this.options;
    const session = { signal: context.signal };
    const tables = (await hasNftables(paths, context)) ? await nftTables(session) : [];
    const families = new Set(
      suspects.flatMap(({ unanswered }) => unanswered.map(({ frontend }) => parseFrontendKey(frontend).family)),
    );
    return findPolicyEngine(paths, [...families], links, { session, tables });
  }

  /** Without it, subnets stand in for nodes. The audit collector reports why there is none. */
  async #cache(context: ReadContext): Promise<ClusterCache | undefined> {
    if (context.snapshot.audit.state !== 'ok') return undefined;
    return (await this.connection?.current(context).catch(() => undefined))?.cache;
  }
}
