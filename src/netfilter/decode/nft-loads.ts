// What the nftables expressions that load a register read. The numbers are those of linux/netfilter/nf_tables.h.
import type { Family } from '../../lib/ip.ts';
import type { Attribute } from '../../lib/netlink-attributes.ts';
import type { Field, Operand } from '../rule.ts';
import { constant, field, unknown } from './matches.ts';

export interface Load {
  readonly operand: Operand;
  readonly length: number;
}

const load = (name: Field, length: number): Load => ({ operand: field(name), length });
const unread = (name: string, length = 4): Load => ({ operand: unknown(name), length });

type Header = ReadonlyMap<number, Load>;
const header = (...fields: [offset: number, Field, length: number][]): Header =>
  new Map(fields.map(([offset, name, length]) => [offset, load(name, length)]));

const NETWORK_HEADER: Record<Family, Header> = {
  IPv4: header([6, 'frag-off', 2], [9, 'l4proto', 1], [12, 'saddr', 4], [16, 'daddr', 4]),
  IPv6: header([6, 'l4proto', 1], [8, 'saddr', 16], [24, 'daddr', 16]),
};
const TRANSPORT_HEADER = header([0, 'sport', 2], [2, 'dport', 2], [13, 'tcp flags', 1]);
const HEADER_NAMES = ['link', 'network', 'transport'];

export function slice({ operand, length: whole }: Load, offset: number, length: number): Operand {
  return offset === 0 && length === whole ? operand : { kind: 'slice', of: operand, offset, length };
}

/** nft loads part of a field for a prefix, and merges the loads of neighbouring fields. */
export function payloadLoad(family: Family, base: number, offset: number, length: number): Load {
  const fields = base === 1 ? NETWORK_HEADER[family] : base === 2 ? TRANSPORT_HEADER : undefined;
  const exact = fields?.get(offset);
  if (exact?.length === length) return exact;
  const parts: Operand[] = [];
  let at = offset;
  for (const [start, each] of fields ?? []) {
    const end = Math.min(start + each.length, offset + length);
    if (start > at || end <= at) continue;
    parts.push(slice(each, at - start, end - at));
    at = end;
  }
  const [first] = parts;
  if (!first || at < offset + length)
    return unread(`byte ${at} of the ${HEADER_NAMES[base] ?? 'inner'} header`, length);
  return { operand: parts.length === 1 ? first : { kind: 'concat', parts }, length };
}

/** A write to any other part of a header, such as the DSCP or the TTL, changes nothing about a packet's way. */
export function holdsAddressOrPort(family: Family, base: number, offset: number, length: number): boolean {
  const fields = base === 1 ? NETWORK_HEADER[family] : base === 2 ? TRANSPORT_HEADER : [];
  return [...fields].some(
    ([start, { operand, length: size }]) =>
      operand.kind === 'field' && /addr|port/.test(operand.field) && start < offset + length && offset < start + size,
  );
}

const META: Record<number, Load> = {
  0: unread('meta length'),
  1: load('ether type', 2),
  3: load('mark', 4),
  4: load('iif', 4),
  5: load('oif', 4),
  6: load('iifname', 16),
  7: load('oifname', 16),
  8: load('iiftype', 2),
  9: load('oiftype', 2),
  10: unread('meta skuid'),
  11: unread('meta skgid'),
  15: load('nfproto', 1),
  16: load('l4proto', 1),
  19: load('pkttype', 1),
  23: unread('meta cgroup'),
  24: unread('meta random'),
  30: unread('meta time', 8),
  31: unread('meta day', 1),
  32: unread('meta hour'),
};

export const metaLoad = (key: number): Load => META[key] ?? unread(`meta key ${key}`);

const CT: Record<number, Load> = {
  0: load('ct state', 4),
  1: load('ct direction', 1),
  2: load('ct status', 4),
  3: load('ct mark', 4),
  5: unread('ct expiration'),
  6: unread('ct helper', 16),
  7: load('ct l3proto', 1),
  10: load('ct protocol', 1),
  13: unread('ct label', 16),
  17: unread('ct zone', 2),
};
/** An address's length follows the table's family where it is not given. */
const CT_TUPLE: Record<number, ['saddr' | 'daddr' | 'sport' | 'dport', number?]> = {
  8: ['saddr'],
  9: ['daddr'],
  11: ['sport', 2],
  12: ['dport', 2],
  19: ['saddr', 4],
  20: ['daddr', 4],
  21: ['saddr', 16],
  22: ['daddr', 16],
};

export function ctLoad(family: Family, key: number, direction: number | undefined): Load {
  const [part, length = family === 'IPv4' ? 4 : 16] = CT_TUPLE[key] ?? [];
  const ofOtherFamily = part?.endsWith('addr') && length !== (family === 'IPv4' ? 4 : 16);
  if (ofOtherFamily) return load('address of the other family', length);
  if (part) return load(`ct ${direction ? 'reply' : 'original'} ${part}`, length);
  return CT[key] ?? unread(`ct key ${key}`);
}

export function fibLoad(data: Attribute): Load {
  const [kind, flags] = [data.need(2).be32(), data.need(3).be32()];
  const result = flags & 32 ? 'exists' : kind === 3 ? 'type' : kind === 2 ? 'oifname' : 'oif';
  const on = flags & 8 ? 'iif' : flags & 16 ? 'oif' : undefined;
  return {
    operand: { kind: 'fib', of: flags & 1 ? 'saddr' : 'daddr', result, on, withMark: (flags & 4) !== 0 },
    length: result === 'exists' ? 1 : result === 'oifname' ? 16 : 4,
  };
}

/** A handshake has TCP options, but no IPv6 extension header and no IPv4 option. */
export function headerLoad(data: Attribute): Load {
  const [asksPresence, operation] = [(data.find(5)?.be32() ?? 0) & 1, data.find(6)?.be32() ?? 0];
  if (operation !== 0 && operation !== 2) return unread('an option of the transport header', 16);
  return asksPresence ? { operand: constant('\0'), length: 1 } : load('extension header', data.need(4).be32());
}
