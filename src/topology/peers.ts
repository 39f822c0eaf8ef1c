// The other nodes, as this one's routes and the Services' backends show them, and where each may be probed.
import { addressBytes, addressText, cidrsOf, inAnyCidr, subnetOf } from '../lib/cidrs.ts';
import { type Family, familyIn } from '../lib/ip.ts';
import { IPVS_INTERFACE, type Network, type NetworkInterface, type RouteEntry } from '../model/network.ts';
import { isPodLink, type Topology } from './links.ts';
import { ownerOfLink } from './owners.ts';

/** A pod can end at any time, so a peer has a few. */
export const MOST_BACKENDS = 3;

export interface Peer {
  /** It stays the same while the peer's route does, or else its name. */
  readonly id: string;
  readonly family: Family;
  name?: string;
  /** One that leads to this node alone. Without it, there may be routers on the way. */
  readonly route?: RouteEntry;
  readonly backends: string[];
}

export const labelOf = ({ name, id }: Peer): string => name ?? id;

/** Where to send. No probe may reach a pod. */
export interface ProbeTargets {
  /** The peer's own address in the pod network. */
  readonly node?: string;
  /** Addresses that the peer would forward to, so that a datagram whose TTL ends there goes no further. */
  readonly beyond: readonly string[];
}

const startOf = (address: string, length: number): string => subnetOf(addressBytes(address), length).low;
const holds = ({ network, prefixLength }: RouteEntry, address: string): boolean =>
  startOf(address, prefixLength) === addressBytes(network);
const plus = (bytes: string, step: number): string =>
  addressText(bytes.slice(0, -1) + String.fromCharCode(bytes.charCodeAt(bytes.length - 1) + step));

export class Peers {
  readonly all = new Map<string, Peer>();
  readonly #links: ReadonlyMap<number | undefined, NetworkInterface>;
  readonly #own: ReadonlySet<string>;
  readonly #inRanges: (address: string) => boolean;
  /** The routes that may lead to one node, by prefix length and then by network. */
  readonly #routes = new Map<number, Map<string, RouteEntry>>();
  readonly #routedNames = new Set<string>();
  /** Gateways behind which there are several nodes. */
  readonly #routers = new Set<string | undefined>();
  readonly #sources: Partial<Record<Family, string>> = {};
  /** This node drops what is sent to its pod range's unused addresses, as Calico does, and so do its peers. */
  readonly #hasBlackholes: boolean;

