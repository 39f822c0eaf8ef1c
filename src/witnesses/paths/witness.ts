import { retryInterrupted } from '../../io/kernel/netlink/socket.ts';
import { TooManyRules } from '../../io/kernel/rules/rule-budget.ts';
import { answeredFlowsTo } from '../../io/kernel/service-flows.ts';
import { MINUTE, SECOND } from '../../lib/duration.ts';
import { type Family, joinHostPort, familyIn } from '../../lib/ip.ts';
import type { ReadContext, Witness } from '../../model/collector.ts';
import { cooldownAfter, migrationPeriodMs, RESTING_INTERVALS } from '../../model/cpu-budget.ts';
import type { MigrationPaths } from '../../model/migration-facts.ts';
import type { BlockedPath, PathFacts, PathOrigin } from '../../model/path-facts.ts';
import { Unavailable } from '../../model/reading.ts';
import { addressBytes } from '../../netfilter/bytes.ts';
import { subjectsAtAddress } from '../../diagnosis/subject.ts';
import { familiesWithTraffic } from '../../proxy/families.ts';
import type { Sighting } from './confirmation.ts';
import { cpuMeter } from '../../lib/cpu-meter.ts';
import { type Basis, ChangeWatch, TABLES, tablesDigest } from './read-changes.ts';
import { MigrationRound } from './read-migration.ts';
import { NodeTracer } from '../../diagnosis/node-tracer.ts';
import { type BlockedTrace, PathRound } from './read-round.ts';
import { PathSampler, readDistinctions } from './read-groups.ts';
import type { NodeOptions, Sources } from '../../sources/sources.ts';
import { type Changer, PathJudge, type PathSample } from './judge.ts';

/** Runs the sampled traces when the rules, routes or links have changed, and otherwise rarely. */
export class PathWitness implements Witness<PathFacts, PathSample> {
  readonly deadlineMs = 2 * MINUTE;
  readonly #judge: PathJudge;
  readonly #sampler = new PathSampler();
  readonly #watch: ChangeWatch;
  /** A bridge or a gateway port is there, and no pod has shown behind it yet. That changes no link or route. */
  #awaitsPods = false;
  /** Without the API server, these are all that shows an idle pod behind a gateway port. */
  #backends: string[] = [];
  // Nodes start at different places, so that a fleet covers many Services at once.
  #round = Math.floor(Math.random() * 2 ** 20);
  /** Rules that are too many show only once most are read, so that is not tried again at once. */
  #refusal?: { error: Unavailable; until: number };
  #migration?: { paths: MigrationPaths; mode: string; isBehind: boolean; dueAt: number; round: number };

  constructor(
    private readonly options: NodeOptions,
    private readonly sources: Sources,
  ) {
    this.#watch = new ChangeWatch(options.paths);
    this.#judge = new PathJudge(options);
  }

