import { dumpFlows } from '../../io/kernel/flows.ts';
import { IPVS_INTERFACE } from '../../model/network.ts';
import { readAddresses, readLinks } from '../../io/kernel/interfaces.ts';
import { MINUTE, SECOND } from '../../lib/duration.ts';
import { FAMILIES, familyOf } from '../../lib/ip.ts';
import type { ReadContext, Reader, Readers } from '../../model/collector.ts';
import { migrationPeriodMs } from '../../model/cpu-budget.ts';
import { frontendKey } from '../../model/frontend.ts';
import {
  type MigrationPaths,
  type MigrationFlowFacts,
  type NodePortUse,
  USE_REMEMBERED_MS,
} from '../../model/migration-facts.ts';
import { factsOf } from '../../model/reading.ts';
import { isLocalhost, narrowsToPrimary, servesLocalhost } from '../../proxy/migration/lost-addresses.ts';
import { primaryAddresses } from '../../proxy/node-ports.ts';
import type { CollectorOptions } from '../../collectors/collector.ts';
import { cpuMeter } from '../../collectors/pacing.ts';
import { clusterOf } from '../../diagnosis/cluster.ts';

const MOST_ADDRESSES = 32;

async function ownAddresses(signal: AbortSignal): Promise<Set<string>> {
  const ipvs = (await readLinks(signal)).find(({ name }) => name === IPVS_INTERFACE)?.index;
  return new Set((await readAddresses(signal)).flatMap(({ index, address }) => (index === ipvs ? [] : address)));
}

/** Looks rarely, and only where the answer matters, so it remembers what it saw. */
export class MigrationFlowReader implements Reader<MigrationFlowFacts> {
  readonly deadlineMs = MINUTE;
  readonly #uses = new Map<string, NodePortUse>();
  #primary: readonly string[] = [];
  #complete = true;
  #dueAt = 0;

  constructor(
    private readonly options: Pick<CollectorOptions, 'paths' | 'intervalMs' | 'nodeIp'>,
    private readonly earlier: Partial<Readers>,
  ) {}

  readonly periodMs = (): number => Math.max(SECOND, this.options.intervalMs, this.#dueAt - performance.now());

  async read(context: ReadContext): Promise<MigrationFlowFacts> {
    const ports = factsOf(context.snapshot.service_paths)?.migration;
    if (ports && ports.nodePorts.length + ports.healthCheckPorts.length > 0) await this.#look(ports, context);
    for (const { address, seenAt } of this.#uses.values()) {
      if (performance.now() - seenAt > USE_REMEMBERED_MS || this.#primary.includes(address)) this.#uses.delete(address);
    }
    return { uses: [...this.#uses.values()], primaryAddresses: this.#primary, complete: this.#complete };
  }

  async #look(ports: MigrationPaths, context: ReadContext): Promise<void> {
    const { paths, intervalMs, nodeIp } = this.options;
    const { snapshot, history, signal } = context;
    const uncounted = servesLocalhost(history) && !factsOf(snapshot.kubeproxy)?.countedUses?.localhostNodePorts;
    const narrows = narrowsToPrimary(history);
    if (!uncounted && !narrows) return;

    const cache = snapshot.audit.state === 'ok' ? await clusterOf(this.earlier, context) : '';
    const spentMs = cpuMeter();
    const cluster = typeof cache === 'string' ? undefined : cache;
    const primary = (this.#primary = primaryAddresses({ snapshot, history, policy: { nodeIp }, cluster }));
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

    this.#complete = true;
    if (families.length > 0) {
      const seenAt = performance.now();
      const { complete } = await dumpFlows(paths, { families, replied: true }, signal, (flow) => {
        const { family, protocol, source: client, destination: address, destinationPort: port } = flow;
        if (!isLost(address)) return;
        const key = frontendKey({ family, protocol, port });
        // The exporter's own probes of the health checks are no use.
        const isUse = flow.translated ? nodePorts.has(key) : healthCheckPorts.has(key) && !own.has(client);
        const hasRoom = this.#uses.has(address) || this.#uses.size < MOST_ADDRESSES;
        if (isUse && hasRoom) this.#uses.set(address, { address, port, client, seenAt });
      });
      this.#complete = complete;
    }
    this.#dueAt = performance.now() + migrationPeriodMs(spentMs(), intervalMs);
  }
}
