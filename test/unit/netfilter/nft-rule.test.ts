import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { FAMILIES } from '../../../src/lib/ip.ts';
import { Attribute } from '../../../src/lib/netlink-attributes.ts';
import { decodeNftRule } from '../../../src/netfilter/decode/nft-rule.ts';
import { describeRule } from '../../../src/netfilter/describe.ts';
import { SEEDED, unlessRefused } from '../../support/rules/fixtures.ts';
import {
  address,
  type Attributes,
  be16,
  bytes,
  CMP,
  cString,
  type Expression,
  le16,
  le32,
  netmask,
  nft,
  nftRule,
  sized,
  under,
  xt,
} from './encode.ts';
import * as samples from './samples.ts';
import { aHost, aLink, aMark, aPort, aPortRange, aSample, garble, matches, PROTOCOL, use } from './samples.ts';
import { addressIn, type Sample } from './written-rules.ts';
import { anXtCase, within } from './xt-cases.ts';

const META = { mark: 3, iifname: 6, l4proto: 16 };
const is = (negated: boolean) => (negated ? '!=' : '==');
const not = fc.boolean();

interface Case {
  readonly expressions: Expression[];
  readonly means: (sample: Sample) => boolean;
}

const anOrder = fc
  .tuple(fc.constantFrom(...(Object.keys(CMP) as (keyof typeof CMP)[])), aPort)
  .map(([operator, port]): Case => ({
    expressions: [nft.transport(2, 2), nft.cmp(operator, be16(port))],
    means: ({ dport }) => (operator === '!=' ? dport !== port : operator.includes('<=>'[Math.sign(dport - port) + 1]!)),
  }));
const aRange = fc.tuple(aPortRange, not).map(([range, negated]): Case => ({
  expressions: [nft.transport(0, 2), nft.range(negated, be16(range[0]), be16(range[1]))],
  means: ({ sport }) => within(range, sport) !== negated,
}));
const bothPorts = fc.tuple(aPort, aPort).map(([from, to]): Case => ({
  expressions: [nft.transport(0, 4), nft.cmp('==', Buffer.concat([be16(from), be16(to)]))],
  means: ({ sport, dport }) => sport === from && dport === to,
}));
const aMarkTest = fc.tuple(aMark, aMark, not).map(([value, mask, negated]): Case => ({
  expressions: [nft.meta(META.mark), nft.mask(le32(mask)), nft.cmp(is(negated), le32(value))],
  means: ({ mark }) => ((mark & mask) >>> 0 === value) !== negated,
}));
// nft pads a whole name, iptables ends it with one NUL, and both leave that out for a prefix.
const aLinkTest = fc
  .tuple(aLink, fc.constantFrom('padded', 'ended', 'prefix'), not)
  .map(([name, form, negated]): Case => {
    const value = { padded: sized(16, cString(name)), ended: cString(name), prefix: Buffer.from(name) }[form];
    return {
      expressions: [nft.meta(META.iifname), nft.cmp(is(negated), value)],
      means: ({ input }) => (form === 'prefix' ? input.startsWith(name) : input === name) !== negated,
    };
  });

