import { type IptablesStore, type Lab, type LabNode, type ProxyMode, waitFor } from '../harness/index.ts';
import { socketArgs } from './explain-client.ts';
import type { Outcome } from './probe-agent.ts';
import { type Probe, startProbe } from './probe.ts';
import { type SavedTables, saveTables } from './random-iptables.ts';
import { type Connection, planServices } from './services.ts';
import { buildTopology, listeners, namespaceOf } from './topology.ts';

export interface TestbedOptions {
  name: string;
  mode: ProxyMode;
  /** The store that kube-proxy uses. */
  store: IptablesStore;
  /** Whether the exporter may read the API server. */
  api: boolean;
}

export const reachedBackend = ({ backends }: Connection, outcome: Outcome): boolean =>
  'address' in outcome && backends.some(({ address, port }) => address === outcome.address && port === outcome.port);

export function describeConnection({ service, frontend, origin, family }: Connection, outcomes: Outcome[]): string {
  const seen = outcomes.map((outcome) =>
    'error' in outcome ? outcome.error : `${outcome.address} port ${outcome.port}`,
  );
  return `${origin} to the IPv${family} ${frontend} of ${service}: ${seen.join(', ')}`;
}

/** A node with kube-proxy, the exporter, pods, Services and a network beyond it. */
export class Testbed {
  savedTables: SavedTables = new Map();

  private constructor(
    readonly node: LabNode,
    readonly probe: Probe,
    readonly connections: Connection[],
  ) {}

  static async start(lab: Lab, { name, mode, store, api }: TestbedOptions, number: number): Promise<Testbed> {
    const guest = mode === 'ipvs' ? await lab.bootGuest() : undefined;
    const relay = await lab.addRelay(name);
    const [node, wan] = await Promise.all([
      // A periodic sync would move kube-proxy's rules between a trace and its connections.
      lab.addNode(name, { mode, store, guest, relay, ipv6: true, start: false, syncPeriod: '24h' }),
      lab.addHost(`${name}-wan`, { guest, ipv6: true }),
    ]);
    const { manifests, connections } = planServices(node, number);
    const [probe] = await Promise.all([startProbe(node), buildTopology(node, wan), lab.api.createAll(manifests)]);
    await probe('listen', listeners(node));
    await node.kubeProxy.start();

    const testbed = new Testbed(node, probe, connections);
    // The first sync of one family says nothing of the other's.
    const last = connections.filter(({ service, origin }) => service === 'remote' && origin === 'routed');
    await waitFor(`Services to work on ${name}`, async () => (await testbed.surprises(last)).length === 0, {
      explain: async () => `${(await testbed.surprises(last)).join('\n')}\n${node.logTails()}`,
    });
    await node.kubeProxy.waitUntilIdle();
    testbed.savedTables = await saveTables(node, testbed.stores);
    await node.startExporter({ api, args: socketArgs(node) });
    return testbed;
  }

  get stores(): IptablesStore[] {
    return this.node.kernel.isGuest ? ['legacy'] : ['legacy', 'nft'];
  }

  /** Makes each connection often enough that every backend is likely to be picked. */
  connect(connections: Connection[], milliseconds: number): Promise<Outcome[][]> {
    const groups = connections.map(({ origin, address, port, backends }) =>
      Array.from({ length: backends.length > 1 ? 6 : 2 }, () => ({
        namespace: namespaceOf(this.node, origin),
        address,
        port,
      })),
    );
    return this.probe('connect', { groups, milliseconds });
  }

  /** The connections that do not fare as they should with kube-proxy's rules alone. */
  async surprises(connections = this.connections): Promise<string[]> {
    const surprising = async (tried: Connection[]) =>
      (await this.connect(tried, 1000))
        .map((outcomes, index) => ({ connection: tried[index]!, outcomes }))
        .filter(({ connection, outcomes }) =>
          outcomes.some((outcome) => reachedBackend(connection, outcome) !== connection.works),
        );
    const first = await surprising(connections);
    // A busy guest may not accept hundreds of connections in time, so those that went unanswered are made again.
    const late = first.filter(({ connection }) => connection.works);
    const again = late.length > 0 ? await surprising(late.map(({ connection }) => connection)) : [];
    return [...first.filter(({ connection }) => !connection.works), ...again].map(({ connection, outcomes }) =>
      describeConnection(connection, outcomes),
    );
  }

  /** All that a round may change, without counters, comments or the order of tables. */
  async configuration(): Promise<string[]> {
    const text = await this.node.sh(`
      ${[...this.savedTables.keys()].map((command) => `${command}-save`).join('\n')}
      ${this.node.kernel.isGuest ? '' : 'nft list tables'}
      for family in -4 -6; do ip $family rule; ip $family route show table all; done
      cd /proc/sys/net
      grep . ipv?/conf/*/forwarding ipv4/conf/*/rp_filter ipv4/conf/*/src_valid_mark bridge/*`);
    const lines = text.replaceAll(/\[\d+:\d+]/g, '').split('\n');
    return lines.filter((line) => !line.startsWith('#')).toSorted();
  }
}
