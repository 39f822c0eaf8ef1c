// UDP has no handshake, so a client that keeps sending keeps its conntrack entry, and with it a backend that is gone.
import { SECOND } from '../../lib/duration.ts';
import { joinHostPort } from '../../lib/ip.ts';
import type { Desired } from '../../proxy/desired.ts';
import { MOST_NAMED, type StaleFlowKind, type UdpFlowFacts } from '../../model/audit-facts.ts';
import type { Flow } from '../../model/flow.ts';
import { frontendKey, type FrontendKey, parseFrontendKey } from '../../model/frontend.ts';

/** More than enough to raise the check, however many flows a node has. */
export const MOST_TRACKED = 5000;
/** Timeouts are told in whole seconds. */
const EXPIRY_JITTER_MS = 1.2 * SECOND;

/** What is needed of a conntrack entry. */
export type UdpFlow = Omit<Flow, 'protocol' | 'replyDestination' | 'id'> & { id?: number; timeoutSeconds: number };

/** Takes in the flows of one dump. Nothing counts until it has ended. */
export interface Dump {
  add(flow: UdpFlow, now: number): void;
  isEmpty(): boolean;
  end(now: number): void;
}

export interface TrackedFlow {
  readonly service: string;
  readonly client: string;
  /** Absent for a flow that was never translated. */
  readonly backend?: string;
  readonly kind: StaleFlowKind;
  /** The Service's address, or the node's for a NodePort. */
  readonly destination: string;
  readonly flow: string;
  readonly since: number;
  seenAt: number;
  expiresAt: number;
  /** A packet went through after this time. */
  usedAfter: number;
  /** None went through after this time. */
  idleSince: number;
}

/** Follows the UDP flows that lead nowhere, from one dump to the next. Times are `performance.now()` milliseconds. */
export class StaleFlows {
  private tracked = new Map<string, TrackedFlow>();
  private firstDumpEndedAt?: number;

  constructor(readonly desired: Desired) {}

  startDump(nodePortAddresses: readonly string[]): Dump {
    const found = new Map<string, TrackedFlow>();
    const serving = new Map<FrontendKey, Set<string>>();
    // The addresses of one Service port share their backends, and so one set of them.
    const byPort = new Map<string, Set<string>>();
    const backendsAt = (key: FrontendKey): Set<string> => {
      const { family, address, port } = parseFrontendKey(key);
      const id = [family, address ? 'port' : 'NodePort', port, this.desired.ownersOf(key).join()].join(' ');
      const backends = byPort.get(id) ?? new Set(this.desired.serving(key));
      byPort.set(id, backends);
      return backends;
    };
    const add: Dump['add'] = (flow, now) => {
      const key = this.frontendOf(flow, nodePortAddresses);
      if (!key) return;
      const backends = serving.get(key) ?? backendsAt(key);
      serving.set(key, backends);
      if (backends.has(joinHostPort(flow.replySource, flow.replySourcePort))) return;
      // With no backend to be had, or with something that answers at that address, nothing is being missed.
      if (!flow.translated && (backends.size === 0 || flow.replied)) return;
      const id = [flow.id, flow.source, flow.sourcePort, key].join(' ');
      if (found.size < MOST_TRACKED || this.tracked.has(id)) found.set(id, this.follow(id, key, flow, now));
    };
    const end: Dump['end'] = (now) => {
      this.tracked = found;
      this.firstDumpEndedAt ??= now;
    };
    return { add, end, isEmpty: () => found.size === 0 };
  }

  private frontendOf(flow: UdpFlow, nodePortAddresses: readonly string[]): FrontendKey | undefined {
    const { family, destination, destinationPort: port } = flow;
    const direct = frontendKey({ family, protocol: 'UDP', address: destination, port });
    if (this.desired.wants(direct)) return direct;
    if (!nodePortAddresses.includes(destination)) return undefined;
    const nodePort = frontendKey({ family, protocol: 'UDP', port });
    return this.desired.wants(nodePort) ? nodePort : undefined;
  }

  private follow(id: string, key: FrontendKey, flow: UdpFlow, now: number): TrackedFlow {
    const expiresAt = now + flow.timeoutSeconds * SECOND;
    const known = this.tracked.get(id);
    if (known) {
      if (Math.abs(expiresAt - known.expiresAt) > EXPIRY_JITTER_MS) {
        known.usedAfter = known.seenAt;
        known.idleSince = now;
        known.expiresAt = expiresAt;
      }
      known.seenAt = now;
      return known;
    }
    const route = `${joinHostPort(flow.source, flow.sourcePort)} to ${joinHostPort(flow.destination, flow.destinationPort)}`;
    const backend = joinHostPort(flow.replySource, flow.replySourcePort);
    return {
      service: this.desired.ownersOf(key)[0] ?? key,
      client: flow.source,
      backend: flow.translated ? backend : undefined,
      kind: flow.translated ? 'stale_backend' : 'untranslated',
      destination: flow.destination,
      flow: flow.translated ? `${route} leads to ${backend}, which is not serving` : `${route} was never translated`,
      since: now,
      seenAt: now,
      expiresAt,
      usedAfter: -Infinity,
      idleSince: now,
    };
  }

  get size(): number {
    return this.tracked.size;
  }

  forgetFlowsTo(addresses: ReadonlySet<string>): void {
    for (const [id, { destination }] of this.tracked) if (addresses.has(destination)) this.tracked.delete(id);
  }

  /** Those that carried a packet after the grace, counting no time before `from`. */
  overdue(graceMs: number, from: number): TrackedFlow[] {
    return [...this.tracked.values()].filter(({ since, usedAfter }) => usedAfter - Math.max(since, from) >= graceMs);
  }

  /** A flow of the first dump may have been stale for days: whether one is yet to be seen idle or overdue. */
  isSettling(graceMs: number): boolean {
    const first = [...this.tracked.values()].filter(({ since }) => since <= (this.firstDumpEndedAt ?? Infinity));
    return first.some(
      ({ since, seenAt, usedAfter, idleSince }) => seenAt - idleSince < graceMs || usedAfter - since >= graceMs,
    );
  }
}

export function flowFacts(flows: readonly TrackedFlow[]): UdpFlowFacts {
  const count = (kind: StaleFlowKind): number => flows.filter((flow) => flow.kind === kind).length;
  return {
    stale: { stale_backend: count('stale_backend'), untranslated: count('untranslated') },
    examples: flows
      .slice(0, MOST_NAMED)
      .map(({ service, client, backend, kind, flow }) => ({ service, client, backend, kind, flow })),
  };
}
