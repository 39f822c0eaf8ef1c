import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { nftBaseChains } from '../../../../src/io/kernel/rules/nft-base-chains.ts';
import type { NftTableInfo, Transport } from '../../../../src/io/kernel/rules/nftables.ts';
import { MINUTE } from '../../../../src/lib/duration.ts';
import { Attribute } from '../../../../src/lib/netlink-attributes.ts';
import { signal } from '../../../support/rules/context.ts';
import { attributes, sized } from '../../netfilter/encode.ts';

beforeEach(() => void vi.useFakeTimers({ toFake: ['performance'] }));
afterEach(() => void vi.useRealTimers());

let handles = 1_000_000;

/** One table of 50,000 chains, of which those in `hooked` are base chains. */
function largeTable() {
  const kernel = { hooked: ['first'], use: 50_000, lists: 0 };
  const handle = ++handles;
  const transport: Transport = async ({ dump, payload }, _signal, onMessage) => {
    kernel.lists += Number(dump);
    for (const name of kernel.hooked.filter((each) => dump || payload.includes(`${each}\0`))) {
      const chain = attributes({ 1: 'large', 3: name, 4: { 1: 2, 2: 0 }, 5: 1, 7: 'filter' });
      onMessage(new Attribute(Buffer.concat([sized(4), chain])));
    }
  };
  async function read(chainListMs: number) {
    const tables: NftTableInfo[] = [{ family: 'inet', name: 'large', dormant: false, use: kernel.use, handle }];
    return (await nftBaseChains({ signal, transport, chainListMs }, tables, tables)).map(({ name }) => name);
  }
  return Object.assign(kernel, { read });
}

test("a large list of chains serves again until a table's count changes", async () => {
  const kernel = largeTable();
  await kernel.read(5 * MINUTE);
  expect([await kernel.read(5 * MINUTE), kernel.lists]).toEqual([['first'], 1]);
  kernel.hooked.push('second');
  kernel.use++;
  expect(await kernel.read(5 * MINUTE)).toEqual(['first', 'second']);
});

test.for([0, 5 * MINUTE])("a base chain that took another chain's place is found after %i ms", async (ms) => {
  const kernel = largeTable();
  await kernel.read(ms);
  kernel.hooked.push('second');
  vi.advanceTimersByTime(ms);
  expect(await kernel.read(ms)).toEqual(['first', 'second']);
});
