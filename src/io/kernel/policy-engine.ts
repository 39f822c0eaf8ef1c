// Finds a program that can enforce NetworkPolicy here. Other nodes run it too, and their drops cannot be seen from this one.
import type { Family } from '../../lib/ip.ts';
import type { NetworkInterface } from '../../model/network.ts';
import { ownerOf, ownerOfLink } from '../../topology/owners.ts';
import type { KernelPaths } from './procfs.ts';
import type { NftSession, NftTableInfo } from './rules/nftables.ts';
import { legacyChains, nftChains } from './rules/ruleset.ts';

export async function findPolicyEngine(
  paths: KernelPaths,
  families: readonly Family[],
  links: readonly NetworkInterface[],
  nft: { session: NftSession; tables: readonly NftTableInfo[] },
): Promise<string | undefined> {
  const byLink = links
    .map(({ name }) => ownerOfLink(name, 'podLink', 'overlay', 'gatewayPort'))
    .find((owner) => owner?.hidesPolicy);
  if (byLink) return byLink.name;

  const places = nft.tables.map(({ name }) => ({ table: name, chain: '' }));
  const isFilter = (name: string): boolean => name === 'filter';
  for (const family of families) {
    const chains = [
      ...(await legacyChains(paths, family, nft.session.signal, isFilter)),
      ...(await nftChains(nft.session, nft.tables, family, ({ name }) => isFilter(name))),
    ];
    for (const { table, name } of chains.filter(({ hook }) => hook === 'forward')) {
      for (const statement of (await table.rules(name)).flatMap(({ statements }) => statements)) {
        if (statement.kind === 'jump') places.push({ table: table.name, chain: statement.chain });
      }
    }
  }
  return places.map(ownerOf).find((owner) => owner?.policyChain)?.name;
}
