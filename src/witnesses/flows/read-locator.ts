// Tells whether an address is this node's, one of its pods', another node's or an outside host's.
import type { Remote } from './connections.ts';
import { readNetwork } from '../../io/kernel/network.ts';
import type { KernelPaths } from '../../io/kernel/procfs.ts';
import { getRoute } from '../../io/kernel/routes.ts';
import type { ClusterCache } from '../../model/cluster-cache.ts';
import type { ReadContext } from '../../model/collector.ts';
import type { FlowOrigin } from '../../model/service-flow-facts.ts';
import { addressBytes, addressText, subnetOf } from '../../netfilter/bytes.ts';
import { isOnAnotherNode } from '../../topology/backends.ts';
import { describeTopology } from '../../topology/links.ts';
import { findPods, placedEndpoints } from '../../sources/pods.ts';

export interface Locator {
  /** Undefined for an address that is not on this node. */
  originOf(address: string): FlowOrigin | undefined;
  /** An outside host is left out, as is one to which there is no route. */
  locate(backends: ReadonlySet<string>): Promise<Map<string, Remote | 'here'>>;
}

const MOST_REMEMBERED = 5000;
/** The share of the pod range that a node gets by default. */
const NODE_PREFIX_LENGTH = { 4: 24, 16: 64 };

export async function readLocator(
  paths: KernelPaths,
  cache: ClusterCache | undefined,
  context: ReadContext,
): Promise<Locator> {
  const { signal, history } = context;
  const podRanges = history.lastKnown?.config?.clusterCidrs ?? [];
  const network = await readNetwork(signal);
  const topology = describeTopology(network, podRanges);
  const pods = await findPods({ paths, network, topology, cache }, context);
  const own = new Set(network.addresses.map(({ address }) => address));
  // A busy node has many flows from each of a few addresses.
  const origins = new Map<string, FlowOrigin | undefined>();
  function originOf(address: string): FlowOrigin | undefined {
    if (origins.has(address)) return origins.get(address);
    const origin = own.has(address) ? 'node' : pods.isLocal(address) ? 'pod' : undefined;
    if (origins.size < MOST_REMEMBERED) origins.set(address, origin);
    return origin;
  }

  async function remoteAt(address: string, node: string | undefined): Promise<Remote | undefined> {
    const destination = addressBytes(address);
    const route = await getRoute({ destination }, signal, true);
    if (route.type !== 'unicast') return undefined;
    const links = network.links.filter(({ index }) => route.links.includes(index));
    const gateway = route.gateway && addressText(route.gateway);
    const hasOwnGateway = route.prefixLength > 0 && gateway !== undefined && !topology.gateways.includes(gateway);
    if (!isOnAnotherNode(address, { node, links, hasOwnGateway }, podRanges)) return undefined;
    const length = NODE_PREFIX_LENGTH[destination.length === 4 ? 4 : 16];
    // Calico gives nodes blocks that are smaller than the subnet, and the next hop tells them apart.
    const subnet = `${addressText(subnetOf(destination, length).low)}/${length}${gateway ? ` via ${gateway}` : ''}`;
    return {
      peer: node ? `node ${node}` : subnet,
      node,
      link: links.map(({ name }) => name).join(' or '),
      linkAddresses: network.addresses.flatMap((each) => (route.links.includes(each.index) ? each.address : [])),
      // A route with several next hops names no one gateway.
      onLink: !gateway && route.links.length === 1,
    };
  }

  return {
    originOf,
    async locate(backends) {
      const placed = await placedEndpoints(backends.size > 0 ? cache : undefined, (each) => backends.has(each), signal);
      const places = new Map<string, Remote | 'here'>();
      for (const address of backends) {
        const endpoint = placed.get(address);
        const isHere = originOf(address) !== undefined || endpoint?.local;
        const place = isHere ? 'here' : await remoteAt(address, endpoint?.node);
        if (place) places.set(address, place);
      }
      return places;
    },
  };
}
