// Answers a trace's questions from this node's kernel. It reads each thing once, so it shows one moment: open another for the next.
import { existsSync } from 'node:fs';
import type { Family } from '../../../lib/ip.ts';
import { addressBytes, be16, type ByteRange, type Bytes, inRange, subnetOf } from '../../../netfilter/bytes.ts';
import type {
  BridgePort,
  IpsetQuery,
  Kernel,
  LinkAddress,
  NoRoute,
  RouteQuery,
  VirtualServer,
} from '../../../netfilter/kernel.ts';
import type { NetworkFacts } from '../../../model/kernel-facts.ts';
import type { Link, Route } from '../../../netfilter/packet.ts';
import * as interfaces from '../interfaces.ts';
import { readVirtualServer } from '../ipvs-netlink.ts';
import { type KernelPaths, readSmallFile, readSysctl } from '../procfs.ts';
import { yieldIfBusy } from '../../../lib/yield.ts';
import { describeTopology, isPodLink } from '../topology.ts';
import { nftTables } from '../rules/nftables.ts';
import { type CachedChain, legacyChains, nftChains } from '../rules/ruleset.ts';
import { ipsetAt, isInIpset } from './ipset-test.ts';
import { readListeners } from './listeners.ts';
import { readBridgeTable, readNeighbours } from './neighbours.ts';
import { getRoute, readHostRoutes, readThrowRoutes } from './routes.ts';
import { hasIngressBpfFilter } from './tc-filters.ts';

const ARPHRD_LOOPBACK = 772;
const SOCKET_FILES: Record<number, 'tcp' | 'udp'> = { 6: 'tcp', 17: 'udp' };

export interface Pod {
  readonly address: Bytes;
  readonly link: Link;
}

export class LiveKernel implements Kernel {
  readonly loopback: Link;
  readonly ephemeralPorts: ByteRange;
  /** Those with a default route first. */
  readonly uplinks: readonly Link[];
  readonly podBridges: readonly Link[];
  readonly #links = new Map<number, Link>();
  readonly #details: ReadonlyMap<number, interfaces.Link>;
  readonly #addresses: readonly (LinkAddress & { index: number })[];
  readonly #holders = new Map<Bytes, Link[]>();
  readonly #answers = new Map<string, unknown>();

  /** `hasNftables` says that nf_tables can be asked without loading its module. */
  static async open(paths: KernelPaths, hasNftables: boolean, signal: AbortSignal): Promise<LiveKernel> {
    const [links, addresses] = [await interfaces.readLinks(signal), await interfaces.readAddresses(signal)];
    const topology = describeTopology(links, addresses, await interfaces.readDefaultRoutes(signal));
    return new LiveKernel(paths, hasNftables, signal, links, addresses, topology);
  }

