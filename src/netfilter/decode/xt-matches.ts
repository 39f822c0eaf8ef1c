// iptables' match extensions. Both of its stores keep them as the structs of include/uapi/linux/netfilter/xt_*.h.
import type { Attribute } from '../../lib/netlink-attributes.ts';
import { and, be16, le32, u8 } from '../bytes.ts';
import { CT_STATE, CT_STATUS } from '../packet.ts';
import type { Field, Match } from '../rule.ts';
import {
  anyOf,
  between,
  CHANCE,
  equals,
  equalsUnderMask,
  field,
  hasBits,
  masked,
  NEVER,
  undecidable,
} from './matches.ts';

export interface Extension {
  readonly name: string;
  readonly revision: number;
  readonly info: Attribute;
  readonly addressLength: 4 | 16;
}

/** Undefined for a revision or an option that is not understood. */
type Decoder = (extension: Extension) => Match[] | undefined;

const has = (bits: number, bit: number): boolean => (bits & bit) !== 0;
const when = (condition: unknown, ...matches: Match[]): Match[] => (condition ? matches : []);

function ports(name: Field, low: number, high: number, negated: boolean): Match[] {
  return when(negated || low > 0 || high < 0xffff, between(field(name), be16(low), be16(high), negated));
}

/** The source's and the destination's ranges, with which the structs of tcp and udp begin. */
function bothPorts(info: Attribute, inverted: number): Match[] {
  return [
    ...ports('sport', info.u16(0), info.u16(2), has(inverted, 1)),
    ...ports('dport', info.u16(4), info.u16(6), has(inverted, 2)),
  ];
}

const [ONE_IPV4, ONE_IPV6] = ['\xff'.repeat(4), '\xff'.repeat(16)];

export function addressUnderMask(name: Field, address: string, mask: string, negated: boolean): Match {
  // Most rules name one address.
  if (mask === ONE_IPV4 || mask === ONE_IPV6) return equals(field(name), address, negated);
  return equalsUnderMask(field(name), mask, and(address, mask), negated);
}

const tcp: Decoder = ({ info }) => {
  const [option, mask, value, inverted] = [info.u8(8), info.u8(9), info.u8(10), info.u8(11)];
  const matches = bothPorts(info, inverted);
  if (mask || has(inverted, 4)) matches.push(equals(masked(field('tcp flags'), u8(mask)), u8(value), has(inverted, 4)));
  if (option) matches.push(undecidable('--tcp-option'));
  return matches;
};

const sctp: Decoder = ({ info }) => {
  const [tests, inverted] = [info.u32(284), info.u32(288)];
  return [
    ...when(has(tests, 1), ...ports('sport', info.u16(4), info.u16(6), has(inverted, 1))),
    ...when(has(tests, 2), ...ports('dport', info.u16(0), info.u16(2), has(inverted, 2))),
    ...when(has(tests, 4), undecidable('--chunk-types')),
  ];
};

const multiport: Decoder = ({ info, revision }) => {
  if (revision !== 1) return undefined;
  const sides = ([['sport'], ['dport'], ['sport', 'dport']] as const)[info.u8(0)] ?? [];
  const matches: Match[] = [];
  for (let at = 0; at < Math.min(15, info.u8(1)); at++) {
    const low = be16(info.u16(2 + 2 * at));
    const high = info.u8(32 + at) ? be16(info.u16(2 + 2 * ++at)) : low;
    matches.push(...sides.map((side) => between(field(side), low, high)));
  }
  return [anyOf(matches, info.u8(47) !== 0)];
};

const iprange: Decoder = ({ info, revision, addressLength }) => {
  if (revision !== 1) return undefined;
  const flags = info.u8(64);
  const range = (name: Field, at: number, negated: boolean): Match =>
    between(field(name), info.bytes(at, addressLength), info.bytes(at + 16, addressLength), negated);
  return [
    ...when(has(flags, 1), range('saddr', 0, has(flags, 16))),
    ...when(has(flags, 2), range('daddr', 32, has(flags, 32))),
  ];
};

/** iptables numbers the states as nftables does, but for UNTRACKED, and counts SNAT and DNAT among them. */
function anyState(states: number, negated: boolean): Match {
  const bits = (states & 0xf) | (has(states, 1 << 8) ? CT_STATE.untracked : 0);
  const status = (has(states, 1 << 6) ? CT_STATUS.snat : 0) | (has(states, 1 << 7) ? CT_STATUS.dnat : 0);
  if (status === 0) return hasBits('ct state', bits, negated);
  return anyOf([...when(bits, hasBits('ct state', bits)), hasBits('ct status', status)], negated);
}

