import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { FAMILIES } from '../../../src/lib/ip.ts';
import { Attribute } from '../../../src/lib/netlink-attributes.ts';
import { decodeXtMatch, type Extension } from '../../../src/netfilter/decode/xt-matches.ts';
import { decodeXtTarget } from '../../../src/netfilter/decode/xt-targets.ts';
import { describeStatement } from '../../../src/netfilter/describe.ts';
import { SEEDED, unlessRefused } from '../../support/rules/fixtures.ts';
import { address, be16, bytes, le16, le32, sized, type Xt, xt } from './encode.ts';
import { aHost, aMark, aPort, aSample, matches, someSamples, use } from './samples.ts';
import { addressIn } from './written-rules.ts';
import { anXtCase } from './xt-cases.ts';

const MATCH_NAMES = `addrtype connmark conntrack iprange ipvs mark multiport owner physdev pkttype recent rpfilter sctp
  set socket state statistic tcp udp`.split(/\s+/);
const TARGET_NAMES = ['DNAT', 'SNAT', 'MASQUERADE', 'REDIRECT', 'MARK', 'CONNMARK', 'CT'];
const anInfo = fc.uint8Array({ maxLength: 320, size: 'max' }).map((each) => Buffer.from(each));

describe.each(FAMILIES)('iptables extensions for %s', (family) => {
  const extension = ({ name, revision, info }: Xt): Extension => ({
    name,
    revision,
    info: new Attribute(info),
    addressLength: family === 'IPv4' ? 4 : 16,
  });

  const aTranslation = fc
    .tuple(fc.constantFrom('DNAT', 'SNAT'), fc.nat(2), aHost, fc.option(aPort))
    .map(([name, revision, host, port]) => {
      const [flags, ip, ports] = [le32(port === null ? 1 : 3), address(family, host), be16(port ?? 0)];
      const target =
        revision === 0 && family === 'IPv4'
          ? xt(name, 0, le32(1), flags, ip, ip, ports, ports)
          : xt(name, revision || 1, flags, sized(16, ip), sized(16, ip), ports, ports, sized(revision === 2 ? 4 : 0));
      return {
        target,
        words: `${name.toLowerCase()} to ${addressIn(family, host)}${port === null ? '' : ` port ${port}`}`,
      };
    });
  const aMarking = fc.tuple(aMark.filter(Boolean), aMark).map(([value, mask]) => ({
    target: xt('MARK', 2, le32(value), le32(mask)),
    words: `mark set mark & 0x${(~mask >>> 0).toString(16)} ^ 0x${value.toString(16)}`,
  }));
  const aTarget = fc.oneof(aTranslation, aMarking);

  it('match what they were made to match', async () => {
    const property = fc.asyncProperty(anXtCase(family), someSamples, async ({ match, means }, samples) => {
      const rule = { statements: decodeXtMatch(extension(match)) };
      for (const sample of samples) expect(await matches(rule, family, sample)).toBe(means(sample));
    });
    await fc.assert(property, SEEDED);
  });

  it('translate and mark as they were made to', () => {
    const property = fc.property(aTarget, ({ target, words }) => {
      expect(describeStatement(decodeXtTarget(extension(target)))).toBe(words);
    });
    fc.assert(property, SEEDED);
  });

  it('are refused or read the same when their struct is cut short', async () => {
    const same = async (decode: (extension: Extension) => unknown, whole: Xt, length: number) => {
      const info = whole.info.subarray(0, length % whole.info.length);
      const found = await unlessRefused(() => decode(extension({ ...whole, info })));
      if (found) expect(found).toEqual(decode(extension(whole)));
    };
    const property = fc.asyncProperty(anXtCase(family), aTarget, fc.nat(), async ({ match }, { target }, length) => {
      await same(decodeXtMatch, match, length);
      await same(decodeXtTarget, target, length);
    });
    await fc.assert(property, SEEDED);
  });

  it('are undecidable, by name, in a revision that does not exist yet', () => {
    const names = fc.tuple(fc.constantFrom(...MATCH_NAMES), fc.constantFrom(...TARGET_NAMES));
    const property = fc.property(names, fc.integer({ min: 5, max: 255 }), anInfo, ([match, target], revision, info) => {
      expect(decodeXtMatch(extension(xt(match, revision, info)))).toEqual([
        { kind: 'undecidable', name: `-m ${match}` },
      ]);
      expect(decodeXtTarget(extension(xt(target, revision, info)))).toEqual({ kind: 'opaque', name: `-j ${target}` });
    });
    fc.assert(property, SEEDED);
  });

  it.each(['geoip', 'constructor', '__proto__'])('are undecidable, by name, when called %s', (name) => {
    expect(decodeXtMatch(extension(xt(name, 0)))).toEqual([{ kind: 'undecidable', name: `-m ${name}` }]);
    expect(decodeXtTarget(extension(xt(name, 0)))).toEqual({ kind: 'opaque', name: `-j ${name}` });
  });

  it("are undecidable where they test an ipset's counters", () => {
    const set = Buffer.concat([le16(7), bytes(1, 2), sized(4)]);
    const [plain, counted] = [[{ kind: 'ipset', index: 7, sides: ['src'] }], [{ kind: 'undecidable' }]];
    const decode = (revision: number, ...counters: Buffer[]) =>
      decodeXtMatch(extension(xt('set', revision, sized(48, set, ...counters))));
    expect([decode(3), decode(4)]).toMatchObject([plain, plain]);
    // The operator comes before the count in revision 3, and after it in revision 4.
    expect([decode(3, bytes(4)), decode(4, sized(8), bytes(4))]).toMatchObject([counted, counted]);
  });

  it('are refused or can be traced with any bytes at all', async () => {
    const names = fc.tuple(fc.constantFrom(...MATCH_NAMES), fc.constantFrom(...TARGET_NAMES));
    let read = 0;
    const property = fc.asyncProperty(
      names,
      fc.nat(4),
      anInfo,
      aSample,
      async ([match, target], revision, info, sample) => {
        const statements = await unlessRefused(() => [
          ...decodeXtMatch(extension(xt(match, revision, info))),
          decodeXtTarget(extension(xt(target, revision, info))),
        ]);
        if (statements) expect(await use({ statements }, family, sample), `rule ${++read}`).not.toBe('');
      },
    );
    await fc.assert(property, { ...SEEDED, numRuns: 1000 });
    expect(read).toBeGreaterThan(500);
  });
});
