import { IPVS_INTERFACE } from '../../model/network.ts';
import { readAddresses, readLinks } from '../../io/kernel/interfaces.ts';
import { MINUTE, SECOND } from '../../lib/duration.ts';
import { FAMILIES, familyOf } from '../../lib/ip.ts';
import type { ReadContext, Witness } from '../../model/collector.ts';
import { migrationPeriodMs } from '../../model/cpu-budget.ts';
import { frontendKey } from '../../model/frontend.ts';
import { type MigrationFlowFacts, type NodePortUse, USE_REMEMBERED_MS } from '../../model/migration-facts.ts';
import { factsOf } from '../../model/reading.ts';
import { isLocalhost, narrowsToPrimary, servesLocalhost } from '../../proxy/migration/lost-addresses.ts';
import { primaryAddresses } from '../../proxy/node-ports.ts';
import { cpuMeter } from '../../lib/cpu-meter.ts';
import type { NodeOptions, Sources } from '../../sources/sources.ts';

const MOST_ADDRESSES = 32;

async function ownAddresses(signal: AbortSignal): Promise<Set<string>> {
  const ipvs = (await readLinks(signal)).find(({ name }) => name === IPVS_INTERFACE)?.index;
  return new Set((await readAddresses(signal)).flatMap(({ index, address }) => (index === ipvs ? [] : address)));
}

/** Absent where the answer does not matter. */
type Look = (MigrationFlowFacts & { readonly costMs: number }) | undefined;

/** Looks rarely, so it remembers what it saw. */
export class NodePortUseWitness implements Witness<MigrationFlowFacts, Look> {
  readonly deadlineMs = MINUTE;
  #facts: MigrationFlowFacts = { uses: [], primaryAddresses: [], complete: true };
  #dueAt = 0;

  constructor(
    private readonly options: Pick<NodeOptions, 'intervalMs' | 'nodeIp'>,
    private readonly sources: Sources,
  ) {}

  advance(look: Look, now: number): MigrationFlowFacts {
    const { primaryAddresses: primary, complete } = look ?? this.#facts;
    if (look) this.#dueAt = now + migrationPeriodMs(look.costMs, this.options.intervalMs);
    const newest = new Map([...this.#facts.uses, ...(look?.uses ?? [])].map((use) => [use.address, use]));
    const uses = [...newest.values()].filter(
      ({ address, seenAt }) => now - seenAt <= USE_REMEMBERED_MS && !primary.includes(address),
    );
    return (this.#facts = { uses: uses.slice(0, MOST_ADDRESSES), primaryAddresses: primary, complete });
  }

  nextInMs(now: number): number {
    return Math.max(SECOND, this.options.intervalMs, this.#dueAt - now);
  }

  async sample(context: ReadContext): Promise<Look> {
    const ports = factsOf(context.snapshot.service_paths)?.migration;
    if (!ports || ports.nodePorts.length + ports.healthCheckPorts.length === 0) return undefined;
    const { nodeIp } = this.options;
    const { snapshot, history, signal } = context;
    const uncounted = servesLocalhost(history) && !factsOf(snapshot.kubeproxy)?.countedUses?.localhostNodePorts;
    const narrows = narrowsToPrimary(history);
    if (!uncounted && !narrows) return undefined;

    const cluster = await this.sources.cluster?.cacheIfCurrent(context);
    const spentMs = cpuMeter();
    const primary = primaryAddresses({ snapshot, history, policy: { nodeIp }, cluster });
    const own = await ownAddresses(signal);
    // Without a primary address to compare with, no address can be called a second one.
    const isLost = (address: string): boolean =>
      isLocalhost(address)
        ? uncounted
        : narrows && own.has(address) && primary.length > 0 && !primary.includes(address);
    const [nodePorts, healthCheckPorts] = [new Set(ports.nodePorts), new Set(ports.healthCheckPorts)];
    const families = FAMILIES.filter(
      (family) =>
        [...nodePorts, ...healthCheckPorts].some((key) => key.includes('[') === (family === 'IPv6')) &&
        [...own].some((address) => familyOf(address) === family && isLost(address)),
    );

    const uses = new Map<string, NodePortUse>();
    const { complete } = await this.sources.conntrack.walk({ families, replied: true }, signal, (flow, seenAt) => {
      const { family, protocol, source: client, destination: address, destinationPort: port } = flow;
      if (!isLost(address)) return;
      const key = frontendKey({ family, protocol, port });
      // The exporter's own probes of the health checks are no use.
      const isUse = flow.translated ? nodePorts.has(key) : healthCheckPorts.has(key) && !own.has(client);
      if (isUse && uses.size < MOST_ADDRESSES) uses.set(address, { address, port, client, seenAt });
    });
    return { uses: [...uses.values()], primaryAddresses: primary, complete, costMs: spentMs() };
  }
}
