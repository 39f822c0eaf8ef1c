// Lists the rules of iptables and nftables modes.
import { hasNftables, type OwnRules, probeSetting, readOwnRules } from './own-rules.ts';
import { nftTables, type Transport } from '../../io/kernel/rules/nftables.ts';
import type { Family } from '../../lib/ip.ts';
import type { RuleStore } from '../../netfilter/table.ts';
import { readLabel } from '../../proxy/rules/dispatch.ts';
import { retryInterrupted } from '../../io/kernel/netlink/socket.ts';
import type { KernelPaths } from '../../io/kernel/procfs.ts';
import { Unavailable } from '../../model/reading.ts';
import type { ReadContext } from '../../model/collector.ts';
import type { FamilyListing } from './listing.ts';

function listingOf({ rules, chains }: OwnRules): FamilyListing {
  const tables = [...new Set(chains.map(({ table }) => table))];
  for (const table of tables) table.pin();
  return {
    frontends: rules.frontends,
    live: tables.some(({ store }) => store !== 'legacy'),
    describe: (key) => readLabel(rules.frontends.get(key) ?? ''),
    resolve(key, _signal, client, traits) {
      // A commit may replace a rule and its map half-way through, and after two turns neither is remembered.
      let turns = 1;
      return retryInterrupted(() => {
        for (; turns > 0; turns--) for (const table of tables) table.turn();
        turns = 2;
        return rules.resolve(key, client, traits);
      });
    },
  };
}

/** In iptables mode, it reads whichever store holds Service rules. `nodeIps` are the Node object's addresses. */
export async function listRules(
  mode: 'iptables' | 'nftables',
  paths: KernelPaths,
  families: readonly Family[],
  context: ReadContext,
  nodeIps: readonly string[],
  transport?: Transport,
): Promise<Map<Family, FamilyListing>> {
  const session = { signal: context.signal, transport };
  const tables = transport || (await hasNftables(paths, context)) ? await nftTables(session) : [];
  const listings = new Map<Family, FamilyListing>();
  for (const family of families) {
    const read = (store: RuleStore): Promise<OwnRules> =>
      retryInterrupted(() => readOwnRules(paths, store, tables, session, probeSetting(family, context, nodeIps)));
    const stores = mode === 'nftables' ? [await read('nftables')] : [await read('nft'), await read('legacy')];
    const [own = stores[0], second] = stores.filter(({ rules }) => rules.frontends.size > 0);
    if (second) {
      const why = `both iptables stores hold ${family} Service rules, and either may be the one that kube-proxy writes`;
      throw new Unavailable('pending', why, 'See the check iptables_backend_split.');
    }
    if (own) listings.set(family, listingOf(own));
  }
  return listings;
}
