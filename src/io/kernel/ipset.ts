import { checksum } from '../../lib/checksum.ts';
import { be16, type ByteRange, subnetOf } from '../../netfilter/bytes.ts';
import { errorCode } from '../../lib/text.ts';
import type { IpsetHeader } from '../../model/kernel-facts.ts';
import { attribute, type Attribute, be32 } from '../../lib/netlink-attributes.ts';
import type { NetlinkRequest } from './netlink/messages.ts';
import { familyFromNumber, NETFILTER_HEADER_BYTES, netfilterRequest } from './netlink/requests.ts';
import { collect, netlink } from './netlink/socket.ts';

// From linux/netfilter/ipset/ip_set.h. Every kernel speaks protocol 6.
export const PROTOCOL = 6;
const CMD_LIST = 7;
const FLAG_LIST_HEADER = 1 << 2;
const MOST_RANGES = 5000;
export const SET = { protocol: 1, name: 2, type: 3, family: 5, flags: 6, data: 7, members: 8 };
export const DATA = {
  ip: 1,
  cidr: 3,
  port: 4,
  portTo: 5,
  timeout: 6,
  protocol: 7,
  flags: 8,
  mark: 10,
  ether: 17,
  set: 18,
  maxelem: 19,
  ip2: 20,
  cidr2: 21,
  link: 23,
  elements: 24,
  memsize: 26,
};

export interface IpsetMember {
  address?: string;
  /** The IP protocol number. */
  protocol?: number;
  port?: number;
  /** The second address, as a CIDR range. */
  source?: string;
}

export function listRequest(what: string, ...selectors: Buffer[]): NetlinkRequest {
  const attributes = [attribute(SET.protocol, Buffer.from([PROTOCOL])), ...selectors];
  return netfilterRequest({ subsystem: 'ipset', command: CMD_LIST, dump: true, what, attributes });
}

export function decodeHeader(payload: Attribute): IpsetHeader | undefined {
  const set = payload.after(NETFILTER_HEADER_BYTES);
  const data = set.find(SET.data);
  if (!data) return undefined;
  const lastPort = data.find(DATA.portTo)?.be16();
  return {
    name: set.need(SET.name).text(),
    type: set.need(SET.type).text(),
    family: familyFromNumber(set.find(SET.family)?.u8()),
    entries: data.find(DATA.elements)?.be32(),
    limit: lastPort === undefined ? data.find(DATA.maxelem)?.be32() : lastPort - data.need(DATA.port).be16() + 1,
    memoryBytes: data.find(DATA.memsize)?.be32(),
  };
}

function sourceOf(member: Attribute): string | undefined {
  const address = member.find(DATA.ip2)?.children()[0];
  return address && `${address.ip()}/${member.find(DATA.cidr2)?.u8() ?? address.length * 8}`;
}

function decodeMembers(payload: Attribute): IpsetMember[] {
  const members = payload.after(NETFILTER_HEADER_BYTES).find(SET.members)?.children() ?? [];
  return members.map((member) => ({
    address: member.find(DATA.ip)?.children()[0]?.ip(),
    protocol: member.find(DATA.protocol)?.u8(),
    port: member.find(DATA.port)?.be16(),
    source: sourceOf(member),
  }));
}

/** Ask `hasSubsystem` first. */
export function ipsetHeaders(signal: AbortSignal): Promise<IpsetHeader[]> {
  return collect(listRequest('listing ipsets', attribute(SET.flags, be32(FLAG_LIST_HEADER))), signal, decodeHeader);
}

function unlessMissing(error: unknown): undefined {
  if (errorCode(error) !== 'ENOENT') throw error;
}

/** The members of a set; undefined if there is no such set. Ask `hasSubsystem` first. */
export async function ipsetMembers(name: string, signal: AbortSignal): Promise<IpsetMember[] | undefined> {
  const request = listRequest(`listing ipset ${name}`, attribute(SET.name, name));
  return (await collect(request, signal, decodeMembers).catch(unlessMissing))?.flat();
}

/** The addresses and ports in a set's first few thousand members, and a number that changes with those and with its size. */
export async function ipsetRanges(name: string, signal: AbortSignal): Promise<{ ranges: ByteRange[]; digest: number }> {
  const ranges: ByteRange[] = [];
  let entries: number | undefined;
  const request = { ...listRequest(`listing ipset ${name}`, attribute(SET.name, name)), toleratesChange: true };
  await netlink(request, signal, (payload) => {
    entries ??= decodeHeader(payload)?.entries;
    for (const member of payload.after(NETFILTER_HEADER_BYTES).find(SET.members)?.children() ?? []) {
      for (const [ip, cidr] of [
        [DATA.ip, DATA.cidr],
        [DATA.ip2, DATA.cidr2],
      ] as const) {
        const address = member.find(ip)?.children()[0]?.bytes();
        if (address) ranges.push(subnetOf(address, member.find(cidr)?.u8() ?? Infinity));
      }
      const port = member.find(DATA.port)?.be16();
      if (port) ranges.push({ low: be16(port), high: be16(port) });
    }
    return ranges.length >= MOST_RANGES ? 'stop' : undefined;
  }).catch(unlessMissing);
  return { ranges, digest: checksum([entries, ranges]) };
}
