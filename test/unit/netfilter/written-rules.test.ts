// The decoders against what the real iptables wrote into both stores.
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { NftTable } from '../../../src/io/kernel/rules/nftables.ts';
import { FAMILIES } from '../../../src/lib/ip.ts';
import { describeStatement } from '../../../src/netfilter/describe.ts';
import { signal } from '../../support/rules/context.ts';
import { dumpOf, SEEDED } from '../../support/rules/fixtures.ts';
import { legacyTableOf, serveNftables } from '../../support/rules/ruleset-dump.ts';
import { aSample, matches } from './samples.ts';
import { inFamily, MATCHES, TARGETS, WRITTEN_CHAIN } from './written-rules.ts';

const { legacy, nft } = dumpOf('written');
const samples = fc.sample(aSample, SEEDED);

describe.each(['legacy', 'nft'].flatMap((store) => FAMILIES.map((family) => ({ store, family }))))(
  'in the $store store for $family',
  ({ store, family }) => {
    async function rulesIn(name: string) {
      const info = { family, name, dormant: false, use: 1, handle: 1 };
      const table =
        store === 'legacy'
          ? legacyTableOf(legacy.find((each) => each.family === family && each.name === name)!)
          : new NftTable(info, family, { signal, transport: serveNftables(nft) });
      return table.rules(WRITTEN_CHAIN);
    }

    it('every match means what was written', async () => {
      const rules = await rulesIn('filter');
      expect(rules.map(({ comment }) => comment)).toEqual(Object.keys(MATCHES));
      for (const rule of rules) {
        const found = await Promise.all(samples.map((sample) => matches(rule, family, sample)));
        const wrong = samples.find((sample, at) => found[at] !== MATCHES[rule.comment!]!(sample));
        expect.soft(wrong, rule.comment).toBeUndefined();
      }
    });

    it('every target does what was written', async () => {
      const found = (await rulesIn('nat')).map((rule) => [rule.comment, describeStatement(rule.statements.at(-1)!)]);
      expect(found).toEqual(Object.entries(TARGETS).map(([written, words]) => [written, inFamily(family, words)]));
    });
  },
);
