import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { FAMILIES } from '../../../src/lib/ip.ts';
import { type HookOffsets, LegacyTable } from '../../../src/netfilter/decode/legacy-table.ts';
import { SEEDED, unlessRefused } from '../../support/rules/fixtures.ts';
import { address, cString, type LegacyRule, legacyTable, netmask, sized, under, xt } from './encode.ts';
import { aHost, aLink, aSample, garble, matches, PROTOCOL, someEdits, use } from './samples.ts';
import type { Sample } from './written-rules.ts';
import { anXtCase } from './xt-cases.ts';

// A user's chain may have the name of the target that marks where chains begin.
const USER_CHAINS = ['KUBE-SERVICES', 'ERROR', 'a-name-of-the-greatest-size!'];
const CHAINS = ['FORWARD', ...USER_CHAINS];
const maybe = <Value>(arbitrary: fc.Arbitrary<Value>) => fc.option(arbitrary, { nil: undefined, freq: 2 });

describe.each(FAMILIES)('a legacy table for %s', (family) => {
  const aRule = fc
    .record({
      subnet: maybe(fc.tuple(aHost, fc.nat(9), fc.boolean())),
      input: maybe(aLink),
      protocol: maybe(fc.constantFrom('tcp', 'udp')),
      extension: maybe(anXtCase(family)),
      comment: maybe(fc.string()),
      target: fc.oneof(
        fc.constantFrom('accept', 'drop', 'return', 'continue'),
        fc.record({ kind: fc.constantFrom('jump', 'goto'), chain: fc.constantFrom(...USER_CHAINS) }),
      ),
    })
    .map(({ subnet, input, protocol, extension, comment, target }) => {
      const [host = 0, bits = 0, negated = false] = subnet ?? [];
      const mask = netmask(family, bits);
      const commented = comment === undefined ? [] : [xt('comment', 0, sized(256, cString(comment)))];
      const rule: LegacyRule = {
        destination: subnet && { value: under(mask, address(family, host)), mask, negated },
        input,
        protocol: protocol && PROTOCOL[protocol],
        matches: [...commented, ...(extension ? [extension.match] : [])],
        target,
      };
      const means = (p: Sample) =>
        (!subnet || (p.destination >> bits === host >> bits) !== negated) &&
        (input ?? p.input) === p.input &&
        (protocol ?? p.protocol) === p.protocol &&
        (extension?.means(p) ?? true);
      return { ...rule, means, comment };
    });
  const aTable = fc
    .tuple(fc.constantFrom('accept', 'drop'), fc.tuple(...CHAINS.map(() => fc.array(aRule, { maxLength: 3 }))))
    .map(([policy, lists]) => {
      const chains = Object.fromEntries(CHAINS.map((name, at) => [name, lists[at]!]));
      return { policy, chains, ...legacyTable(family, policy, chains) };
    });

  function read(entries: Buffer, hooks: readonly HookOffsets[], entriesATurn = 1) {
    const table = new LegacyTable(family, 'filter', entries, hooks);
    // Every turn must get at least one entry further.
    for (let turns = 0; !table.index(entriesATurn); turns++) expect(turns).toBeLessThan(entries.length / 100);
    return table;
  }

  it('keeps its chains, its policy and the meaning of every rule, however many turns it is read in', async () => {
    const samples = fc.array(aSample, { minLength: 4, maxLength: 4 });
    const property = fc.asyncProperty(aTable, fc.integer({ min: 1, max: 9 }), samples, async (made, turn, packets) => {
      const table = read(made.entries, made.hooks, turn);
      expect(table.baseChains).toMatchObject([{ name: 'FORWARD', hook: 'forward', priority: 0, policy: made.policy }]);
      for (const [name, written] of Object.entries(made.chains)) {
        const rules = table.rules(name);
        expect(table.has(name)).toBe(true);
        expect(rules.map(({ statements, comment }) => [statements.at(-1), comment])).toEqual(
          written.map(({ target, comment }) => [typeof target === 'string' ? { kind: target } : target, comment]),
        );
        for (const [at, rule] of rules.entries()) {
          for (const packet of packets) expect(await matches(rule, family, packet)).toBe(written[at]!.means(packet));
        }
      }
    });
    await fc.assert(property, { ...SEEDED, numRuns: 150 });
  });

  it('never gives part of a chain when cut short', async () => {
    const property = fc.asyncProperty(aTable, fc.nat(), async ({ entries, hooks }, cut) => {
      const table = await unlessRefused(() => read(entries.subarray(0, cut % entries.length), hooks));
      for (const name of CHAINS) {
        const rules = table?.has(name) && (await unlessRefused(() => table.rules(name)));
        if (rules) expect(rules).toEqual(read(entries, hooks).rules(name));
      }
    });
    await fc.assert(property, SEEDED);
  });

  it('is refused or can be traced with bytes changed at random, or with any bytes at all', async () => {
    const noise = fc.uint8Array({ minLength: 300, maxLength: 600 });
    const damaged = fc.oneof(
      fc.tuple(aTable, someEdits).map(([{ entries, hooks }, edits]) => ({ entries: garble(entries, edits), hooks })),
      noise.map((each) => ({ entries: Buffer.from(each), hooks: [{ hook: 2, first: 0, policy: 0 }] })),
    );
    let used = 0;
    const property = fc.asyncProperty(damaged, aSample, async ({ entries, hooks }, sample) => {
      const table = await unlessRefused(() => read(entries, hooks));
      const rules = await unlessRefused(() => CHAINS.flatMap((name) => table?.rules(name) ?? []));
      for (const rule of rules ?? []) expect(await use(rule, family, sample), `rule ${++used}`).not.toBe('');
    });
    await fc.assert(property, SEEDED);
    expect(used).toBeGreaterThan(100);
  });

  it.each([
    ['an entry', family === 'IPv4' ? 90 : 142],
    ['a match', family === 'IPv4' ? 112 : 168],
  ])('is refused when %s has the size 0, and would be read for ever', (_, sizeAt) => {
    const { entries, hooks } = legacyTable(family, 'accept', {
      FORWARD: [{ matches: [xt('nfacct', 0)], target: 'drop' }],
    });
    entries.writeUInt16LE(0, sizeAt);
    expect(() => read(entries, hooks).rules('FORWARD')).toThrow(RangeError);
  });
});
