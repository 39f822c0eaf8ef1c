import { retryInterrupted } from '../../io/kernel/netlink/socket.ts';
import { answeredFlowsTo } from '../../io/kernel/service-flows.ts';
import { fingerprint } from '../../io/kernel/trace/fingerprint.ts';
import { MINUTE, SECOND } from '../../lib/duration.ts';
import { type Family, joinHostPort } from '../../lib/ip.ts';
import type { ReadContext, Reader, Readers } from '../../model/collector.ts';
import { cooldownAfter, migrationPeriodMs, RESTING_INTERVALS, URGENCY } from '../../model/cpu-budget.ts';
import type { MigrationPaths } from '../../model/migration-facts.ts';
import type { BlockedPath, PathFacts, PathOrigin } from '../../model/path-facts.ts';
import { addressBytes } from '../../netfilter/bytes.ts';
import { familyIn, subjectsAtAddress } from '../../proxy/explain/subject.ts';
import { familiesWithTraffic } from '../../proxy/families.ts';
import { PathConfirmation, type Sighting } from '../../proxy/paths/confirmation.ts';
import type { CollectorOptions } from '../collector.ts';
import { cpuMeter } from '../pacing.ts';
import { hasNftables } from '../rules/own-rules.ts';
import { clusterOf } from './cluster.ts';
import { MigrationRound } from './migration-round.ts';
import { NodeTracer } from './node-tracer.ts';
import { type BlockedTrace, PathRound } from './path-round.ts';

/** Runs the sampled traces when the rules, routes or links have changed, and otherwise rarely. */
export class PathReader implements Reader<PathFacts> {
  readonly deadlineMs = 2 * MINUTE;
  readonly #confirmation = new PathConfirmation();
  #last?: { facts: PathFacts; state: string; cooldownMs: number };
  // Nodes start at different places, so that a fleet covers many Services at once.
  #round = Math.floor(Math.random() * 2 ** 20);
  #migration?: { paths: MigrationPaths; mode: string; state: string; dueAt: number; round: number };

  constructor(
    private readonly options: CollectorOptions,
    private readonly earlier: Partial<Readers>,
  ) {}

  readonly periodMs = (): number => Math.max(SECOND, this.options.intervalMs);

  async read(given: ReadContext): Promise<PathFacts> {
    const { paths, intervalMs, oneShot, nodeIp } = this.options;
    const context = { ...given, policy: { nodeIp } };
    const { history, signal } = context;
    const families = familiesWithTraffic(context);
    const nftables = (await hasNftables(paths, context)) ?? false;
    const state = `${process.platform === 'linux' && (await fingerprint(paths, nftables, signal))} ${history.lastKnown?.mode} ${families.join()}`;

    const [last, troubled] = [this.#last, this.#confirmation.troubled];
    if (last && !oneShot) {
      // The migration's traces may have sat out the round that followed the last change.
      const behind = this.#migration && this.#migration.state !== state && performance.now() >= this.#migration.dueAt;
      const resting =
        state === last.state && !behind && last.facts.frontends.sampled > 0 ? RESTING_INTERVALS * intervalMs : 0;
      const waitMs = troubled.length > 0 ? last.cooldownMs / URGENCY : Math.max(last.cooldownMs, resting);
      if (performance.now() - last.facts.tracedAt < waitMs) return last.facts;
    }

    const [tracedAt, spentMs] = [performance.now(), cpuMeter()];
    const { round, sightings } = await retryInterrupted(async () => {
      const tracer = await NodeTracer.open(paths, context);
      const traced = new PathRound(tracer, this.#round);
      for (const family of families) await traced.run(family, troubled);
      await this.#traceMigration(tracer, families, state, context);
      return { round: traced, sightings: await this.#withEvidence(tracer, traced.blocked, context) };
    });
    this.#round++;
    // One report reads twice, a moment apart.
    const { blocked, settling } = this.#confirmation.update(sightings, oneShot ? 0 : this.options.graceMs, tracedAt);
    const cutOff = (origin: PathOrigin): boolean =>
      [...blocked, ...settling].filter((path) => path.origin === origin).length === round.clusterIps;
    const allCutOff = (['node', 'pod'] as const).some(
      (origin) => cutOff(origin) && blocked.some((path) => path.origin === origin),
    );
    const { frontends, traces } = round;
    const facts = { tracedAt, frontends, traces, blocked, settling, allCutOff, migration: this.#migration?.paths };
    this.#last = { facts, state, cooldownMs: cooldownAfter(spentMs(), intervalMs) };
    return facts;
  }

  /** Uses the rules that a round has already read, since reading them is most of a trace's cost. */
  async #traceMigration(
    tracer: NodeTracer,
    families: readonly Family[],
    state: string,
    context: ReadContext,
  ): Promise<void> {
    const { paths, intervalMs } = this.options;
    const mode = context.history.lastKnown?.mode;
    const last = (this.#migration = this.#migration?.mode === mode ? this.#migration : undefined);
    if ((mode !== 'iptables' && mode !== 'ipvs') || (last && performance.now() < last.dueAt)) return;
    const [round, spentMs] = [(last?.round ?? this.#round) + 1, cpuMeter()];
    const traced = await MigrationRound.run(tracer, paths, context, families, round, last?.paths);
    // Before kube-proxy's first sync there is nothing to trace, and the next round must look again.
    const synced = (await Promise.all(families.map((family) => tracer.listings(family)))).flat().length > 0;
    const dueAt = synced ? traced.tracedAt + migrationPeriodMs(spentMs(), intervalMs) : 0;
    this.#migration = { paths: traced, mode, state, dueAt, round };
  }

  /** Adds the flows that were answered on each path, and the names of Services that the rules do not give. */
  async #withEvidence(tracer: NodeTracer, blocked: readonly BlockedTrace[], context: ReadContext): Promise<Sighting[]> {
    if (blocked.length === 0) return [];
    const frontends = blocked.map(({ subject }) => subject.frontend);
    // Without conntrack's word, the trace stands.
    const dump = await answeredFlowsTo(this.options.paths, frontends, context.signal).catch(() => undefined);
    const cluster = frontends.every(({ service }) => service) ? '' : await clusterOf(this.earlier, context);
    const sightings: Sighting[] = [];
    for (const {
      key,
      subject: { frontend, endpoints },
      path,
      captor,
    } of blocked) {
      const pods = new Set((await tracer.kernel.pods(familyIn(frontend.address))).map(({ address }) => address));
      const originOf = (source: string, backend: string): PathOrigin => {
        const address = addressBytes(source);
        if (tracer.kernel.linksHolding(address).length > 0) return 'node';
        return source === backend ? 'hairpin' : pods.has(address) ? 'pod' : 'outside';
      };
      const flows = (dump?.flows.get(frontend) ?? [])
        .filter(({ source, replySource }) => originOf(source, replySource) === path.origin)
        .map(({ id, replySource, replySourcePort }) => ({ id, reached: joinHostPort(replySource, replySourcePort) }));
      const onPath = flows.filter(({ reached }) => endpoints.some(({ address }) => address === reached));
      const unproven = captor !== undefined && !flows.some(({ reached }) => reached === captor);
      const [known] =
        typeof cluster === 'string' ? [] : subjectsAtAddress(cluster, frontend, frontend.kind === 'NodePort');
      const named: BlockedPath = { ...path, service: known?.frontend.service ?? path.service };
      const answered = dump?.complete ? new Set(onPath.map(({ id }) => id)) : undefined;
      sightings.push({ key, path: named, answered, unproven });
    }
    return sightings;
  }
}
