// Which addresses are living pods of this node. An address that was once seen on a link is not enough.
import { cidrsOf, inAnyCidr } from '../lib/cidrs.ts';
import { type Family, familyOf } from '../lib/ip.ts';
import type { Network, NetworkInterface } from '../model/network.ts';
import { holdsMainNetwork, isPodLink, type Topology } from './links.ts';
import { ownerOfLink } from './owners.ts';

export interface Pod {
  readonly address: string;
  /** The link by which the node routes to it: its own, a bridge or a gateway port. */
  readonly index: number;
}

/** What the node's links do not show. */
export interface PodHints {
  /** The cluster's, where kube-proxy knows them. */
  readonly podRanges: readonly string[];
  /** The bridge by which kube-proxy recognises pods. */
  readonly podBridge?: string;
  /** Those that a container runtime's rules name. */
  readonly runtimeBridges?: readonly string[];
  /** Whether an endpoint at this address names another node. */
  readonly isElsewhere?: (address: string) => boolean;
  /** The local endpoints and conntrack's clients that are routed to a gateway port. Nothing else shows pods there. */
  readonly behindGateway?: readonly Pod[];
  /** The addresses on the other end of a bridge's port, by the port. They show a pod that the node has never reached. */
  readonly behindPort?: ReadonlyMap<number, readonly string[]>;
}

const LINK_LOCAL = /^(169\.254\.|fe80:)/;

/** A leaked veth keeps its neighbour entry, but its route goes with its pod. */
const isPodsEnd = (link: NetworkInterface | undefined): link is NetworkInterface =>
  link !== undefined && isPodLink(link) && link.running && link.otherEnd !== undefined;

/** Those on one bridge, and whether a port of it leads to other nodes' pods, as with Weave Net. */
function onBridge(network: Network, bridge: number, hints: PodHints): { pods: Pod[]; shared: boolean } {
  // A finished pod's neighbour entry stays for hours, but the bridge forgets its hardware address with its port.
  const portOf = new Map(
    network.bridgeTable.flatMap((each) => (each.bridge === bridge ? [[each.hardware, each.port]] : [])),
  );
  const neighbours = network.neighbours.filter(({ index }) => index === bridge);
  const pods: Pod[] = [];
  let shared = false;
  for (const port of network.links.filter(({ master, running }) => master === bridge && running)) {
    const behind = neighbours.filter(({ hardware = '' }) => portOf.get(hardware) === port.index);
    const isTrunk =
      !isPodsEnd(port) ||
      ownerOfLink(port.name, 'overlay') !== undefined ||
      new Set(behind.map(({ hardware }) => hardware)).size > 1 ||
      behind.some(({ address }) => hints.isElsewhere?.(address));
    const addresses = hints.behindPort?.get(port.index) ?? behind.map(({ address }) => address);
    if (isTrunk) shared = true;
    else pods.push(...addresses.map((address) => ({ address, index: bridge })));
  }
  return { pods, shared };
}

export class Pods {
  readonly #byAddress = new Map<string, Pod>();
  readonly #inOwnSubnet: (address: string) => boolean;

  constructor(network: Network, topology: Topology, hints: PodHints) {
    const links = new Map(network.links.map((link) => [link.index, link]));
    const own = new Set(network.addresses.map(({ address }) => address));
    const isOutward = (name: string): boolean =>
      topology.uplinks.some((each) => each.name === name) || topology.gatewayPorts.includes(name);
    const inRanges = inAnyCidr(hints.podRanges);
    const fits = (address: string): boolean =>
      inRanges(address) || cidrsOf(familyOf(address), hints.podRanges).length === 0;
    const add = (pod: Pod): unknown =>
      own.has(pod.address) || LINK_LOCAL.test(pod.address) || this.#byAddress.set(pod.address, pod);

    for (const { type, network: address, prefixLength, index = 0, hasGateway } of network.routes) {
      const link = links.get(index);
      const isHostRoute = type === 'unicast' && !hasGateway && prefixLength === (address.includes(':') ? 128 : 32);
      if (!isHostRoute || !isPodsEnd(link) || isOutward(link.name)) continue;
      // Calico and the clouds' CNIs may hand out addresses that kube-proxy's range does not hold.
      if (fits(address) || ownerOfLink(link.name, 'podLink')) add({ address, index });
    }
    for (const pod of hints.behindGateway ?? []) if (fits(pod.address) && !hints.isElsewhere?.(pod.address)) add(pod);

    const subnets: string[] = [];
    const outOfRange: Pod[] = [];
    for (const bridge of topology.podBridges) {
      const link = network.links.find(({ name }) => name === bridge.name);
      if (!link?.running || hints.runtimeBridges?.includes(bridge.name)) continue;
      const { pods, shared } = onBridge(network, link.index, hints);
      const mayHoldPods = (address: string): boolean => {
        const family = familyOf(address) ?? 'IPv4';
        return (
          holdsMainNetwork(bridge, family, topology, { ...hints, podRanges: cidrsOf(family, hints.podRanges) }) !==
          false
        );
      };
      for (const pod of pods) {
        if (mayHoldPods(pod.address)) add(pod);
        else if (ownerOfLink(bridge.name, 'podBridge')) outOfRange.push(pod);
      }
      for (const { address, prefixLength } of shared ? [] : bridge.addresses)
        if (mayHoldPods(address)) subnets.push(`${address}/${prefixLength}`);
    }
    // A secondary network needs a main one beside it. A CNI's bridge that stands alone has the wrong subnet.
    if (this.#byAddress.size === 0 && !topology.hasUnbridgedPods) outOfRange.forEach(add);
    this.#inOwnSubnet = inAnyCidr(subnets);
  }

  /** The living pods, which are the only ones to trace from. */
  living(family: Family): Pod[] {
    return [...this.#byAddress.values()].filter(({ address }) => familyOf(address) === family);
  }

  at(address: string): Pod | undefined {
    return this.#byAddress.get(address);
  }

  /** Whether a pod at this address is or was on this node. One that has been silent for minutes may not show. */
  isLocal(address: string): boolean {
    return this.#byAddress.has(address) || this.#inOwnSubnet(address);
  }
}
