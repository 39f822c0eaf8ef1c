// The recorded rules of a build, read as the collectors read them, with room to damage them on the way.
import { probeSetting } from '../../../src/sources/programmed/own-rules.ts';
import { nftTables } from '../../../src/io/kernel/rules/nftables.ts';
import { nftChains } from '../../../src/io/kernel/rules/ruleset.ts';
import type { Family } from '../../../src/lib/ip.ts';
import { describeRule } from '../../../src/netfilter/describe.ts';
import type { Rule, Statement } from '../../../src/netfilter/rule.ts';
import type { BaseChain, RuleStore, Table } from '../../../src/netfilter/table.ts';
import { ownChains } from '../../../src/proxy/rules/own-chains.ts';
import { ProgrammedRules } from '../../../src/proxy/rules/programmed.ts';
import { signal } from './context.ts';
import { capturedNode } from './expected.ts';
import { dumpOf } from './fixtures.ts';
import { legacyTableOf, serveNftables } from './ruleset-dump.ts';

export async function recordedChains(build: string, store: RuleStore, family: Family): Promise<BaseChain[]> {
  const { legacy, nft } = dumpOf(build);
  if (store === 'legacy') {
    return legacy.filter((table) => table.family === family).flatMap((table) => legacyTableOf(table).baseChains);
  }
  const session = { signal, transport: serveNftables(nft) };
  return nftChains(session, await nftTables(session), family);
}

/** Gives a chain's rules in place of the table. */
export type Edit = (table: Table, chain: string) => Promise<readonly Rule[]>;

function edited(table: Table, edit: Edit): Table {
  const { store, family, name } = table;
  return { store, family, name, rules: (chain) => edit(table, chain), set: (set) => table.set(set) };
}

/** `line` is tried on each rule as `TABLE CHAIN: RULE`, in the words of `describeRule`. */
export function replacing(line: RegExp, ...rules: Statement[][]): Edit {
  const replacement: Rule[] = rules.map((statements) => ({ statements }));
  return async (table, chain) =>
    (await table.rules(chain)).flatMap((rule) =>
      line.test(`${table.name} ${chain}: ${describeRule(rule)}`) ? replacement : rule,
    );
}

export const without = (line: RegExp): Edit => replacing(line);

/** Puts a rule at the top of a chain of the nat table. */
export function inserting(into: string, ...statements: Statement[]): Edit {
  return async (table, chain) => [
    ...(table.name === 'nat' && chain === into ? [{ statements }] : []),
    ...(await table.rules(chain)),
  ];
}

export async function recordedRules(
  build: string,
  store: RuleStore,
  edits: readonly Edit[] = [],
  family: Family = 'IPv4',
): Promise<ProgrammedRules> {
  const chains = await recordedChains(build, store, family);
  const tables = new Map(chains.map(({ table }) => [table, edits.reduce(edited, table)]));
  const own = await ownChains(chains.map((chain) => ({ ...chain, table: tables.get(chain.table)! })));
  return ProgrammedRules.read(own, probeSetting(family, capturedNode(build.split('-')[1]!)));
}
