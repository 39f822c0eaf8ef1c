import { expect, it } from 'vitest';
import type { Table } from '../../../../src/netfilter/table.ts';
import { labelClusterIps, readLabel } from '../../../../src/proxy/rules/dispatch.ts';
import { recordedRules } from '../../../support/rules/stores.ts';

const KEYS = ['TCP 10.96.0.13:80', 'TCP 198.51.100.13:80'];

it.each([
  ['by the set of them', (table: Table) => table, [true, false]],
  ['in every address, where there is no such set', () => undefined, [true, true]],
])('where Services share their chains, ClusterIPs are recognised %s', async (_, tableOf, expected) => {
  const { translating, chains } = await recordedRules('1.37-nftables', 'nftables');
  for (const key of translating.frontends.keys()) translating.frontends.set(key, 'lb-2-endpoints');
  await labelClusterIps(translating, tableOf(chains[0]!.table));
  expect(KEYS.map((key) => readLabel(translating.frontends.get(key)!).isClusterIp)).toEqual(expected);
});