describe.each(FAMILIES)('an nftables rule for %s', (family) => {
  const [daddr, length] = family === 'IPv4' ? [16, 4] : [24, 16];
  const decode = (rule: Buffer) => decodeNftRule(new Attribute(rule), family);

  /** Older iptables-nft loads the whole address and masks it. Newer loads only the bytes of a prefix, as nft does. */
  function subnet(host: number, hostBits: number, negated: boolean, shortened: boolean): Expression[] {
    const mask = netmask(family, hostBits);
    const network = under(mask, address(family, host));
    const kept = length - hostBits / 8;
    return shortened && Number.isInteger(kept)
      ? [nft.network(daddr, kept), nft.cmp(is(negated), network.subarray(0, kept))]
      : [nft.network(daddr, length), nft.mask(mask), nft.cmp(is(negated), network)];
  }
  const hostBits = fc.constantFrom(0, 1, 3, 6, 7, 8, 16, 20);
  const aSubnet = fc.tuple(aHost, hostBits, not, fc.boolean()).map(([host, bits, negated, shortened]): Case => ({
    expressions: subnet(host, bits, negated, shortened),
    means: ({ destination }) => (destination >> bits === host >> bits) !== negated,
  }));
  const anExtension = anXtCase(family).map(({ match, means }): Case => ({ expressions: [nft.match(match)], means }));
  const someCases = fc.array(fc.oneof(anOrder, aRange, bothPorts, aMarkTest, aLinkTest, aSubnet, anExtension), {
    maxLength: 3,
  });
  const aVerdict = fc.oneof(
    fc.record({ kind: fc.constantFrom('accept', 'drop', 'return', 'continue') }),
    fc.record({ kind: fc.constantFrom('jump', 'goto'), chain: fc.string({ minLength: 1 }) }),
  );
  const aRule = fc
    .record({
      cases: someCases,
      verdict: aVerdict,
      comment: fc.option(
        fc.string({ unit: 'grapheme' }).filter((text) => !text.includes('\0')),
        { nil: undefined },
      ),
    })
    .map((rule) => {
      const verdict = nft.verdict(rule.verdict.kind, 'chain' in rule.verdict ? rule.verdict.chain : undefined);
      const expressions = [...rule.cases.flatMap((each) => each.expressions), ['counter', {}] as const, verdict];
      return { ...rule, encoded: nftRule(expressions, rule.comment) };
    });

  it('keeps its meaning, its verdict and its comment', async () => {
    const property = fc.asyncProperty(
      aRule,
      samples.someSamples,
      async ({ cases, verdict, comment, encoded }, packets) => {
        const rule = decode(encoded);
        expect([rule.statements.at(-1), rule.comment]).toEqual([verdict, comment]);
        for (const packet of packets) {
          expect(await matches(rule, family, packet)).toBe(cases.every(({ means }) => means(packet)));
        }
      },
    );
    await fc.assert(property, SEEDED);
  });

  it('decodes alike as older and as newer iptables-nft encodes it', () => {
    const written = fc.record({
      host: aHost,
      bits: hostBits,
      ports: aPortRange,
      mark: aMark,
      negated: not,
      comment: fc.string(),
    });
    const property = fc.property(written, ({ host, bits, ports: [low, high], mark, negated, comment }) => {
      fc.pre(low > 0 || high < 65_535);
      const protocol = nft.cmp('==', bytes(PROTOCOL.udp));
      const older = nftRule([
        ...subnet(host, bits, negated, false),
        nft.network(family === 'IPv4' ? 9 : 6, 1),
        protocol,
        nft.match(xt('udp', 0, ...[0, 65_535, low, high].map(le16), bytes(negated ? 2 : 0))),
        nft.match(xt('mark', 1, le32(mark), le32(mark), bytes(+negated))),
        nft.match(xt('comment', 0, sized(256, cString(comment)))),
        nft.verdict('accept'),
      ]);
      const newer = [
        ...subnet(host, bits, negated, true),
        nft.meta(META.l4proto),
        protocol,
        nft.transport(2, 2),
        low === high ? nft.cmp(is(negated), be16(low)) : nft.range(negated, be16(low), be16(high)),
        nft.meta(META.mark),
        nft.mask(le32(mark)),
        nft.cmp(is(negated), le32(mark)),
        nft.verdict('accept'),
      ];
      expect(decode(nftRule(newer, comment))).toEqual(decode(older));
    });
    fc.assert(property, SEEDED);
  });

  it('translates to what its registers hold', () => {
    const property = fc.property(aHost, aPort, fc.boolean(), (host, port, ofDestination) => {
      const nat: Expression = ['nat', { 1: +ofDestination, 2: family === 'IPv4' ? 2 : 10, 3: 1, 4: 1, 5: 2, 6: 2 }];
      const rule = decode(nftRule([nft.immediate(1, address(family, host)), nft.immediate(2, be16(port)), nat]));
      expect(describeRule(rule)).toBe(`${ofDestination ? 'dnat' : 'snat'} to ${addressIn(family, host)} port ${port}`);
    });
    fc.assert(property, SEEDED);
  });

  it.each<[string, Expression[]]>([
    ['meta key 99', [nft.meta(99), nft.cmp('==', le32(1))]],
    ['byte 4 of the transport header', [nft.transport(2, 4), nft.cmp('!=', le32(1))]],
    ['a register that was never loaded', [nft.cmp('==', le32(0))]],
    ['limit', [['limit', {}]]],
  ])('is undecidable over %s, and says so', async (name, expressions) => {
    const rule = decode(nftRule(expressions));
    expect(describeRule(rule)).toContain(name);
    for (const sample of fc.sample(aSample, { ...SEEDED, numRuns: 20 })) {
      expect(await matches(rule, family, sample)).toBeUndefined();
    }
  });

  it('shows an unknown expression by name', () => {
    expect(decode(nftRule([['synproxy', {}]])).statements).toEqual([{ kind: 'opaque', name: 'synproxy' }]);
  });

  it.each<[string, Expression[]]>([
    ['comparison 6', [nft.transport(2, 2), ['cmp', { 1: 1, 2: 6, 3: { 1: be16(80) } }]]],
    ['register 99', [nft.meta(META.mark, 99)]],
    ['0 bytes', [nft.transport(2, 0), nft.cmp('==', be16(80))]],
    ['1000000 bytes', [nft.transport(2, 1e6)]],
  ])('is refused over %s, which the kernel would not take', (what, expressions) => {
    expect(() => decode(nftRule(expressions))).toThrow(what);
  });

  it('is refused, or has all of its statements or none, when cut short', async () => {
    const property = fc.asyncProperty(aRule, fc.nat(), async ({ encoded }, cut) => {
      const rule = await unlessRefused(() => decode(encoded.subarray(0, cut % encoded.length)));
      if (rule?.statements.length) expect(rule.statements).toEqual(decode(encoded).statements);
    });
    await fc.assert(property, SEEDED);
  });

  it('is refused or can be traced with bytes changed at random, and leaves nothing to the next rule', async () => {
    const property = fc.asyncProperty(aRule, samples.someEdits, aSample, async ({ encoded }, edits, sample) => {
      const before = decode(encoded);
      const rule = await unlessRefused(() => decode(garble(encoded, edits)));
      if (rule) await use(rule, family, sample);
      expect(decode(encoded)).toEqual(before);
    });
    await fc.assert(property, SEEDED);
  });

  it('is refused or can be traced with any expressions at all', async () => {
    const names = `payload cmp immediate meta nat lookup bitwise ct numgen hash fib range byteorder socket exthdr masq
      redir dynset objref`.split(/\s+/);
    const aNumber = fc.oneof({ arbitrary: fc.nat(4), weight: 6 }, fc.nat(24), fc.nat());
    const aValue = fc.uint8Array({ maxLength: 17 }).map((each) => ({ 1: Buffer.from(each) }));
    const someAttributes = fc
      .array(fc.oneof({ arbitrary: aNumber, weight: 3 }, aValue), { minLength: 7, maxLength: 7 })
      .map((values): Attributes => Object.fromEntries(values.map((value, at) => [at + 1, value])));
    const program = fc.array(fc.tuple(fc.constantFrom(...names), someAttributes), { minLength: 1, maxLength: 3 });
    let read = 0;
    const property = fc.asyncProperty(program, aSample, async (expressions, sample) => {
      const rule = await unlessRefused(() => decode(nftRule([...expressions, nft.cmp('==', le32(1))])));
      if (rule) expect(await use(rule, family, sample), `rule ${++read}`).not.toBe('');
    });
    await fc.assert(property, { ...SEEDED, numRuns: 2000 });
    expect(read).toBeGreaterThan(100);
  });
});
