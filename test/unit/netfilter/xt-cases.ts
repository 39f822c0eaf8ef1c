// Random iptables matches as their structs, each with what it means.
import fc from 'fast-check';
import type { Family } from '../../../src/lib/ip.ts';
import { address, bytes, le16, le32, sized, type Xt, xt } from './encode.ts';
import { aHost, aMark, aPortRange } from './samples.ts';
import type { Sample } from './written-rules.ts';

export interface XtCase {
  readonly match: Xt;
  readonly means: (sample: Sample) => boolean;
}

type Range = readonly [number, number];
export const within = ([low, high]: Range, value: number) => value >= low && value <= high;
const flag = (on: boolean, bit: number) => (on ? bit : 0);
const not = fc.boolean();

const ports = fc
  .tuple(fc.constantFrom('tcp', 'udp', 'sctp'), aPortRange, not, aPortRange, not)
  .map(([name, from, notFrom, to, notTo]): XtCase => {
    const [source, destination] = [from.map(le16), to.map(le16)];
    const inverted = flag(notFrom, 1) | flag(notTo, 2);
    const fields = {
      tcp: [...source, ...destination, bytes(0, 0, 0, inverted)],
      udp: [...source, ...destination, bytes(inverted, 0)],
      sctp: [...destination, ...source, sized(256 + 4 + 12 + 4), le32(3), le32(inverted)],
    };
    return {
      match: xt(name, 0, ...fields[name]),
      means: (p) => within(from, p.sport) !== notFrom && within(to, p.dport) !== notTo,
    };
  });

const multiport = fc
  .tuple(fc.nat(2), fc.array(aPortRange, { minLength: 1, maxLength: 7 }), not)
  .map(([side, ranges, negated]): XtCase => {
    const list = ranges.flatMap(([low, high]) => (low === high ? [low] : [low, high]));
    const begins = ranges.flatMap(([low, high]) => (low === high ? [0] : [1, 0]));
    const fields = [
      bytes(side, list.length),
      sized(30, ...list.map(le16)),
      sized(15, bytes(...begins)),
      bytes(+negated),
    ];
    const listed = (port: number) => ranges.some((range) => within(range, port));
    return {
      match: xt('multiport', 1, ...fields),
      means: (p) => ((side !== 1 && listed(p.sport)) || (side !== 0 && listed(p.dport))) !== negated,
    };
  });

const mark = fc
  .tuple(fc.constantFrom('mark', 'connmark'), aMark, aMark, not)
  .map(([name, value, mask, negated]): XtCase => ({
    match: xt(name, 1, le32(value), le32(mask), le32(+negated)),
    means: (p) =>
      (name === 'mark' || p.state === 'new' || p.state === 'established') &&
      (((name === 'mark' ? p.mark : p.ctMark) & mask) >>> 0 === value) !== negated,
  }));

const STATES = { invalid: 1, established: 2, related: 4, new: 8, dnat: 128, untracked: 256 };
const ctstate = fc
  .tuple(fc.subarray(Object.entries(STATES), { minLength: 1 }), not)
  .map(([states, negated]): XtCase => {
    const mask = states.reduce((sum, [, bit]) => sum | bit, 0);
    const hasEntry = (p: Sample) => p.state === 'new' || p.state === 'established';
    return {
      match: xt('conntrack', 3, sized(8 * 16 + 8 + 10), le16(1), le16(+negated), le16(mask), sized(12)),
      means: (p) => states.some(([name]) => (name === 'dnat' ? p.dnat && hasEntry(p) : name === p.state)) !== negated,
    };
  });

const iprange = (family: Family) =>
  fc.tuple(fc.boolean(), aHost, aHost, not).map(([ofSource, low, high, negated]): XtCase => {
    const range = [low, high].map((last) => sized(16, address(family, last)));
    const flags = (1 | flag(negated, 16)) << (ofSource ? 0 : 1);
    return {
      match: xt('iprange', 1, ...(ofSource ? [...range, sized(32)] : [sized(32), ...range]), le32(flags)),
      means: (p) => within([low, high], ofSource ? p.source : p.destination) !== negated,
    };
  });

export const anXtCase = (family: Family) => fc.oneof(ports, multiport, mark, ctstate, iprange(family));
