// What a trace asks the kernel. Wherever the kernel can answer, the tracer does not imitate it.
import type { Family } from '../lib/ip.ts';
import type { ByteRange, Bytes } from './bytes.ts';
import type { Link, Route } from './packet.ts';
import type { BaseChain } from './table.ts';

export interface RouteQuery {
  readonly destination: Bytes;
  readonly source?: Bytes;
  /** With it, the packet is one that arrives, and the kernel applies rp_filter and its forwarding switch. */
  readonly input?: Link;
  readonly mark?: number;
  readonly protocol?: number;
  readonly sourcePort?: Bytes;
  readonly destinationPort?: Bytes;
}

/** The kernel's refusal, such as `ENETUNREACH`. */
export interface NoRoute {
  readonly type: 'none';
  readonly error: string;
}

/** One side of a packet, as an ipset is asked about it. What is not known is left out. */
export interface IpsetSide {
  readonly address?: Bytes;
  readonly port?: Bytes;
  readonly link?: string;
}

export interface IpsetQuery {
  readonly index: number;
  readonly family: Family;
  readonly protocol: number;
  readonly mark: number;
  readonly sides: readonly IpsetSide[];
}

/** What matches ask. */
export interface MatchKernel {
  route(query: RouteQuery): Promise<Route | NoRoute>;
  /** Whether any next hop of the route is on this link. */
  routesThrough(query: RouteQuery, link: Link): Promise<boolean>;
  /** Whether any table has a `throw` route that covers the address. */
  mayThrow?(address: Bytes): boolean;
  /** The interfaces that hold the address. */
  linksHolding(address: Bytes): readonly Link[];
  /** `member` is undefined where the set's type takes something that is not known. */
  ipset(query: IpsetQuery): Promise<{ name: string; member: boolean | undefined }>;
  /** Awaited every few thousand rules, so that a long trace lets other work in and can be given up. */
  pause(): Promise<void>;
}

export interface LinkAddress {
  readonly address: Bytes;
  readonly subnet: ByteRange;
  readonly global: boolean;
}

export interface BridgePort {
  /** Undefined if the bridge has not learned where the address is. */
  readonly link?: Link;
  /** Whether a frame may leave by the port that it came in by. Undefined if that depends on which port it is. */
  readonly hairpin: boolean | undefined;
}

export interface VirtualServer {
  /** Those that take new connections. */
  readonly realServers: readonly { readonly address: Bytes; readonly port: Bytes; readonly masquerades: boolean }[];
}

/** What the way through a whole node asks besides. */
export interface Kernel extends MatchKernel {
  readonly loopback: Link;
  /** The ports that the node's sockets connect from. */
  readonly ephemeralPorts: ByteRange;
  /** Every owner's, of all three stores. */
  baseChains(family: Family): Promise<readonly BaseChain[]>;
  /** In the kernel's order. Without a link, those of every link. */
  addresses(family: Family, link?: Link): readonly LinkAddress[];
  /** `name` is the path below /proc/sys. */
  sysctl(name: string): number | undefined;
  bridge(link: Link, family: Family): { readonly filters: boolean; readonly promiscuous: boolean };
  bridgePort(bridge: Link, address: Bytes): BridgePort;
  /** What a BPF program on a pod's link may do: take packets past netfilter, or only pass or drop them. */
  bpfProgram(link: Link): Promise<'bypasses' | 'filters' | undefined>;
  /** The range of the blackhole, unreachable or prohibit route that covers the address, as `ip route` writes it. */
  refusingRoute?(address: Bytes): string | undefined;
  virtualServer(protocol: number, address: Bytes, port: Bytes): Promise<VirtualServer | undefined>;
  /** `unknown` for a protocol whose sockets cannot be listed. */
  listener(protocol: number, address: Bytes, port: Bytes): Promise<'exact' | 'wildcard' | 'none' | 'unknown'>;
}
