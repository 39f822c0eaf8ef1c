import { API_ADDRESS, type IptablesStore, type LabNode } from '../harness/index.ts';
import { HOOKS, type Purpose, PURPOSES, randomAction } from './actions.ts';
import { type Change, feed } from './change.ts';
import { type Draw, type Hook, type MatchSite, randomMatches } from './matches.ts';
import { FAMILIES, type Family, SUBNETS } from './topology.ts';

/** What each iptables command saved before any random rule was loaded. */
export type SavedTables = Map<string, string>;

const commandOf = (store: IptablesStore, family: Family) => `${family === 4 ? 'iptables' : 'ip6tables'}-${store}`;

/** These keep kube-proxy's metrics, the API server and neighbour discovery within reach. */
const EXEMPT: Record<Family, string[]> = {
  4: ['-s 127.0.0.1 -d 127.0.0.1', `-s ${API_ADDRESS}`, `-d ${API_ADDRESS}`],
  6: ['-p ipv6-icmp'],
};

/** Creates the tables first, because a restore clears only the tables that it names. */
export async function saveTables(node: LabNode, stores: IptablesStore[]): Promise<SavedTables> {
  const tables = Object.entries(HOOKS).flatMap(([table, hooks]) => [
    `*${table}`,
    ...[...new Set(hooks)].map((hook) => `:${hook.toUpperCase()} ACCEPT [0:0]`),
    'COMMIT',
  ]);
  const saved: SavedTables = new Map();
  for (const command of stores.flatMap((store) => FAMILIES.map((family) => commandOf(store, family)))) {
    saved.set(command, await node.sh(`${feed(`${command}-restore -w --noflush`, tables)}\n${command}-save`));
  }
  return saved;
}

export function randomIptables(draw: Draw, store: IptablesStore, saved: SavedTables): Change {
  const { random, family } = draw;
  const sets: string[] = [];
  let [chainCount, setCount] = [0, 0];

  // The kernel releases a set some time after its last rule goes, so sets are refilled and never destroyed.
  const ipset = (type: string, members: string[]) => {
    const name = `${store}${family}-${type.split(' ')[0]!.replaceAll(/\W/g, '-')}-${++setCount}`;
    sets.push(`create ${name} ${type}`, `flush ${name}`, ...members.map((member) => `add ${name} ${member}`));
    return name;
  };

  const fill = (table: Purpose, hook: Hook): string[] => {
    const site: MatchSite = { hook, table, ipset };
    const lines: string[] = [];
    const addRules = (chain: string, depth: number) => {
      for (let left = 1 + random.below(3); left > 0; left--) {
        let target = randomAction(draw, table, hook).iptables;
        const jumps = depth < 2 && random.oneIn(4);
        if (jumps) {
          const child = `ORACLE-${++chainCount}`;
          lines.push(`-N ${child}`);
          addRules(child, depth + 1);
          target = `${random.oneIn(3) ? '-g' : '-j'} ${child}`;
        }
        const matches = jumps && random.oneIn(2) ? '' : `-p tcp ${randomMatches(draw, site, 'iptables')} `;
        const comment = random.oneIn(5) ? '-m comment --comment "site policy" ' : '';
        lines.push(`${depth === 0 && !random.oneIn(3) ? '-I' : '-A'} ${chain} ${matches}${comment}${target}`);
      }
    };

    const chain = hook.toUpperCase();
    addRules(chain, 0);
    if (table === 'filter' && random.oneIn(3)) {
      const usual = [
        '-m conntrack --ctstate ESTABLISHED,RELATED',
        `-s ${SUBNETS.pods[family]}`,
        `-d ${SUBNETS.pods[family]}`,
      ];
      lines.push(
        `-P ${chain} DROP`,
        ...random.some(usual, random.below(4)).map((match) => `-A ${chain} ${match} -j ACCEPT`),
      );
    }
    return [...lines, ...EXEMPT[family].map((match) => `-I ${chain} ${match} -j ACCEPT`)];
  };

  const rules = [...new Set(random.some(PURPOSES, 1 + random.below(3)))].flatMap((table) => [
    `*${table}`,
    ...[...new Set(random.some(HOOKS[table], 1 + random.below(2)))].flatMap((hook) => fill(table, hook)),
    'COMMIT',
  ]);
  const command = commandOf(store, family);
  const load = feed(`${command}-restore -w --noflush`, rules);
  return {
    apply: sets.length > 0 ? `${feed('ipset -exist restore', sets)}\n${load}` : load,
    undo: feed(`${command}-restore -w`, [saved.get(command)!.trimEnd()]),
  };
}
