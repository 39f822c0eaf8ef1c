// Finds the chains of an nftables table that are on hooks. The kernel lists chains only for a whole family at a time,
// which is costly where kube-proxy has one for each endpoint. So a session that does not need every base chain takes
// the names that were found last time, and asks for them singly.
import { MINUTE } from '../../../lib/duration.ts';
import { type BaseChain, HOOKS } from '../../../netfilter/table.ts';
import { type Attribute, attribute } from '../../../lib/netlink-attributes.ts';
import { ask, GET, nftRequest, type NftSession, type NftTableInfo, storeOf } from './nftables.ts';

const CHAIN = { table: 1, name: 3, hook: 4, policy: 5, type: 7 };
const HOOK = { number: 1, priority: 2, link: 3 };
/** Up to this many chains and sets, listing them all takes a few milliseconds. */
const FEW_OBJECTS = 1000;
const REMEMBERED_MS = 30 * MINUTE;

export type ChainInfo = Omit<BaseChain, 'table'> & { readonly table: string };

interface Remembered {
  readonly table: NftTableInfo;
  readonly names: readonly string[];
  readonly at: number;
}

const remembered = new Map<NftTableInfo['family'], Map<string, Remembered>>();

interface NftChain {
  readonly table: string;
  readonly name: string;
  /** Only a base chain has one. What its number means depends on the family. */
  readonly hook?: Pick<BaseChain, 'priority' | 'policy'> & { number: number; type: string; link?: string };
}

export function decodeChain(body: Attribute): NftChain {
  const hook = body.find(CHAIN.hook);
  return {
    table: body.need(CHAIN.table).text(),
    name: body.need(CHAIN.name).text(),
    hook: hook && {
      number: hook.need(HOOK.number).be32(),
      link: hook.find(HOOK.link)?.text(),
      type: body.need(CHAIN.type).text(),
      priority: hook.need(HOOK.priority).be32() | 0,
      policy: body.find(CHAIN.policy)?.be32() === 0 ? 'drop' : 'accept',
    },
  };
}

function addBaseChain(body: Attribute, chains: ChainInfo[]): void {
  const chain = body.find(CHAIN.hook) && decodeChain(body);
  const hook = chain?.hook && HOOKS[chain.hook.number];
  if (!chain?.hook || !hook) return;
  const { type, priority, policy } = chain.hook;
  chains.push({ ...chain, hook, type: type === 'nat' || type === 'route' ? type : 'filter', priority, policy });
}

/** Empty for a chain that is on no hook, and undefined if there is no such chain. */
function askChain(session: NftSession, table: NftTableInfo, name: string): Promise<ChainInfo[] | undefined> {
  const attributes = [attribute(CHAIN.table, table.name), attribute(CHAIN.name, name)];
  return ask(
    session,
    nftRequest(GET.chain, 'reading an nftables chain', false, table.family, ...attributes),
    addBaseChain,
  );
}

export async function hasChain(session: NftSession, table: NftTableInfo, name: string): Promise<boolean> {
  return (await askChain(session, table, name)) !== undefined;
}

/** Every chain of a table, on a hook or not. */
export async function chainNames(session: NftSession, table: NftTableInfo): Promise<string[]> {
  const request = nftRequest(GET.chain, 'listing nftables chains', true, table.family);
  const names = await ask<string>(session, request, (body, found) => {
    if (body.need(CHAIN.table).text() === table.name) found.push(body.need(CHAIN.name).text());
  });
  return names ?? [];
}

/** kube-proxy's large tables gain and lose chains all the time, and a small one that does may have a new base chain. */
function stillHolds(known: Remembered | undefined, table: NftTableInfo, { chainListMs }: NftSession): boolean {
  if (known?.table.handle !== table.handle || performance.now() - known.at >= (chainListMs ?? REMEMBERED_MS))
    return false;
  return known.table.use === table.use || (chainListMs === undefined && known.table.use > 0 && table.use > FEW_OBJECTS);
}

async function listAll(
  session: NftSession,
  family: NftTableInfo['family'],
  tables: readonly NftTableInfo[],
  large: boolean,
): Promise<ChainInfo[]> {
  // A long list would never end between two commits of a busy CNI. Base chains are near its start, and seldom change.
  const request = { ...nftRequest(GET.chain, 'listing nftables chains', true, family), toleratesChange: large };
  const chains = (await ask(session, request, addBaseChain)) ?? [];
  const entry = (table: NftTableInfo): [string, Remembered] => {
    const names = chains.filter((chain) => chain.table === table.name).map(({ name }) => name);
    return [table.name, { table, names, at: performance.now() }];
  };
  remembered.set(family, new Map(tables.map(entry)));
  return chains;
}

/** The base chains of the `wanted` tables of one family, which has `all` of these. */
export async function nftBaseChains(
  session: NftSession,
  all: readonly NftTableInfo[],
  wanted: readonly NftTableInfo[],
): Promise<ChainInfo[]> {
  const tables = wanted.filter(({ dormant, use }) => !dormant && use > 0);
  const family = tables[0]?.family;
  if (!family) return [];
  const large = all.reduce((sum, { use }) => sum + use, 0) > FEW_OBJECTS;
  const known = remembered.get(family);
  const listed = async (): Promise<ChainInfo[]> =>
    (await listAll(session, family, all, large)).filter((chain) => tables.some(({ name }) => name === chain.table));
  if (!large || !tables.every((table) => stillHolds(known?.get(table.name), table, session))) return listed();
  const chains: ChainInfo[] = [];
  for (const table of tables) {
    const names = known?.get(table.name)?.names ?? [];
    // iptables makes a built-in chain when it first needs it.
    const builtIn = storeOf(table) === 'nft' ? HOOKS.map((hook) => hook.toUpperCase()) : [];
    for (const name of new Set([...names, ...builtIn])) {
      const [chain] = (await askChain(session, table, name)) ?? [];
      // It may have been renamed, as by an upgrade of kube-proxy.
      if (!chain && names.includes(name)) return listed();
      if (chain) chains.push(chain);
    }
  }
  return chains;
}
