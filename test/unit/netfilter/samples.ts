// Decoders are judged by what their rules make of packets, so that any equivalent model passes.
import fc from 'fast-check';
import type { Family } from '../../../src/lib/ip.ts';
import { be16 } from '../../../src/netfilter/bytes.ts';
import { describeRule } from '../../../src/netfilter/describe.ts';
import { CT_STATUS, newPacket, type Packet } from '../../../src/netfilter/packet.ts';
import { isMatch, type Rule } from '../../../src/netfilter/rule.ts';
import type { NftSet, Table } from '../../../src/netfilter/table.ts';
import { test } from '../../../src/netfilter/trace/evaluate.ts';
import { Run, Waiting } from '../../../src/netfilter/trace/run.ts';
import type { Truth } from '../../../src/netfilter/trace/sets.ts';
import { address } from './encode.ts';
import { link, memoryKernel } from './memory-kernel.ts';
import type { Sample } from './written-rules.ts';

export const PROTOCOL = { tcp: 6, udp: 17, sctp: 132 };

// Few values, next to each other, so that packets often lie on the edges of rules.
export const aFamily = fc.constantFrom<Family>('IPv4', 'IPv6');
export const aHost = fc.constantFrom(1, 6, 7, 8, 63, 64, 65, 127, 128, 200, 255);
export const aPort = fc.constantFrom(0, 52, 53, 54, 79, 80, 81, 255, 256, 443, 444, 65_535);
export const aMark = fc.constantFrom(0, 1, 0x80, 0x4000, 0x4001, 0x80000000, 0xffffffff);
export const aLink = fc.constantFrom('eth0', 'eth01', 'eth', 'et', 'cali1', 'abcdefghijklmno');
export const aPortRange = fc.tuple(aPort, aPort).map(([a, b]) => [Math.min(a, b), Math.max(a, b)] as const);

export const aSample: fc.Arbitrary<Sample> = fc.record({
  protocol: fc.constantFrom('tcp', 'udp', 'sctp'),
  source: aHost,
  destination: aHost,
  sport: aPort,
  dport: aPort,
  input: aLink,
  output: aLink,
  mark: aMark,
  state: fc.constantFrom('new', 'established', 'invalid', 'untracked'),
  ctMark: aMark,
  dnat: fc.boolean(),
  turn: fc.constantFrom('first', 'reply', 'next'),
});
export const someSamples = fc.array(aSample, { minLength: 10, maxLength: 10 });

function packetOf(family: Family, sample: Sample): Packet {
  const { mark, state, turn, dnat } = sample;
  const host = (last: number) => address(family, last).toString('latin1');
  const translated = {
    source: host(sample.source),
    sourcePort: be16(sample.sport),
    destination: host(sample.destination),
    destinationPort: be16(sample.dport),
  };
  const original = dnat ? { ...translated, destination: host(200), destinationPort: be16(8000) } : translated;
  const connection = { original, translated, mark: sample.ctMark, status: dnat ? CT_STATUS.dnat : 0 };
  const links = { input: link(sample.input), output: link(sample.output) };
  return newPacket(family, PROTOCOL[sample.protocol], translated, { mark, state, turn, connection, ...links });
}

/** Whether all of a rule's matches hold. Every set that it names is `set`. */
export async function matches(rule: Rule, family: Family, sample: Sample, set?: NftSet): Promise<Truth> {
  const table: Table = { store: 'nftables', family, name: 'table', rules: () => [], set: () => set };
  const scope = { run: new Run(memoryKernel()), table, packet: packetOf(family, sample), drawn: undefined };
  for (;;) {
    try {
      const truths = rule.statements.filter(isMatch).map((match) => test(match, scope));
      return truths.includes(false) ? false : truths.includes(undefined) ? undefined : true;
    } catch (error) {
      if (!(error instanceof Waiting)) throw error;
      await error.answer;
    }
  }
}

/** Does with a rule what a trace does, which must work for anything that a decoder returns. */
export async function use(rule: Rule, family: Family, sample: Sample): Promise<string> {
  await matches(rule, family, sample);
  return describeRule(rule);
}

export const someEdits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 6 });

export function garble(whole: Buffer, edits: readonly (readonly [at: number, value: number])[]): Buffer {
  const copy = Buffer.from(whole);
  for (const [at, value] of edits) copy[at % copy.length] = value;
  return copy;
}
