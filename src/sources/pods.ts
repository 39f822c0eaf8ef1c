// Gathers what topology/ needs to tell this node's pods from other addresses.
import { dumpFlows } from '../io/kernel/flows.ts';
import { readAddressesAt } from '../io/kernel/interfaces.ts';
import type { KernelPaths } from '../io/kernel/procfs.ts';
import { getRoute } from '../io/kernel/routes.ts';
import { FAMILIES } from '../lib/ip.ts';
import { yieldIfBusy } from '../lib/yield.ts';
import type { ClusterCache } from '../model/cluster-cache.ts';
import type { ReadContext } from '../model/collector.ts';
import { LOCAL, unpackEndpoints } from '../model/kubernetes-records.ts';
import type { Network } from '../model/network.ts';
import { addressBytes } from '../netfilter/bytes.ts';
import type { Topology } from '../topology/links.ts';
import { type Pod, Pods } from '../topology/pods.ts';

const MOST_CLIENTS = 256;
const MOST_PORTS_ASKED = 3;

export interface PlacedEndpoint {
  readonly node: string;
  readonly local: boolean;
}

/** The endpoints that name a node, and that are `wanted`. */
export async function placedEndpoints(
  cache: ClusterCache | undefined,
  wanted: (address: string, local: boolean) => boolean,
  signal: AbortSignal,
): Promise<Map<string, PlacedEndpoint>> {
  const placed = new Map<string, PlacedEndpoint>();
  for (const slice of cache?.slices.values() ?? []) {
    if (!slice.nodes) continue;
    await yieldIfBusy(signal);
    for (const [index, { address, flags }] of unpackEndpoints(slice).entries()) {
      const [node, local] = [slice.nodes[index], (flags & LOCAL) !== 0];
      if (node && wanted(address, local)) placed.set(address, { node, local });
    }
  }
  return placed;
}

export interface PodSources {
  readonly paths: KernelPaths;
  readonly network: Network;
  readonly topology: Topology;
  readonly cache?: ClusterCache;
  readonly runtimeBridges?: readonly string[];
  /** Further addresses that may be pods behind a gateway port. */
  readonly candidates?: readonly string[];
}

async function conntrackClients(paths: KernelPaths, signal: AbortSignal): Promise<Set<string>> {
  const clients = new Set<string>();
  // Without conntrack's word, the endpoints remain.
  await dumpFlows(paths, { families: FAMILIES }, signal, ({ source, translated }) =>
    translated && clients.add(source).size >= MOST_CLIENTS ? 'stop' : undefined,
  ).catch(() => undefined);
  return clients;
}

/** Pods that are cut off, or only quiet, leave no neighbour entries. Their own namespaces still know their addresses. */
async function askPorts({ links }: Network, topology: Topology, signal: AbortSignal): Promise<Map<number, string[]>> {
  const found = new Map<number, string[]>();
  for (const bridge of links.filter((link) => topology.podBridges.some(({ name }) => name === link.name))) {
    const ports = links.filter(({ master, running, otherEnd }) => master === bridge.index && running && otherEnd);
    // The newest, since a leaked link is an old one.
    for (const { index, otherEnd } of ports.slice(-MOST_PORTS_ASKED)) {
      // A pod can end at any time.
      const addresses = otherEnd ? await readAddressesAt(otherEnd, signal).catch(() => []) : [];
      found.set(
        index,
        addresses.map(({ address }) => address),
      );
    }
  }
  return found;
}

export async function findPods(sources: PodSources, { history, signal }: ReadContext): Promise<Pods> {
  const { paths, network, topology, cache, runtimeBridges, candidates = [] } = sources;
  const { clusterCidrs: podRanges = [], podBridge } = history.lastKnown?.config ?? {};
  const gateways = network.links.filter(({ name }) => topology.gatewayPorts.includes(name)).map(({ index }) => index);
  const clients = gateways.length > 0 ? [...candidates, ...(await conntrackClients(paths, signal))] : [];
  const seen = new Set([...clients, ...network.neighbours.map(({ address }) => address)]);
  const placed = await placedEndpoints(
    gateways.length + topology.podBridges.length > 0 ? cache : undefined,
    (address, local) => local || seen.has(address),
    signal,
  );

  const behindGateway: Pod[] = [];
  for (const address of gateways.length > 0 ? new Set([...placed.keys(), ...clients]) : []) {
    const route = await getRoute({ destination: addressBytes(address) }, signal);
    const index = route.type === 'unicast' ? route.links.find((each) => gateways.includes(each)) : undefined;
    if (index !== undefined) behindGateway.push({ address, index });
  }
  const isElsewhere = (address: string): boolean => placed.get(address)?.local === false;
  const hints = { podRanges, podBridge, runtimeBridges, isElsewhere, behindGateway };
  const pods = new Pods(network, topology, hints);
  if (FAMILIES.some((family) => pods.living(family).length > 0)) return pods;
  return new Pods(network, topology, { ...hints, behindPort: await askPorts(network, topology, signal) });
}