  private constructor(
    private readonly paths: KernelPaths,
    private readonly hasNftables: boolean,
    private readonly signal: AbortSignal,
    links: readonly interfaces.Link[],
    addresses: readonly interfaces.LinkAddress[],
    topology: Pick<NetworkFacts, 'uplinks' | 'podBridges'>,
  ) {
    const uplinks = topology.uplinks.map(({ name }) => name);
    for (const link of links) {
      const { index, name, kind, hardwareType, running } = link;
      const inner = uplinks.includes(name) ? 'other' : kind === 'bridge' ? 'bridge' : isPodLink(link) ? 'pod' : 'other';
      this.#links.set(index, {
        index,
        name,
        hardwareType,
        running,
        role: hardwareType === ARPHRD_LOOPBACK ? 'loopback' : inner,
      });
    }
    this.#details = new Map(links.map((link) => [link.index, link]));
    this.loopback = this.#link(1);
    const named = ({ name }: { name: string }): Link[] =>
      [...this.#links.values()].filter((link) => link.name === name);
    this.uplinks = topology.uplinks.flatMap(named);
    this.podBridges = topology.podBridges.flatMap(named);
    this.#addresses = addresses.map(({ address: text, prefixLength, global, index }) => {
      const address = addressBytes(text);
      this.#holders.set(address, [...this.linksHolding(address), this.#link(index)]);
      return { address, subnet: subnetOf(address, prefixLength), global, index };
    });
    const range = readSmallFile(`${paths.procfs}/sys/net/ipv4/ip_local_port_range`) ?? '32768 60999';
    const [low = 0, high = 0] = range.trim().split(/\s+/).map(Number);
    this.ephemeralPorts = { low: be16(low), high: be16(high) };
  }

  #once<Answer>(question: readonly unknown[], ask: () => Answer): Answer {
    const key = JSON.stringify(question);
    if (!this.#answers.has(key)) this.#answers.set(key, ask());
    return this.#answers.get(key) as Answer;
  }

  /** An interface may have come since the list was read. */
  #link(index: number): Link {
    return this.#links.get(index) ?? { index, name: `if${index}`, role: 'other', hardwareType: 1, running: true };
  }

  pause(): Promise<void> {
    return yieldIfBusy(this.signal);
  }

  baseChains(family: Family): Promise<readonly CachedChain[]> {
    const { paths, signal } = this;
    return this.#once(['chains', family], async () => {
      const tables = this.hasNftables ? await nftTables({ signal }) : [];
      return [...(await legacyChains(paths, family, signal)), ...(await nftChains({ signal }, tables, family))];
    });
  }

  route(query: RouteQuery): Promise<Route | NoRoute> {
    return this.#once(['route', query], async () => {
      const route = await getRoute(query, this.signal);
      if (route.type === 'none') return route;
      const { links, ...rest } = route;
      return { ...rest, link: this.#link(links[0] ?? 0) };
    });
  }

  async routesThrough(query: RouteQuery, { index }: Link): Promise<boolean> {
    const route = await getRoute(query, this.signal, true);
    return route.type === 'unicast' && route.links.includes(index);
  }

  async mayThrow(address: Bytes): Promise<boolean> {
    return (await this.#once(['throws'], () => readThrowRoutes(this.signal))).some((range) => inRange(address, range));
  }

  linksHolding(address: Bytes): readonly Link[] {
    return this.#holders.get(address) ?? [];
  }

  addresses(family: Family, link?: Link): readonly LinkAddress[] {
    return this.#once(['addresses', family, link?.index], () =>
      this.#addresses.filter(
        ({ address, index }) => address.length === (family === 'IPv4' ? 4 : 16) && index === (link?.index ?? index),
      ),
    );
  }

  sysctl(name: string): number | undefined {
    return this.#once(['sysctl', name], () => readSysctl(this.paths, name));
  }

  ipset(query: IpsetQuery): Promise<{ name: string; member: boolean | undefined }> {
    return this.#once(['member', query], async () => {
      const set = await this.#once(['ipset', query.index], () => ipsetAt(query.index, this.signal));
      return { name: set.name, member: await isInIpset(set, query, this.signal) };
    });
  }

  bridge({ index }: Link, family: Family): { filters: boolean; promiscuous: boolean } {
    const details = this.#details.get(index);
    // The sysctl is there only while br_netfilter is loaded, and without that a bridge's own switch does nothing.
    const everywhere = this.sysctl(`net/bridge/bridge-nf-call-${family === 'IPv4' ? 'ip' : 'ip6'}tables`);
    const filters = everywhere !== undefined && (everywhere !== 0 || (details?.bridgeFilters[family] ?? false));
    return { filters, promiscuous: details?.promiscuous ?? false };
  }

  async bridgePort(bridge: Link, address: Bytes): Promise<BridgePort> {
    const neighbour = (await this.#neighbours()).find(
      (each) => each.index === bridge.index && each.address === address,
    );
    const table = neighbour ? await this.#once(['fdb'], () => readBridgeTable(this.signal)) : [];
    const port = table.find((each) => each.bridge === bridge.index && each.hardware === neighbour?.hardware)?.port;
    const ports = [...this.#details.values()].filter(
      ({ master, index }) => master === bridge.index && index === (port ?? index),
    );
    const modes = new Set(ports.map(({ hairpin }) => hairpin));
    return {
      link: port === undefined ? undefined : this.#link(port),
      hairpin: modes.size === 1 ? modes.has(true) : undefined,
    };
  }

  #neighbours(): ReturnType<typeof readNeighbours> {
    return this.#once(['neighbours'], () => readNeighbours(this.signal));
  }

  /** A program that is attached through tcx shows only to bpf(), which the pod may not call. Its owner's links do. */
  async hasBpfProgram({ index, name }: Link): Promise<boolean> {
    const has = (other: string): boolean => [...this.#links.values()].some((link) => link.name === other);
    if ((name.startsWith('lxc') && has('cilium_host')) || (name.startsWith('cali') && has('bpfin.cali'))) return true;
    return (
      this.#details.get(index)?.kind === 'netkit' ||
      this.#once(['tc', index], () => hasIngressBpfFilter(index, this.signal))
    );
  }

  async virtualServer(protocol: number, address: Bytes, port: Bytes): Promise<VirtualServer | undefined> {
    if (!this.#once(['ipvs'], () => existsSync(`${this.paths.procfs}/net/ip_vs`))) return undefined;
    const servers = await this.#once(['ipvs', protocol, address, port], () =>
      readVirtualServer(protocol, address, port, this.signal),
    );
    const live = servers?.filter(({ weight }) => weight > 0);
    return (
      live && {
        realServers: live.map((each) => ({
          address: addressBytes(each.address),
          port: be16(each.port),
          masquerades: each.masquerades,
        })),
      }
    );
  }

  async listener(protocol: number, address: Bytes, port: Bytes): ReturnType<Kernel['listener']> {
    const file = SOCKET_FILES[protocol];
    if (!file) return 'unknown';
    const onPort = (await this.#once([file], () => readListeners(this.paths, file, this.signal))).filter(
      (each) => each.port === port,
    );
    if (onPort.some((each) => each.address === address)) return 'exact';
    // A socket on [::] takes IPv4 too, unless it asked not to, which procfs does not show.
    return onPort.some((each) => /^\0+$/.test(each.address) && each.address.length >= address.length)
      ? 'wildcard'
      : 'none';
  }

  /** The addresses that routes and neighbour entries show behind the pods' links. */
  async pods(family: Family): Promise<Pod[]> {
    const known = [...(await this.#once(['hosts'], () => readHostRoutes(this.signal))), ...(await this.#neighbours())];
    const pods = new Map<Bytes, Pod>();
    for (const { address, index } of known) {
      const link = this.#link(index);
      const linkLocal = /^(\xa9\xfe|\xfe\x80)/.test(address);
      const fits =
        address.length === (family === 'IPv4' ? 4 : 16) && !linkLocal && this.linksHolding(address).length === 0;
      if (fits && link.running && (link.role === 'pod' || link.role === 'bridge')) pods.set(address, { address, link });
    }
    return [...pods.values()];
  }
}
