import { API_ADDRESS } from '../harness/index.ts';
import { HOOKS, type Purpose, PURPOSES, randomAction } from './actions.ts';
import { type Change, feed } from './change.ts';
import {
  anyAddress,
  anyPort,
  distinct,
  type Draw,
  hasInput,
  type Hook,
  INTERFACES,
  type MatchSite,
  randomMatches,
  several,
} from './matches.ts';
import { SUBNETS } from './topology.ts';

/** These keep kube-proxy's metrics, the API server and neighbour discovery within reach. */
const EXEMPT_V4 = ['ip saddr 127.0.0.1 ip daddr 127.0.0.1', `ip saddr ${API_ADDRESS}`, `ip daddr ${API_ADDRESS}`];
const EXEMPT_V6 = ['meta l4proto ipv6-icmp'];
const EXEMPT = { ip: EXEMPT_V4, ip6: EXEMPT_V6, inet: [...EXEMPT_V4, ...EXEMPT_V6] };

/** On both sides of conntrack (-200), DNAT (-100), the filters (0) and SNAT (100). */
function priorities(purpose: Purpose, hook: Hook): number[] {
  if (purpose === 'raw') return [-350, -310, -300, -250];
  if (purpose === 'nat') return hook === 'postrouting' ? [80, 95, 105, 120] : [-130, -105, -95, -80];
  return purpose === 'mangle' ? [-290, -160, -150, -140, -50, 150] : [-120, -20, -5, 0, 10, 200];
}

export function randomNftables(draw: Draw, name: string): Change {
  const { random, family } = draw;
  const ip = family === 4 ? 'ip' : 'ip6';
  const tableFamily = random.oneIn(2) ? 'inet' : ip;
  const body: string[] = [];
  let count = 0;

  const declare = (kind: 'set' | 'map', declaration: string, members: string[]) => {
    body.push(`  ${kind} ${kind}${++count} { ${declaration}; elements = { ${members.join(', ')} }; }`);
    return `@${kind}${count}`;
  };
  const addChain = (lines: string[]) => {
    body.push(`  chain chain${++count} {`, ...lines.map((line) => `    ${line}`), '  }');
    return `chain${count}`;
  };

  const rules = (purpose: Purpose, hook: Hook, depth: number): string[] => {
    const site: MatchSite = { hook, nftSet: (declaration, members) => declare('set', declaration, members) };
    const jump = () => `${random.oneIn(3) ? 'goto' : 'jump'} ${addChain(rules(purpose, hook, depth + 1))}`;
    const verdictMap = () => {
      const pairs = random.some(draw.connections, 3).map(({ address, port }) => `${address} . ${port}`);
      const [key, type, keys] = random.pick<[string, string, (string | number)[]]>([
        [`${ip} saddr`, `ipv${family}_addr`, distinct(2, () => anyAddress(draw, 'source'))],
        [`${ip} daddr`, `ipv${family}_addr`, distinct(3, () => anyAddress(draw, 'destination'))],
        ['tcp dport', 'inet_service', distinct(2, () => anyPort(draw))],
        [`${ip} daddr . tcp dport`, `ipv${family}_addr . inet_service`, [...new Set(pairs)]],
        [hasInput(hook) ? 'iifname' : 'oifname', 'ifname', distinct(2, () => `"${random.pick(INTERFACES)}"`)],
        ['ct state', 'ct_state', random.some(['new', 'established', 'invalid', 'untracked'], 2)],
      ]);
      const verdict = () => (random.oneIn(3) ? jump() : random.pick(['accept', 'drop', 'return', 'continue']));
      const members = keys.map((each) => `${each} : ${verdict()}`);
      return `${key} vmap ${random.oneIn(2) ? `{ ${members.join(', ')} }` : declare('map', `type ${type} : verdict`, members)}`;
    };
    return several(1 + random.below(3), () => {
      if (depth < 2 && random.oneIn(6)) return verdictMap();
      const target = depth < 2 && random.oneIn(5) ? jump() : randomAction(draw, purpose, hook).nft;
      return `${randomMatches(draw, site, 'nft')} ${random.oneIn(3) ? 'counter ' : ''}${target}`;
    });
  };

  for (const purpose of random.some(PURPOSES, 1 + random.below(3))) {
    const hook = random.pick(HOOKS[purpose]);
    const reroutes = purpose === 'mangle' && hook === 'output' && !random.oneIn(3);
    const type = purpose === 'nat' ? 'nat' : reroutes ? 'route' : 'filter';
    const drops = purpose === 'filter' && random.oneIn(3);
    const usual = [
      'ct state established,related',
      ...['saddr', 'daddr'].map((side) => `${ip} ${side} ${SUBNETS.pods[family]}`),
    ];
    addChain([
      `type ${type} hook ${hook} priority ${random.pick(priorities(purpose, hook))}; policy ${drops ? 'drop' : 'accept'};`,
      ...EXEMPT[tableFamily].map((match) => `${match} accept`),
      ...rules(purpose, hook, 0),
      ...(drops ? random.some(usual, random.below(4)).map((match) => `${match} accept`) : []),
    ]);
  }

  const table = `table ${tableFamily} ${name}`;
  return {
    apply: feed('nft -f -', [`${table} {`, ...(random.oneIn(15) ? ['  flags dormant'] : []), ...body, '}']),
    undo: `nft 'add ${table}; delete ${table}'`,
  };
}
