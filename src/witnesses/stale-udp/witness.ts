import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '../../lib/duration.ts';
import { IPVS_INTERFACE } from '../../model/network.ts';
import { readAddresses, readLinks } from '../../io/kernel/interfaces.ts';
import type { KernelPaths } from '../../io/kernel/procfs.ts';
import type { Flow } from '../../model/flow.ts';
import { dumpFlows } from '../../io/kernel/flows.ts';
import type { ClusterView } from '../../io/kubernetes/cluster-view.ts';
import { factsOf, Unavailable } from '../../model/reading.ts';
import type { ReadContext, Reader } from '../../model/collector.ts';
import { type AuditReader, LONGEST_ONE_SHOT_WAIT_MS, WAITING_PERIOD_MS } from '../drift/witness.ts';
import type { Listener } from '../../model/cluster-cache.ts';
import { cooldownAfter, Credit } from '../../model/cpu-budget.ts';
import { CONFIRMATION_LASTS_GRACES, sampleOf, STALE_VIEW } from '../api-confirmation.ts';
import { witnessOf } from '../../sources/cluster.ts';
import { cpuMeter } from '../../collectors/pacing.ts';
import type { UdpFlowFacts, UnknownReason } from '../../model/audit-facts.ts';
import { reconnectedBy } from '../drift/progress.ts';
import { nodePortAddresses } from '../../proxy/node-ports.ts';
import { flowFacts, StaleFlows, type UdpFlow } from './stale-flows.ts';

const INCOMPLETE: UnknownReason = {
  reason: 'incomplete',
  summary: 'There were more flows than could be read in time.',
};
const SETTLING: UnknownReason = {
  reason: 'settling',
  summary: 'Some UDP flows lead to no serving endpoint, but it is too early to tell whether they are in use.',
};
/** Long enough for a flow's timeout to show that it was wound up. */
const ONE_SHOT_LAST_SAMPLE_MS = 3 * SECOND;

/** Addresses on the node's inner interfaces. NodeLocal DNSCache puts a ClusterIP on one, and answers there itself. */
async function takenOver({ signal, snapshot }: ReadContext, nodeAddresses: readonly string[]): Promise<Set<string>> {
  const outer = [IPVS_INTERFACE, ...(factsOf(snapshot.network)?.uplinks.map(({ name }) => name) ?? [])];
  const inner = new Set(
    (await readLinks(signal)).filter(({ name }) => !outer.includes(name)).map(({ index }) => index),
  );
  const held = (await readAddresses(signal)).filter(({ index }) => inner.has(index)).map(({ address }) => address);
  return new Set(held.filter((address) => !nodeAddresses.includes(address)));
}

export class UdpFlowReader implements Reader<UdpFlowFacts> {
  readonly deadlineMs = 2 * MINUTE;
  private flows?: StaleFlows;
  /** The last sample, and until when its cost calls for keeping it. */
  private last?: { facts: UdpFlowFacts; keptUntil: number };
  private cooldownMs = 0;
  private readonly credit = new Credit();
  /** A UDP Service has changed since the last sample began. */
  private hasChanged = false;
  private confirmedAt = -Infinity;

  constructor(
    private readonly audit: AuditReader,
    private readonly options: { paths: KernelPaths; intervalMs: number; oneShot: boolean },
  ) {}

  readonly periodMs = (): number => {
    const { intervalMs } = this.options;
    return this.audit.loop && this.cooldownMs > 0 ? intervalMs : Math.min(intervalMs, WAITING_PERIOD_MS);
  };

  private readonly onChange: Listener = (service, before) => {
    const records = [before, this.flows?.desired.cache.services.get(service)];
    this.hasChanged ||= records.some((record) => record?.ports.some(({ protocol }) => protocol === 'UDP'));
  };

  async read(context: ReadContext): Promise<UdpFlowFacts> {
    const { audit, options } = this;
    const desired = audit.loop?.indexed ? audit.loop.desired : undefined;
    if (this.flows?.desired !== desired) {
      this.flows?.desired.cache.listeners.delete(this.onChange);
      desired?.cache.listeners.add(this.onChange);
      [this.flows, this.last] = [desired && new StaleFlows(desired), undefined];
    }
    const { flows } = this;
    // The audit collector reports why the view is of no use; one failure is enough.
    const view = await audit.connection.current(context).catch((error: unknown) => {
      throw error instanceof Unavailable ? new Unavailable('pending', error.gap.why, error.gap.fix) : error;
    });
    if (!flows) {
      const unknownReason = factsOf(context.snapshot.audit)?.unknownReason;
      return {
        ...flowFacts([]),
        unknownReason: unknownReason ?? { reason: 'pending', summary: 'The audit has not run yet.' },
      };
    }

    const { last, credit, hasChanged } = this;
    if (last && !credit.grantsRead(performance.now() >= last.keptUntil, hasChanged)) return last.facts;
    [this.last, this.hasChanged, this.cooldownMs] = [undefined, false, options.intervalMs];
    let facts = await this.sample(flows, view, context);
    const waits = options.oneShot && audit.graceMs <= LONGEST_ONE_SHOT_WAIT_MS;
    for (const pauseMs of waits ? [audit.graceMs + 10, ONE_SHOT_LAST_SAMPLE_MS] : []) {
      if (facts.unknownReason !== SETTLING) break;
      await sleep(pauseMs, undefined, { signal: context.signal });
      facts = await this.sample(flows, view, context);
    }
    // Timers may fire a moment early.
    this.last = { facts, keptUntil: performance.now() + this.cooldownMs - 10 };
    return facts;
  }

  private async sample(flows: StaleFlows, view: ClusterView, context: ReadContext): Promise<UdpFlowFacts> {
    const { paths, intervalMs } = this.options;
    const { graceMs } = this.audit;
    const { signal } = context;
    const spentMs = cpuMeter();
    const nodeAddresses = nodePortAddresses(context, view.cache.node?.internalIps ?? []);
    const dump = flows.startDump(nodeAddresses);
    const { families } = flows.desired.profile;
    const { complete } = await dumpFlows(paths, { families, protocol: 'UDP' }, signal, (flow) => {
      // The kernel gives no timeout for an offloaded flow.
      if (flow.timeoutSeconds !== undefined) dump.add(flow as Flow & UdpFlow, performance.now());
    });
    dump.end(performance.now());
    if (flows.size > 0) flows.forgetFlowsTo(await takenOver(context, nodeAddresses));
    this.cooldownMs = Math.max(intervalMs, cooldownAfter(spentMs(), intervalMs));

    const stale = flows.overdue(graceMs, reconnectedBy(view.reflectors));
    if (stale.length === 0) {
      this.confirmedAt = -Infinity;
      return {
        ...flowFacts([]),
        unknownReason: complete ? (flows.isSettling(graceMs) ? SETTLING : undefined) : INCOMPLETE,
      };
    }
    if (performance.now() - this.confirmedAt > CONFIRMATION_LASTS_GRACES * graceMs) {
      const { agreed, current } = await witnessOf(view).confirm(sampleOf(stale.map(({ service }) => service)), signal);
      if (!current)
        return { ...flowFacts(stale.filter(({ service }) => agreed.includes(service))), unknownReason: STALE_VIEW };
      this.confirmedAt = performance.now();
    }
    return flowFacts(stale);
  }
}
