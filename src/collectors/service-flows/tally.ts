import type { Connections, Remote } from '../../drift/silent-paths.ts';
import type { Locator } from '../../io/kernel/locator.ts';
import { joinHostPort } from '../../lib/ip.ts';
import { yieldIfBusy } from '../../lib/yield.ts';
import type { ClusterCache } from '../../model/cluster-cache.ts';
import type { Flow } from '../../model/flow.ts';
import { frontendKey } from '../../model/frontend.ts';
import { unpackEndpoints } from '../../model/kubernetes-records.ts';
import type { FlowOrigin } from '../../model/service-flow-facts.ts';

/** About 4 MiB, for the length of one round. */
const MOST_GROUPS = 10_000;

/** Groups the translated flows that the node and its pods opened, by source, frontend and backend. */
export class Tally {
  /** Some flows were left out for lack of room. */
  overflowed = false;
  readonly #groups = new Map<string, { flow: Flow; origin: FlowOrigin; at: number; count: number }>();

  constructor(private readonly locator: Locator) {}

  add(flow: Flow, at: number): void {
    const origin = flow.translated && this.locator.originOf(flow.source);
    if (!origin) return;
    const key = [flow.protocol, flow.source, flow.destination, flow.destinationPort, flow.replySource].join(' ');
    const group = this.#groups.get(key);
    if (group) {
      group.count++;
      group.at = Math.max(group.at, at);
    } else if (this.#groups.size < MOST_GROUPS) this.#groups.set(key, { flow, origin, at, count: 1 });
    else this.overflowed = true;
  }

  /** Finds out where each backend is. One to which there is no route any more is left out. */
  async connections(cache: ClusterCache | undefined, signal: AbortSignal): Promise<Connections[]> {
    const backends = new Set([...this.#groups.values()].map(({ flow }) => flow.replySource));
    const nodes = await nodesOf(backends, cache, signal);
    const places = new Map<string, Remote | undefined>();
    for (const address of backends) {
      if (this.locator.originOf(address)) {
        places.set(address, undefined);
        continue;
      }
      const route = await this.locator.routeTo(address);
      if (!route) continue;
      // Calico gives nodes blocks that are smaller than the subnet, and the next hop tells them apart.
      const subnet = route.gateway ? `${route.subnet} via ${route.gateway}` : route.subnet;
      const node = nodes.get(address);
      places.set(address, { peer: node ? `node ${node}` : subnet, link: route.link, onLink: route.onLink });
    }
    return [...this.#groups.values()]
      .filter(({ flow }) => places.has(flow.replySource))
      .map(({ flow, ...group }) => ({
        ...group,
        source: flow.source,
        frontend: frontendKey({ ...flow, address: flow.destination, port: flow.destinationPort }),
        backend: joinHostPort(flow.replySource, flow.replySourcePort),
        remote: places.get(flow.replySource),
        leavesAs: flow.replyDestination,
      }));
  }
}

async function nodesOf(
  addresses: ReadonlySet<string>,
  cache: ClusterCache | undefined,
  signal: AbortSignal,
): Promise<Map<string, string>> {
  const nodes = new Map<string, string>();
  for (const slice of cache && addresses.size > 0 ? cache.slices.values() : []) {
    if (!slice.nodes) continue;
    await yieldIfBusy(signal);
    for (const [index, { address }] of unpackEndpoints(slice).entries()) {
      const node = slice.nodes[index];
      if (node && addresses.has(address)) nodes.set(address, node);
    }
  }
  return nodes;
}
