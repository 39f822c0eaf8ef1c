// The node's links, addresses, routes and neighbours, as the kernel gives them. What they mean is in topology/.
import type { Family } from '../lib/ip.ts';
import type { InterfaceAddress } from './kernel-facts.ts';

export const IPVS_INTERFACE = 'kube-ipvs0';

export interface OtherEnd {
  /** The id by which this namespace knows the other. */
  readonly namespace: number;
  readonly index: number;
}

export interface NetworkInterface {
  index: number;
  name: string;
  /** `veth`, `bridge`, ...; none for hardware. */
  kind?: string;
  /** The bridge or bond that it is a port of. */
  master?: number;
  /** Only if that is in another network namespace. */
  otherEnd?: OtherEnd;
  /** As in linux/if_arp.h. */
  hardwareType: number;
  promiscuous: boolean;
  /** A bridge may send a frame back out of this port. */
  hairpin: boolean;
  up: boolean;
  running: boolean;
  arp: boolean;
  bridgeFilters: Record<Family, boolean>;
}

export interface LinkAddress extends InterfaceAddress {
  index: number;
  /** Neither link-local nor loopback. */
  global: boolean;
}

export interface DefaultRoute {
  family: Family;
  index?: number;
  gateway?: string;
}

/** A route of any table, other than a default route or one to the node's own addresses. */
export interface RouteEntry {
  readonly type: 'unicast' | 'blackhole' | 'unreachable' | 'prohibit' | 'throw';
  readonly network: string;
  readonly prefixLength: number;
  readonly table: number;
  /** Its link, unless it has several next hops or none. */
  readonly index?: number;
  readonly hasGateway: boolean;
}

export interface Neighbour {
  readonly address: string;
  readonly hardware: string;
  readonly index: number;
}

/** A hardware address that a bridge knows to be behind one of its ports. */
export interface BridgeEntry {
  readonly hardware: string;
  readonly bridge: number;
  readonly port: number;
}

export interface Network {
  readonly links: readonly NetworkInterface[];
  readonly addresses: readonly LinkAddress[];
  readonly defaultRoutes: readonly DefaultRoute[];
  readonly routes: readonly RouteEntry[];
  readonly neighbours: readonly Neighbour[];
  readonly bridgeTable: readonly BridgeEntry[];
}
