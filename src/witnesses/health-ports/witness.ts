import { healthPortsOf } from './health-ports.ts';
import { askHealthPort } from '../../io/kube-proxy/health-port.ts';
import { mapConcurrently } from '../../lib/concurrency.ts';
import { MINUTE } from '../../lib/duration.ts';
import { type Family, familyOf, joinHostPort } from '../../lib/ip.ts';
import type { ReadContext, Witness } from '../../model/collector.ts';
import type { HealthPortFacts } from '../../model/port-facts.ts';
import { factsOf, Unavailable } from '../../model/reading.ts';
import { nodePortAddresses, nodePortScope } from '../../proxy/node-ports.ts';
import { checksHealthPerFamily } from '../../proxy/versions.ts';
import type { Desired } from '../../proxy/desired.ts';
import type { ClusterSource } from '../../sources/cluster.ts';
import { type Timing, whileWaitingMs } from '../timing.ts';
import { HealthPortJudge, type HealthSample, PORTS_A_ROUND } from './judge.ts';

const LOOPBACK: Record<Family, string> = { IPv4: '127.0.0.1', IPv6: '::1' };

/** An address on which kube-proxy listens. Without the node's own list, one in the Node object could be another host's. */
function addressToAsk(family: Family, nodeIps: readonly string[], context: ReadContext): string | undefined {
  const known = factsOf(context.snapshot.network) ? nodePortAddresses(context, nodeIps) : [];
  const own = known.find((each) => familyOf(each) === family);
  return own ?? (nodePortScope(family, context.history) === 'all' ? LOOPBACK[family] : undefined);
}

export class HealthPortWitness implements Witness<HealthPortFacts, HealthSample> {
  readonly deadlineMs = 2 * MINUTE;
  #judge: HealthPortJudge;
  /** What is expected ends with kube-proxy's process, and so does what was seen of its ports. */
  #desired?: WeakRef<Desired>;
  #waiting = true;

  constructor(
    private readonly timing: Timing,
    private readonly cluster: ClusterSource,
  ) {
    this.#judge = new HealthPortJudge(timing.oneShot);
  }

  async sample(context: ReadContext): Promise<HealthSample> {
    const { snapshot, history, signal } = context;
    const cluster = this.cluster;
    this.#waiting = true;
    const view = await cluster.follow(context);
    if (!cluster.expected) {
      const unknownReason = factsOf(snapshot.audit)?.unknownReason;
      throw new Unavailable('pending', unknownReason?.summary ?? 'the audit has not run yet', unknownReason?.remedy);
    }
    const { desired, graceMs } = cluster.expected;
    if (this.#desired?.deref() !== desired)
      [this.#desired, this.#judge] = [new WeakRef(desired), new HealthPortJudge(this.timing.oneShot)];
    this.#waiting = false;
    const question = this.#judge.api.takeQuestion();
    if (question) return { graceMs, answer: await cluster.confirm(view, question, signal) };

    const addressOf = (family: Family): string | undefined =>
      addressToAsk(family, view.cache.node?.nodeIps ?? [], context);
    const perFamily = checksHealthPerFamily(history.lastKnown?.version);
    const ports = healthPortsOf(view.cache, desired.profile.families.filter(addressOf), perFamily);
    const asked = await mapConcurrently(this.#judge.choose(ports), 2 * PORTS_A_ROUND, async (port) => {
      const target = joinHostPort(addressOf(port.family) ?? LOOPBACK[port.family], port.port);
      return { port, target, answer: await askHealthPort(target, signal) };
    });
    return { graceMs, ports, asked };
  }

  advance(sample: HealthSample, now: number): HealthPortFacts | undefined {
    return this.#judge.advance(sample, now);
  }

  nextInMs(): number {
    return this.#waiting ? whileWaitingMs(this.timing) : this.timing.intervalMs;
  }

  decidesInMs(): number | undefined {
    return this.#waiting ? undefined : this.#judge.decidesInMs();
  }
}