const CT_ADDRESSES = ['ct original saddr', 'ct original daddr', 'ct reply saddr', 'ct reply daddr'] as const;
const CT_PORTS = ['ct original sport', 'ct original dport', 'ct reply sport', 'ct reply dport'] as const;

const conntrack: Decoder = ({ info, revision, addressLength }) => {
  if (revision !== 3) return undefined;
  const [tests, inverted] = [info.u16(146), info.u16(148)];
  const test = (bit: number, match: (negated: boolean) => Match): Match[] =>
    has(tests, bit) ? [match(has(inverted, bit))] : [];
  const ofEntry = [
    ...test(1 << 1, (negated) => equals(field('ct protocol'), u8(info.u16(136)), negated)),
    ...CT_ADDRESSES.flatMap((name, at) =>
      test(4 << at, (negated) =>
        addressUnderMask(name, info.bytes(32 * at, addressLength), info.bytes(32 * at + 16, addressLength), negated),
      ),
    ),
    ...test(1 << 6, (negated) => hasBits('ct status', info.u16(152), negated)),
    ...test(1 << 7, () => undecidable('--ctexpire')),
    ...CT_PORTS.flatMap((name, at) =>
      test(256 << at, (negated) =>
        between(field(name), be16(info.u16(138 + 2 * at)), be16(info.u16(154 + 2 * at)), negated),
      ),
    ),
    ...test(1 << 12, (reply) => equals(field('ct direction'), u8(Number(reply)))),
  ];
  if (!has(tests, 1)) return ofEntry;
  // Once the state has matched, a packet with no entry passes whatever else is asked.
  const noEntry = hasBits('ct state', CT_STATE.invalid | CT_STATE.untracked);
  return [anyState(info.u16(150), has(inverted, 1)), ...ofEntry.map((match) => anyOf([noEntry, match]))];
};

// Address types, as in linux/rtnetlink.h.
const [UNSPECIFIED, UNICAST, MULTICAST] = [0, 1, 5];

const addrtype: Decoder = ({ info, revision, addressLength }) => {
  const flags = revision === 0 ? info.u32(4) | (info.u32(8) << 1) : info.u32(4);
  const on = has(flags, 4) ? 'iif' : has(flags, 8) ? 'oif' : undefined;
  return (['saddr', 'daddr'] as const).flatMap((of, side) => {
    const types = Array.from({ length: 12 }, (_, type) => type).filter((type) => has(info.u16(2 * side), 1 << type));
    const negated = has(flags, 1 << side);
    const isType = (type: number): Match =>
      equals({ kind: 'fib', of, result: 'type', on, withMark: false }, le32(type));
    if (types.length === 0) return [];
    if (addressLength === 4) return [anyOf(types.map(isType), negated)];
    // For IPv6, three types are read from the address and must all hold. The node's own addresses are unicast too.
    if (types.includes(UNSPECIFIED) || types.includes(MULTICAST)) return when(!negated, NEVER);
    const routed = types.filter((type) => type !== UNICAST);
    return routed.length > 0 ? [anyOf(routed.map(isType), negated)] : when(negated, NEVER);
  });
};

const rpfilter: Decoder = ({ info }) => {
  const flags = info.u8(0);
  const [on, withMark] = [has(flags, 1) ? undefined : ('iif' as const), has(flags, 2)];
  const routed = equals({ kind: 'fib', of: 'saddr', result: 'exists', on, withMark }, u8(1));
  const local = equals({ kind: 'fib', of: 'saddr', result: 'type', on, withMark: false }, le32(2));
  return [anyOf([routed, ...when(has(flags, 4), local)], has(flags, 8))];
};

const physdev: Decoder = ({ info }) => {
  const [inverted, tests] = [info.u8(64), info.u8(65)];
  const named = (name: Field, at: number, bit: number): Match[] =>
    when(has(tests, bit), addressUnderMask(name, info.bytes(at, 16), info.bytes(at + 16, 16), has(inverted, bit)));
  const flagged = (bit: number, side: number): Match[] =>
    when(has(tests, bit), hasBits('physdev', side, has(inverted, bit)));
  return [
    ...named('physindev', 0, 1),
    ...named('physoutdev', 32, 2),
    ...flagged(4, 2),
    ...flagged(8, 1),
    ...flagged(16, 2),
  ];
};