  async sample(context: ReadContext): Promise<PathSample> {
    if (process.platform !== 'linux') throw new Unavailable('absent', 'this host does not run Linux');
    if (this.#refusal && performance.now() < this.#refusal.until) throw this.#refusal.error;
    const spentMs = cpuMeter();
    try {
      return await this.#sample(context);
    } catch (error) {
      if (error instanceof TooManyRules)
        this.#refusal = { error, until: performance.now() + cooldownAfter(spentMs(), this.options.intervalMs) };
      throw error;
    }
  }

  async #sample(given: ReadContext): Promise<PathSample> {
    const [judge, context] = [this.#judge, { ...given, policy: { nodeIp: this.options.nodeIp } }];
    const changedBy = await this.#watch.look(context, !judge.pace.allows('due', performance.now()));
    if (changedBy && this.#migration) this.#migration.isBehind = true;
    const last = judge.facts;
    const isBehind = changedBy === undefined && (await this.#isBehind(context, last));
    if (!judge.wantsRound(changedBy, isBehind, performance.now())) return { changedBy };

    const [tracedAt, spentMs] = [performance.now(), cpuMeter()];
    // A round that fails must not leave the facts of the one before it standing.
    judge.facts = undefined;
    // An attempt that was cut short has used up its groups' turns.
    let attempts = last ? 0 : 1;
    const { round, sightings } = await retryInterrupted(() =>
      this.#trace(attempts++ > 0 ? 'others' : changedBy, context, last),
    );
    this.#round++;
    const { frontends, traces, sysctlOff, essential } = round;
    const [undecidable, migration] = [[...round.undecidable], this.#migration?.paths];
    const seen = { frontends, traces, essential, backends: [...round.remoteBackends], undecidable, sysctlOff };
    return { round: { ...seen, tracedAt, migration, sightings, costMs: spentMs() } };
  }

  advance(sample: PathSample): PathFacts | undefined {
    return this.#judge.advance(sample);
  }

  nextInMs(): number {
    return Math.max(SECOND, this.options.intervalMs);
  }

  async #isBehind(context: ReadContext, last: PathFacts | undefined): Promise<boolean> {
    // The migration's traces may have sat out the round that followed the last change.
    const migrationIsDue = this.#migration?.isBehind && performance.now() >= this.#migration.dueAt;
    if (migrationIsDue || this.#sampler.isBehind) return true;
    return this.#awaitsPods && this.#hasPods(await this.#open(context, last), context);
  }

  async #open(context: ReadContext, last: PathFacts | undefined): Promise<NodeTracer> {
    const cluster = await this.sources.cluster?.cacheIfCurrent(context);
    // A dropped connection leaves no flow, so conntrack soon forgets the clients that are cut off.
    const clients = [...(last?.blocked ?? []), ...(last?.settling ?? [])].flatMap(({ client }) => client ?? []);
    return NodeTracer.open(this.options.paths, context, {
      cluster,
      chainListMs: RESTING_INTERVALS * this.options.intervalMs,
      candidates: [...clients, ...(cluster ? [] : this.#backends)],
    });
  }

  async #hasPods(tracer: NodeTracer, context: ReadContext): Promise<boolean> {
    const origins = await Promise.all(familiesWithTraffic(context).map((family) => tracer.origins(family)));
    return origins.some((each) => each.pods().length > 0);
  }

  async #trace(
    changedBy: Changer | undefined,
    context: ReadContext,
    last: PathFacts | undefined,
  ): Promise<{ round: PathRound; sightings: Sighting[] }> {
    const families = familiesWithTraffic(context);
    const tracer = await this.#open(context, last);
    const basis: Basis = {
      digests: new Map([[TABLES, tablesDigest(await tracer.kernel.nftTables())]]),
      ipsets: new Map(),
    };
    const distinctions = [];
    for (const family of families) distinctions.push([family, await readDistinctions(tracer, family, basis)] as const);
    this.#sampler.begin(this.#watch.traced(basis) ? 'others' : changedBy);

    const round = new PathRound(tracer, this.#round);
    for (const [family, told] of distinctions) {
      const groups = await this.#sampler.choose(tracer, family, await tracer.listings(family), told);
      await round.run(family, this.#judge.confirmation.troubled, groups, told);
    }
    const { podBridges, gatewayPorts } = tracer.kernel.topology;
    this.#awaitsPods = podBridges.length + gatewayPorts.length > 0 && !(await this.#hasPods(tracer, context));
    this.#backends = gatewayPorts.length > 0 ? [...round.onLinkBackends] : [];
    await this.#traceMigration(tracer, families, context);
    return { round, sightings: await this.#withEvidence(tracer, round.blocked, context) };
  }

  /** Uses the rules that a round has already read, since reading them is most of a trace's cost. */
  async #traceMigration(tracer: NodeTracer, families: readonly Family[], context: ReadContext): Promise<void> {
    const { paths, intervalMs } = this.options;
    const mode = context.history.lastKnown?.mode;
    const last = (this.#migration = this.#migration?.mode === mode ? this.#migration : undefined);
    if ((mode !== 'iptables' && mode !== 'ipvs') || (last && performance.now() < last.dueAt)) return;
    const [round, spentMs] = [(last?.round ?? this.#round) + 1, cpuMeter()];
    const traced = await new MigrationRound(tracer, paths, context, round, last?.paths).run(families);
    // Before kube-proxy's first sync there is nothing to trace, and the next round must look again.
    const synced = (await Promise.all(families.map((family) => tracer.listings(family)))).flat().length > 0;
    const dueAt = synced ? traced.tracedAt + migrationPeriodMs(spentMs(), intervalMs) : 0;
    this.#migration = { paths: traced, mode, isBehind: false, dueAt, round };
  }

  /** Adds the flows that were answered on each path, and the names of Services that the rules do not give. */
  async #withEvidence(tracer: NodeTracer, blocked: readonly BlockedTrace[], context: ReadContext): Promise<Sighting[]> {
    if (blocked.length === 0) return [];
    const frontends = blocked.map(({ subject }) => subject.frontend);
    // Without conntrack's word, the trace stands.
    const dump = await answeredFlowsTo(this.options.paths, frontends, context.signal).catch(() => undefined);
    const { cluster } = tracer;
    const sightings: Sighting[] = [];
    for (const {
      key,
      subject: { frontend, endpoints },
      path,
      captor,
      isLater,
    } of blocked) {
      const { localPods } = await tracer.origins(familyIn(frontend.address));
      const originOf = (source: string, backend: string): PathOrigin => {
        const address = addressBytes(source);
        if (tracer.kernel.linksHolding(address).length > 0) return 'node';
        return source === backend ? 'hairpin' : localPods.at(source) ? 'pod' : 'outside';
      };
      const flows = (dump?.flows.get(frontend) ?? [])
        .filter(({ source, replySource }) => originOf(source, replySource) === path.origin)
        // Conntrack sees a reply before the node drops or misroutes it.
        .filter(({ assured }) => !isLater || (assured && frontend.protocol === 'TCP'))
        .map(({ id, replySource, replySourcePort }) => ({ id, reached: joinHostPort(replySource, replySourcePort) }));
      const cutOff = path.backends ?? endpoints.map(({ address }) => address);
      const onPath = flows.filter(({ reached }) => cutOff.includes(reached));
      const unproven = captor !== undefined && !flows.some(({ reached }) => reached === captor);
      const [known] =
        cluster && !frontend.service ? subjectsAtAddress(cluster, frontend, frontend.kind === 'NodePort') : [];
      const named: BlockedPath = { ...path, service: known?.frontend.service ?? path.service };
      const answered = dump?.complete ? new Set(onPath.map(({ id }) => id)) : undefined;
      sightings.push({ key, path: named, answered, unproven });
    }
    return sightings;
  }
}
