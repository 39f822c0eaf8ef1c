import type { Family } from '../../../lib/ip.ts';
import type { NetlinkRequest } from './messages.ts';

const NETLINK_ROUTE = 0;
export const NETLINK_NETFILTER = 12;

/** The kernel's numbers, the same for sockets (AF_*) and netfilter (NFPROTO_*). */
export const FAMILY_NUMBER: Record<Family, number> = { IPv4: 2, IPv6: 10 };

export function familyFromNumber(family: number | undefined): Family | undefined {
  if (family === FAMILY_NUMBER.IPv4) return 'IPv4';
  return family === FAMILY_NUMBER.IPv6 ? 'IPv6' : undefined;
}

/** Every netfilter message starts with a `struct nfgenmsg`. */
export const NETFILTER_HEADER_BYTES = 4;

export const NETFILTER_FAMILY = { ...FAMILY_NUMBER, inet: 1, arp: 3, netdev: 5, bridge: 7 };
export type NetfilterFamily = keyof typeof NETFILTER_FAMILY;
const SUBSYSTEM_NUMBER = { conntrack: 1, ipset: 6, nftables: 10 } as const;
export type NetfilterSubsystem = keyof typeof SUBSYSTEM_NUMBER;

/** Sending this can load the subsystem's module: ask `hasSubsystem` first. */
export function netfilterRequest(options: {
  subsystem: NetfilterSubsystem;
  command: number;
  what: string;
  dump: boolean;
  family?: NetfilterFamily;
  attributes?: Buffer[];
}): NetlinkRequest {
  const header = Buffer.from([options.family ? NETFILTER_FAMILY[options.family] : 0, 0, 0, 0]);
  return {
    protocol: NETLINK_NETFILTER,
    type: (SUBSYSTEM_NUMBER[options.subsystem] << 8) | options.command,
    dump: options.dump,
    payload: Buffer.concat([header, ...(options.attributes ?? [])]),
    what: options.what,
  };
}

/** The request's type and the size of its header, from linux/rtnetlink.h. */
export const ROUTE_LISTS = {
  interfaces: [18, 16],
  addresses: [22, 8],
  routes: [26, 12],
  neighbours: [30, 12],
  'routing rules': [34, 12],
  'tc filters': [46, 20],
  'neighbour tables': [66, 4],
  'rp_filter and forwarding': [82, 4],
} as const;
export type RouteList = keyof typeof ROUTE_LISTS;

/** A dump of one list in every family. */
export function routeDump(list: RouteList, attributes: Buffer[] = []): NetlinkRequest {
  const [type, headerBytes] = ROUTE_LISTS[list];
  const payload = Buffer.concat([Buffer.alloc(headerBytes), ...attributes]);
  return { protocol: NETLINK_ROUTE, type, dump: true, payload, what: `listing ${list}` };
}

/** On a node whose pods come and go, a list with a hole can be better than none. */
export const tolerantDump = (list: RouteList): NetlinkRequest => ({ ...routeDump(list), toleratesChange: true });