const set: Decoder = ({ info, revision }) => {
  if (revision === 0) return undefined;
  const [dimensions, flags] = [Math.min(6, info.u8(2)), info.u8(3)];
  const sides = Array.from({ length: dimensions }, (_, at) => (has(flags, 2 << at) ? 'src' : 'dst'));
  // Each counter's test has its operator first in revision 3, and last in revision 4.
  const counts = revision === 3 ? info.u8(8) || info.u8(24) : revision === 4 && (info.u8(16) || info.u8(32));
  return counts || has(flags, 0x80)
    ? undefined
    : [{ kind: 'ipset', index: info.u16(0), sides, negated: has(flags, 1) }];
};

const markOf =
  (name: Field): Decoder =>
  ({ info, revision }) =>
    revision === 1 ? [equals(masked(field(name), info.bytes(4, 4)), info.bytes(0, 4), info.u8(8) !== 0)] : undefined;

const statistic: Decoder = ({ info }) => {
  const [random, inverted, probability] = [info.u16(0) === 0, has(info.u16(2), 1), info.u32(4)];
  if (!random || (probability > 0 && probability < 2 ** 31)) return [CHANCE];
  return when(probability > 0 === inverted, NEVER);
};

const recent: Decoder = ({ info }) => {
  const [setsOnly, negated] = [has(info.u8(8), 2), info.u8(9) !== 0];
  const list = info.part(10, 200).text();
  if (setsOnly) return [negated ? NEVER : { kind: 'remember', list }];
  // One earlier connection does not meet a higher hit count.
  return [{ kind: 'recent', negated, list: info.u32(4) > 1 ? undefined : list, seconds: info.u32(0) || Infinity }];
};

const ipvs: Decoder = ({ info, addressLength }) => {
  const [inverted, tests] = [info.u8(38), info.u8(39)];
  if (tests === 1) return [equals(field('ipvs'), u8(1), has(inverted, 1))];
  if (tests > 15 || inverted !== 0) return [equals(field('ipvs'), u8(1)), undecidable('-m ipvs')];
  const [address, mask] = [info.bytes(0, addressLength), info.bytes(16, addressLength)];
  return [
    equals(field('ipvs'), u8(1)),
    ...when(has(tests, 2), equals(field('l4proto'), info.bytes(34, 1))),
    ...when(has(tests, 4), addressUnderMask('ct original daddr', address, mask, false)),
    ...when(has(tests, 8), equals(field('ct original dport'), info.bytes(32, 2))),
  ];
};

const owner: Decoder = ({ info, revision }) => {
  if (revision !== 1) return undefined;
  const [tests, inverted] = [info.u8(16) & 7, info.u8(17)];
  // A packet that no socket sent passes only where every test is negated.
  const withoutSocket = when((tests & ~inverted) === 0, equals(field('owned'), u8(0)));
  const withSocket = anyOf([equals(field('owned'), u8(0)), undecidable('-m owner')], true);
  return [anyOf([...withoutSocket, withSocket])];
};

/** A handshake carries no IPv6 extension header, and without its header such a match fails even when negated. */
const extensionHeader: Decoder = () => [NEVER];

const DECODERS = new Map<string, Decoder>(
  Object.entries({
    addrtype,
    conntrack,
    iprange,
    ipvs,
    multiport,
    owner,
    physdev,
    recent,
    rpfilter,
    sctp,
    set,
    statistic,
    tcp,
    udp: ({ info }) => bothPorts(info, info.u8(8)),
    mark: markOf('mark'),
    connmark: markOf('ct mark'),
    nfacct: () => [],
    rt: extensionHeader,
    frag: extensionHeader,
    hbh: extensionHeader,
    dst: extensionHeader,
    state: ({ info }) => [hasBits('ct state', info.u32(0))],
    pkttype: ({ info }) => [equals(field('pkttype'), u8(info.u32(0)), info.u32(4) !== 0)],
    socket: ({ info, revision }) =>
      revision > 0 && has(info.u8(0), 1) ? [equals(field('socket transparent'), u8(1))] : undefined,
  } satisfies Record<string, Decoder>),
);

/** Where it is not 0. A later revision has a struct that is not known. */
const LAST_REVISION: Readonly<Record<string, number>> = {
  addrtype: 1,
  connmark: 1,
  conntrack: 3,
  iprange: 1,
  mark: 1,
  multiport: 1,
  nfacct: 1,
  owner: 1,
  recent: 1,
  set: 4,
  socket: 3,
};

export function decodeXtMatch(extension: Extension): Match[] {
  const { name, revision } = extension;
  const decode = revision <= (LAST_REVISION[name] ?? 0) ? DECODERS.get(name) : undefined;
  return decode?.(extension) ?? [undecidable(`-m ${name}`)];
}
