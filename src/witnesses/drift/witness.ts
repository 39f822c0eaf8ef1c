import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '../../lib/duration.ts';
import { releaseFreedMemory } from '../../io/kernel/libc.ts';
import type { KernelPaths } from '../../io/kernel/procfs.ts';
import type { ClusterView } from '../../io/kubernetes/cluster-view.ts';
import { factsOf } from '../../model/reading.ts';
import type { ReadContext, Reader } from '../../model/collector.ts';
import { AuditLoop } from './read-loop.ts';
import type { Timing } from './auditor.ts';
import { Connection, type ConnectionOptions, witnessOf } from '../../sources/cluster.ts';
import type { AuditFacts } from '../../model/audit-facts.ts';
import { programmedReader } from '../../sources/programmed/reader.ts';
import type { ClusterCache } from '../../model/cluster-cache.ts';
import { readyLocalEndpoints } from '../health-ports/health-ports.ts';
import { Grace } from './progress.ts';
import { familiesWithServices, profileNode } from '../../proxy/node-profile.ts';

type Judgement = Pick<AuditFacts, 'comparison' | 'unknownReason'>;

/** While it waits for the API server or for kube-proxy, a read costs nothing. */
export const WAITING_PERIOD_MS = SECOND;
export const LONGEST_ONE_SHOT_WAIT_MS = 30 * SECOND;

function localPolicyBackends(cache: ClusterCache): AuditFacts['localPolicyBackends'] {
  const backends = [];
  for (const [service, { externalLocal }] of cache.services) {
    for (const slice of externalLocal ? cache.slicesOf(service) : [])
      backends.push(...(readyLocalEndpoints([slice]) ?? []).map((address) => ({ service, address })));
  }
  return backends;
}

export class AuditReader implements Reader<AuditFacts> {
  readonly deadlineMs = 3 * MINUTE;
  readonly connection: Connection;
  /** Absent while there is nothing to judge against. */
  loop?: AuditLoop;
  graceMs: number;
  private readonly grace: Grace;
  private loopKey = '';
  /** As of the last read: the period is asked for many times in a scrape, and this looks at every difference. */
  private nextDecisionAt = 0;

  constructor(private readonly options: ConnectionOptions & Timing & { paths: KernelPaths }) {
    this.connection = new Connection(options, () => this.endLoop());
    this.grace = new Grace(options.graceMs);
    this.graceMs = options.graceMs;
  }

  readonly periodMs = (): number => {
    const untilDecisionMs = this.loop ? this.nextDecisionAt - performance.now() : 0;
    return Math.min(this.options.intervalMs, Math.max(WAITING_PERIOD_MS, untilDecisionMs));
  };

  async read(context: ReadContext): Promise<AuditFacts> {
    const view = await this.connection.current(context);
    const judgement = await this.judge(view, context);
    const { cache } = view;
    const { clockOffsetMs } = this.connection.client;
    return {
      ...judgement,
      families: familiesWithServices(cache, context),
      apiAddresses: this.connection.apiEndpoints().map(({ address }) => address),
      localPolicyBackends: localPolicyBackends(cache),
      deletingLoadBalancers: [...cache.deleting]
        .sort(([a, first], [b, second]) => first - second || (a < b ? -1 : 1))
        .map(([service, deletedAt]) => ({ service, since: deletedAt - clockOffsetMs })),
      memory: { bytes: this.loop?.bytes ?? cache.bytes, budgetBytes: this.options.memoryBudgetBytes },
    };
  }

  private async judge(view: ClusterView, context: ReadContext): Promise<Judgement> {
    const { options } = this;
    const durations = factsOf(context.snapshot.kubeproxy)?.page.syncDuration ?? {};
    const minSyncPeriodMs = context.history.lastKnown?.config?.minSyncPeriodMs ?? 0;
    this.graceMs = this.grace.update(durations, minSyncPeriodMs, performance.now());
    const { profile, unknownReason } = profileNode(view.cache, view.options.nodeName, context);
    // A new kube-proxy process rewrites its rules, so what was seen before it no longer counts.
    const key = JSON.stringify([profile, context.history.run?.watchedSince]);
    if (key !== this.loopKey) this.endLoop();
    this.loopKey = key;
    if (!profile) return { unknownReason };
    const reader = programmedReader(profile.mode, options.paths, () => view.cache.node?.internalIps ?? []);
    if (!reader) {
      return {
        unknownReason: { reason: 'unknown_mode', summary: `This exporter does not know the mode "${profile.mode}".` },
      };
    }

    const { cache, reflectors } = view;
    // The first pass is the peak, and the lists that came before it have left much unused.
    if (!this.loop) releaseFreedMemory();
    const loop = (this.loop ??= new AuditLoop({ cache, reflectors, ...witnessOf(view) }, profile, reader, options));
    let judgement = await loop.audit(context, this.graceMs, options.oneShot);
    if (options.oneShot && judgement.unknownReason?.reason === 'settling' && this.graceMs <= LONGEST_ONE_SHOT_WAIT_MS) {
      // Timers may fire a moment early.
      await sleep(this.graceMs + 10, undefined, { signal: context.signal });
      judgement = await loop.audit(context, this.graceMs, true);
    }
    this.nextDecisionAt = loop.nextDecisionAt;
    return { ...judgement, unknownReason: unknownReason ?? judgement.unknownReason };
  }

  private endLoop(): void {
    this.loop?.close();
    this.loop = undefined;
    this.nextDecisionAt = 0;
  }

  close(): void {
    this.connection.close();
  }
}
