import { setTimeout as sleep } from 'node:timers/promises';
import { CONFIRMATION_LASTS_GRACES, sampleOf, STALE_VIEW } from '../api-confirmation.ts';
import { HealthPortWatch, healthPortsOf, PORTS_A_ROUND } from './health-ports.ts';
import { askHealthPort } from '../../io/kube-proxy/health-port.ts';
import type { ClusterView } from '../../io/kubernetes/cluster-view.ts';
import { mapConcurrently } from '../../lib/concurrency.ts';
import { MINUTE } from '../../lib/duration.ts';
import { type Family, familyOf, joinHostPort } from '../../lib/ip.ts';
import type { ReadContext, Reader } from '../../model/collector.ts';
import type { HealthPortFacts } from '../../model/port-facts.ts';
import { factsOf, Unavailable } from '../../model/reading.ts';
import { nodePortAddresses, nodePortScope } from '../../proxy/node-ports.ts';
import { checksHealthPerFamily } from '../../proxy/versions.ts';
import { type AuditReader, LONGEST_ONE_SHOT_WAIT_MS, WAITING_PERIOD_MS } from '../drift/witness.ts';
import { witnessOf } from '../../sources/cluster.ts';

const LOOPBACK: Record<Family, string> = { IPv4: '127.0.0.1', IPv6: '::1' };

const UNCHECKED = {
  reason: 'unchecked',
  summary: 'Some health-check NodePorts have not been asked since they changed.',
};

/** An address on which kube-proxy listens. Without the node's own list, one in the Node object could be another host's. */
function addressToAsk(family: Family, nodeIps: readonly string[], context: ReadContext): string | undefined {
  const known = factsOf(context.snapshot.network) ? nodePortAddresses(context, nodeIps) : [];
  const own = known.find((each) => familyOf(each) === family);
  return own ?? (nodePortScope(family, context.history) === 'all' ? LOOPBACK[family] : undefined);
}

export class HealthPortReader implements Reader<HealthPortFacts> {
  readonly deadlineMs = 2 * MINUTE;
  #watch = new HealthPortWatch();
  /** The audit's loop ends with kube-proxy's process, and so does what was seen of its ports. */
  #loop?: WeakRef<object>;
  #confirmedAt = -Infinity;
  #waiting = true;

  constructor(
    private readonly audit: AuditReader,
    private readonly options: { intervalMs: number; oneShot: boolean },
  ) {}

  readonly periodMs = (): number => Math.min(this.options.intervalMs, this.#waiting ? WAITING_PERIOD_MS : Infinity);

  async read(context: ReadContext): Promise<HealthPortFacts> {
    const { audit } = this;
    this.#waiting = true;
    // The audit collector reports why the view is of no use; one failure is enough.
    const view = await audit.connection.current(context).catch((error: unknown) => {
      throw error instanceof Unavailable ? new Unavailable('pending', error.gap.why, error.gap.fix) : error;
    });
    const { loop } = audit;
    if (!loop) {
      const unknownReason = factsOf(context.snapshot.audit)?.unknownReason;
      throw new Unavailable('pending', unknownReason?.summary ?? 'the audit has not run yet', unknownReason?.remedy);
    }
    if (this.#loop?.deref() !== loop) [this.#loop, this.#watch] = [new WeakRef(loop), new HealthPortWatch()];
    this.#waiting = false;

    const { families } = loop.desired.profile;
    let facts = await this.#round(view, families, context);
    while (this.options.oneShot && facts.unknownReason === UNCHECKED && !this.#watch.isTiming)
      facts = await this.#round(view, families, context);
    if (!this.options.oneShot || !this.#watch.isTiming) return facts;
    if (audit.graceMs > LONGEST_ONE_SHOT_WAIT_MS) {
      const summary = 'A health-check NodePort gave a wrong answer, but kube-proxy may still be catching up.';
      return { ...facts, unknownReason: { reason: 'settling', summary } };
    }
    // Timers may fire a moment early.
    await sleep(audit.graceMs + 10, undefined, { signal: context.signal });
    return this.#round(view, families, context);
  }

  async #round(view: ClusterView, families: readonly Family[], context: ReadContext): Promise<HealthPortFacts> {
    const { cache } = view;
    const { signal } = context;
    const { graceMs } = this.audit;
    const addressOf = (family: Family): string | undefined =>
      addressToAsk(family, cache.node?.internalIps ?? [], context);
    const perFamily = checksHealthPerFamily(context.history.lastKnown?.version);
    const ports = healthPortsOf(cache, families.filter(addressOf), perFamily);
    const asked = this.#watch.choose(ports);
    await mapConcurrently(asked, 2 * PORTS_A_ROUND, async (port) => {
      const target = joinHostPort(addressOf(port.family) ?? LOOPBACK[port.family], port.port);
      this.#watch.note(port, target, await askHealthPort(target, signal), performance.now());
    });

    const facts = {
      ports: ports.length,
      asked: asked.length,
      wrong: this.#watch.overdue(graceMs, performance.now()),
      unknownReason: this.#watch.unchecked(ports).length > 0 ? UNCHECKED : undefined,
    };
    if (facts.wrong.length === 0) this.#confirmedAt = -Infinity;
    else if (performance.now() - this.#confirmedAt > CONFIRMATION_LASTS_GRACES * graceMs) {
      const services = sampleOf(facts.wrong.map(({ service }) => service));
      const { agreed, current } = await witnessOf(view).confirm(services, signal);
      const wrong = facts.wrong.filter(({ service }) => agreed.includes(service));
      if (!current) return { ...facts, wrong, unknownReason: STALE_VIEW };
      this.#confirmedAt = performance.now();
    }
    return facts;
  }
}
