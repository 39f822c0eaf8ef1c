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

const NETFILTER_FAMILY = { ...FAMILY_NUMBER, inet: 1 };
const SUBSYSTEM_NUMBER = { conntrack: 1, ipset: 6, nftables: 10 } as const;
export type NetfilterSubsystem = keyof typeof SUBSYSTEM_NUMBER;

/** Sending this can load the subsystem's module: ask `hasSubsystem` first. */
export function netfilterRequest(options: {
  subsystem: NetfilterSubsystem;
  command: number;
  what: string;
  dump: boolean;
  family?: Family | 'inet';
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

/** A dump of links, addresses, routes or neighbour tables in every family. */
export function routeDump(type: number, headerBytes: number, what: string, attributes: Buffer[] = []): NetlinkRequest {
  const payload = Buffer.concat([Buffer.alloc(headerBytes), ...attributes]);
  return { protocol: NETLINK_ROUTE, type, dump: true, payload, what };
}