  constructor(
    readonly network: Network,
    readonly topology: Topology,
    private readonly podRanges: readonly string[],
    /** A few backends of each other node, by its name. */
    placed: ReadonlyMap<string, readonly string[]>,
  ) {
    this.#links = new Map(network.links.map((link) => [link.index, link]));
    this.#own = new Set(network.addresses.map(({ address }) => address));
    this.#inRanges = inAnyCidr(podRanges);
    this.#hasBlackholes = network.routes.some(({ type }) => type === 'blackhole') && topology.hasUnbridgedPods;
    this.#findSources();
    const candidates = network.routes.filter((route) => this.#mayLeadToOneNode(route));
    for (const route of candidates) {
      const sameLength = this.#routes.get(route.prefixLength) ?? new Map<string, RouteEntry>();
      this.#routes.set(route.prefixLength, sameLength.set(addressBytes(route.network), route));
    }
    const nameAt = new Map<string, string>();
    for (const [name, backends] of placed) {
      for (const route of backends.flatMap((address) => this.#routeTo(address) ?? [])) {
        if ((nameAt.get(this.#idOf(route)) ?? name) !== name) this.#routers.add(this.#idOf(route));
        nameAt.set(this.#idOf(route), name);
      }
    }
    for (const [id, name] of nameAt) if (!this.#routers.has(id)) this.#routedNames.add(name);
    for (const route of candidates) {
      const isOverlay = ownerOfLink(this.linkOf(route)?.name ?? '', 'overlay', 'gatewayPort') !== undefined;
      // Any other route may be an administrator's, to hosts outside the cluster.
      if ((isOverlay || this.#inRanges(route.network)) && !this.#routers.has(this.#idOf(route))) this.#routed(route);
    }
    for (const [name, backends] of placed) for (const address of backends) this.add(address, name);
  }

  linkOf({ index }: { readonly index?: number }): NetworkInterface | undefined {
    return this.#links.get(index);
  }

  isOwn(address: string): boolean {
    return this.#own.has(address);
  }

  /** This node's own address in the pod network, from which a probe is treated as a pod's packet is. */
  sourceIn(family: Family): string | undefined {
    return this.#sources[family];
  }

  /**
   * Whether the network treats this address of the node or its pods as it treats the probes' source. The node's own may
   * work where its pods' do not: on an uplink, or on a tunnel that has moved to another pod subnet.
   */
  isLikeSource(address: string): boolean {
    const source = this.sourceIn(familyIn(address));
    if (!source || !this.isOwn(address)) return true;
    if (this.topology.uplinks.some(({ addresses }) => addresses.some((each) => each.address === address))) return false;
    const onBridge = this.topology.podBridges
      .flatMap(({ addresses }) => addresses)
      .find((each) => each.address === source);
    return !onBridge || startOf(address, onBridge.prefixLength) === startOf(source, onBridge.prefixLength);
  }

  /** The peer whose pod this is. `name` is the node that its endpoint names. */
  at(address: string, name?: string): Peer | undefined {
    return this.all.get(this.#idAt(address, name) ?? '');
  }

  /** The peer of a backend that is on the host's network. */
  named(name: string | undefined, family: Family): Peer | undefined {
    return name ? [...this.all.values()].find((peer) => peer.name === name && peer.family === family) : undefined;
  }

  /** For a backend that seems to be on another node. Undefined if it has that node's own address, or may be outside. */
  add(address: string, name?: string): Peer | undefined {
    const [id, route] = [this.#idAt(address, name), this.#routeTo(address)];
    if (!id || !(name || this.all.has(id) || this.#inRanges(address))) return undefined;
    const peer =
      route && id === this.#idOf(route)
        ? this.#routed(route)
        : (this.all.get(id) ?? { id, family: familyIn(address), backends: [] });
    this.all.set(id, peer);
    peer.name ??= name;
    if (!peer.backends.includes(address) && peer.backends.length < MOST_BACKENDS) peer.backends.push(address);
    return peer;
  }

  /** For an address from the rules, which may be outdated. It serves only where an unused address would too. */
  suggest(address: string): void {
    if (!this.#hasBlackholes && this.at(address)) this.add(address);
  }

  /** `link` is the one by which the kernel sends to the peer's pods. */
  targetsOf({ route, backends }: Peer, link: NetworkInterface, hasGateway: boolean): ProbeTargets {
    const gateway = route?.gateway;
    const isInside = route && gateway && holds(route, gateway) && !this.isOwn(gateway);
    const { podBridges, gatewayPorts, hasUnbridgedPods, uplinks } = this.topology;
    // A switch or a BPF program may hand a packet to the pod without looking at its TTL.
    const isSwitched =
      gatewayPorts.includes(link.name) ||
      podBridges.some(({ name }) => name === link.name) ||
      (this.topology.ebpfDataplane !== undefined && isPodLink(link)) ||
      (!hasGateway && link.arp && !(hasUnbridgedPods && uplinks.some(({ name }) => name === link.name)));
    if (isSwitched) return { node: isInside ? gateway : undefined, beyond: [] };
    if (!route) return { beyond: backends };
    const spare = this.#spareIn(route.network, route.prefixLength);
    // The bridge plugin gives its bridge the first address of the range, once the node has had a pod.
    const hasBridge = backends.some((each) => holds(route, each)) && this.#bridgeIsFirst(route.prefixLength);
    return {
      node: isInside ? gateway : hasBridge ? plus(addressBytes(route.network), 1) : undefined,
      beyond: spare ? [...backends, spare] : backends,
    };
  }

  /** An address of the Node's pod ranges that its pods are the last to get, if its pods are in those ranges. */
  spareIn(podCidrs: readonly string[], backends: readonly string[]): string | undefined {
    const [network, length] = podCidrs.find((cidr) => backends.some(inAnyCidr([cidr])))?.split('/') ?? [];
    return network && this.#spareIn(network, Number(length));
  }

  #spareIn(network: string, prefixLength: number): string | undefined {
    const { low, high } = subnetOf(addressBytes(network), prefixLength);
    return this.#hasBlackholes || low === high ? undefined : plus(high, -1);
  }

  /** The peer's address outside the pod network, as far as its route shows it. */
  hostAddressOf({ route }: Peer): string | undefined {
    if (!route?.gateway || this.isOwn(route.gateway)) return undefined;
    if (!this.linkOf(route)?.tunnel) return holds(route, route.gateway) ? undefined : route.gateway;
    const { neighbours, bridgeTable } = this.network;
    const hop = neighbours.find(({ address, index }) => address === route.gateway && index === route.index);
    return bridgeTable.find(({ hardware, port }) => hardware === hop?.hardware && port === route.index)?.destination;
  }

  /** The largest packet that a pod here can send. */
  get podMtu(): number | undefined {
    const mtus = this.network.links
      .filter((link) => isPodLink(link) && link.otherEnd && !this.#isUplink(link))
      .map(({ mtu }) => mtu);
    return mtus.length > 0 ? Math.max(...mtus) : undefined;
  }

  #isUplink({ name }: NetworkInterface): boolean {
    return this.topology.uplinks.some((each) => each.name === name);
  }

  #bridgeIsFirst(length: number): boolean {
    return this.topology.podBridges
      .flatMap(({ addresses }) => addresses)
      .some(({ address, prefixLength }) => prefixLength === length && address === plus(startOf(address, length), 1));
  }

  #findSources(): void {
    const rank = ({ name }: NetworkInterface): number => (ownerOfLink(name, 'podBridge', 'gatewayPort') ? 0 : 1);
    const held = this.network.addresses.flatMap(({ address, global, index }) => {
      const link = this.linkOf({ index });
      if (!global || !link?.up || link.name === IPVS_INTERFACE || this.#isUplink(link)) return [];
      const isPodNetwork = this.#hasRange(familyIn(address))
        ? this.#inRanges(address) && !ownerOfLink(link.name, 'runtimeBridge')
        : ownerOfLink(link.name, 'overlay', 'gatewayPort');
      return isPodNetwork ? [{ address, rank: rank(link) }] : [];
    });
    for (const { address } of held.sort((a, b) => a.rank - b.rank)) this.#sources[familyIn(address)] ??= address;
  }

  #hasRange(family: Family): boolean {
    return cidrsOf(family, this.podRanges).length > 0;
  }

  #mayLeadToOneNode(route: RouteEntry): boolean {
    const [link, source] = [this.linkOf(route), this.#sources[familyIn(route.network)]];
    if (route.type !== 'unicast' || !link || /^(fe80|ff)/.test(route.network)) return false;
    // A route that holds this node's pods too is one for the whole cluster.
    if (source && holds(route, source)) return false;
    if (route.gateway) return !this.topology.gateways.includes(route.gateway);
    const isHostRoute = route.prefixLength === (route.network.includes(':') ? 128 : 32);
    return link.kind === 'wireguard' && !isHostRoute;
  }

  #routeTo(address: string): RouteEntry | undefined {
    let best: RouteEntry | undefined;
    for (const [length, routes] of this.#routes)
      if (length > (best?.prefixLength ?? 0)) best = routes.get(startOf(address, length)) ?? best;
    return best;
  }

  #idAt(address: string, name: string | undefined): string | undefined {
    const [route, family] = [this.#routeTo(address), familyIn(address)];
    if (route && !this.#routers.has(this.#idOf(route))) return this.#idOf(route);
    // Where other nodes' pods have ranges, a backend outside them is on the host's network.
    if (this.#hasRange(family) ? !this.#inRanges(address) : this.#routedNames.has(name ?? '')) return undefined;
    return name ? `${name} ${family}` : address;
  }

  /** Calico gives a node several ranges, which share their gateway. Cilium's gateway is this node's own address. */
  #idOf({ gateway, network }: RouteEntry): string {
    return !gateway || this.isOwn(gateway) ? network : gateway;
  }

  #routed(route: RouteEntry): Peer {
    const id = this.#idOf(route);
    const peer = this.all.get(id) ?? { id, family: familyIn(route.network), route, backends: [] };
    this.all.set(id, peer);
    return peer;
  }
}
