// Finds a program that can enforce NetworkPolicy here. Other nodes run it too, and their drops cannot be seen from this one.
import type { Family } from '../../lib/ip.ts';
import { ownerOf } from '../../netfilter/owners.ts';
import type { Link } from './interfaces.ts';
import type { KernelPaths } from './procfs.ts';
import type { NftSession, NftTableInfo } from './rules/nftables.ts';
import { legacyChains, nftChains } from './rules/ruleset.ts';

/** Those that enforce it in BPF or Open vSwitch may show only in the names of their interfaces. */
const BY_LINK: [engine: string, link: RegExp][] = [
  ['Calico', /^(cali[0-9a-f]{11}|vxlan(-v6)?\.calico)$/],
  ['Cilium', /^cilium_host$/],
  ['Antrea', /^antrea-gw0$/],
  ['AWS VPC CNI', /^eni[0-9a-f]{11}$/],
];
const BY_RULES = ['Calico', 'kube-router', 'Azure NPM', 'kube-network-policies', 'Weave Net'];

export async function findPolicyEngine(
  paths: KernelPaths,
  families: readonly Family[],
  links: readonly Link[],
  nft: { session: NftSession; tables: readonly NftTableInfo[] },
): Promise<string | undefined> {
  const byLink = BY_LINK.find(([, link]) => links.some(({ name }) => link.test(name)));
  if (byLink) return byLink[0];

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
  return places.map((place) => ownerOf(place)?.name).find((name) => BY_RULES.includes(name ?? ''));
}
