// Random matches, as iptables and nft spell them. Their values come from a round's connections, so they often hit.
import type { Random } from '../audit/shapes.ts';
import type { Connection } from './services.ts';
import { ADDRESSES, BACKEND_PORT, type Dual, type Family, SUBNETS } from './topology.ts';

export type Hook = 'prerouting' | 'input' | 'forward' | 'output' | 'postrouting';

/** What the generators of one round share. */
export interface Draw {
  random: Random;
  family: Family;
  node: Dual;
  connections: Connection[];
  /** Allows random and rate-limited matches. */
  chancy: boolean;
}

export interface MatchSite {
  hook: Hook;
  /** iptables only. */
  table?: string;
  /** Each declares a set and returns its name. A site has the one for its spelling. */
  ipset?: (type: string, members: string[]) => string;
  nftSet?: (declaration: string, members: string[]) => string;
}

type Spelling = 'iptables' | 'nft';
type Match = Partial<Record<Spelling, () => string>>;

/** Apart from kube-proxy's 0x4000, which some rules touch on purpose. */
export const MARKS = [0x1, 0x2, 0x80] as const;
export const hex = (value: number): string => `0x${(value >>> 0).toString(16)}`;
export const INTERFACES = ['eth0', 'eth0', 'eth1', 'cali1', 'cali2', 'cni0', 'lo'];
export const hasInput = (hook: Hook): boolean => hook !== 'output' && hook !== 'postrouting';
const hasOutput = (hook: Hook) => hook !== 'prerouting' && hook !== 'input';

export const several = <T>(count: number, make: () => T): T[] => Array.from({ length: count }, make);
export const distinct = <T>(count: number, make: () => T): T[] => [...new Set(several(count, make))];

export function anyAddress({ random, family, node, connections }: Draw, side: 'source' | 'destination'): string {
  const { origin, address, backends } = random.pick(connections);
  const client = origin === 'node' ? node[family] : ADDRESSES[origin][family];
  const backend = backends[0]?.address ?? address;
  return random.pick(side === 'source' ? [client, client, client, backend] : [address, backend, backend, client]);
}

export const anySubnet = ({ random, family }: Draw): string => random.pick(Object.values(SUBNETS))[family];

export const anyPort = ({ random, connections }: Draw): number =>
  random.oneIn(3) ? BACKEND_PORT : random.pick(connections).port;

/** Each kind occurs at most once in a rule, since iptables refuses a repeated option. */
function kinds(draw: Draw, site: MatchSite): Match[] {
  const { random, family, connections } = draw;
  const ip = family === 4 ? 'ip' : 'ip6';
  const addressType = `ipv${family}_addr`;
  const ipsetFamily = `family ${family === 4 ? 'inet' : 'inet6'}`;

  /** In the templates, ~ stands where a negation would go. After a mask, nft needs the equality spelled out. */
  const match = (iptables?: string | (() => string), nft?: string | (() => string)): Match => {
    const spell = (template: string | (() => string), not: string) => () => {
      const text = typeof template === 'string' ? template : template();
      return text.replace('~', random.oneIn(5) ? not : text.includes('&') ? '== ' : '');
    };
    return { iptables: iptables ? spell(iptables, '! ') : undefined, nft: nft ? spell(nft, '!= ') : undefined };
  };
  const addressMatch = (side: 'source' | 'destination'): Match => {
    const [flag, field] = side === 'source' ? ['src', `${ip} saddr`] : ['dst', `${ip} daddr`];
    const one = random.oneIn(2) ? anyAddress(draw, side) : anySubnet(draw);
    const many = distinct(3, () => anyAddress(draw, side));
    const subnets = random.some([SUBNETS.routed, SUBNETS.remote, SUBNETS.services, SUBNETS.outside], 2);
    const nets = subnets.map((subnet) => subnet[family]);
    const range = `${ADDRESSES.routed[family]}-${random.pick([ADDRESSES.remotePeer, ADDRESSES.bridged])[family]}`;
    const plain = match(`~-${flag[0]} ${one}`, `${field} ~${one}`);
    return random.pick([
      plain,
      plain,
      plain,
      match(`-m iprange ~--${flag}-range ${range}`, `${field} ~${range}`),
      match(
        () => `-m set ~--match-set ${site.ipset!(`hash:ip ${ipsetFamily}`, many)} ${flag}`,
        () => `${field} ~${random.oneIn(2) ? `{ ${many.join(', ')} }` : site.nftSet!(`type ${addressType}`, many)}`,
      ),
      match(
        () => `-m set ~--match-set ${site.ipset!(`hash:net ${ipsetFamily}`, [...nets, `${many[0]} nomatch`])} ${flag}`,
        () => `${field} ~${site.nftSet!(`type ${addressType}; flags interval`, nets)}`,
      ),
    ]);
  };
  const interfaceMatch = (flag: 'i' | 'o'): Match => {
    const name = random.pick([...INTERFACES, 'cali+', 'eth+']);
    const spellings = [
      `${flag}ifname ~"${name.replace('+', '*')}"`,
      `${flag}ifname ~{ ${random.some([...new Set(INTERFACES)], 2).join(', ')} }`,
      `${flag}if ~"${random.pick(INTERFACES)}"`,
    ];
    return match(`~-${flag} ${name}`, random.pick(spellings));
  };
  const markMatch = (module: string, field: string): Match => {
    const mask = random.pick([...MARKS, 0x3, 0x4000]);
    const value = hex(random.pick([0, mask, mask & -mask]));
    return random.oneIn(4)
      ? match(`-m ${module} ~--mark ${value}`, `${field} ~${value}`)
      : match(`-m ${module} ~--mark ${value}/${hex(mask)}`, `${field} & ${hex(mask)} ~${value}`);
  };

  const port = anyPort(draw);
  const ports = distinct(3, () => anyPort(draw));
  const sourcePort = random.pick([BACKEND_PORT, 80, 443]);
  const pairs = random
    .some(connections, 3)
    .flatMap((connection) => [connection, ...connection.backends.slice(0, random.below(2))]);
  const tuples = (separator: string) => [...new Set(pairs.map((pair) => `${pair.address}${separator}${pair.port}`))];
  const state = random.pick(['new', 'new', 'established,related', 'new,established', 'invalid', 'untracked']);
  const original = random.pick(connections);
  const originalAddress = random.pick([original.address, SUBNETS.services[family]]);
  const direction = random.pick(['original', 'reply']);
  const translation = random.pick(['dnat', 'dnat', 'snat']);
  const routeType = random.pick(['local', 'local', 'unicast']);
  const handshakeFlags = 'tcp flags & (fin | syn | rst | ack)';

  const all = [
    addressMatch('source'),
    addressMatch('destination'),
    random.pick([
      match(`-m tcp ~--dport ${port}`, `tcp dport ~${port}`),
      match(`-m tcp ~--sport ${sourcePort}`, `tcp sport ~${sourcePort}`),
      match(`-m multiport ~--dports ${ports.join(',')}`, `tcp dport ~{ ${ports.join(', ')} }`),
      match('-m multiport ~--dports 22,80:443', 'th dport ~{ 22, 80-443 }'),
      // Only on a SYN: a reply goes to a masqueraded port, which can fall in this range.
      match('-m tcp --syn ~--dport 30000:32767', `tcp flags syn / fin,syn,rst,ack tcp dport ~30000-32767`),
      match(
        () => `-m set ~--match-set ${site.ipset!('bitmap:port range 0-32767', ports.map(String))} dst`,
        () => `tcp dport ~${site.nftSet!('type inet_service', ports.map(String))}`,
      ),
      match(
        () => `-m set ~--match-set ${site.ipset!(`hash:ip,port ${ipsetFamily}`, tuples(',tcp:'))} dst,dst`,
        () => `${ip} daddr . tcp dport ${site.nftSet!(`type ${addressType} . inet_service`, tuples(' . '))}`,
      ),
      match(
        `-m tcp --dport ${BACKEND_PORT}:${BACKEND_PORT + 9}`,
        () =>
          `${ip} daddr . tcp dport ${site.nftSet!(`type ${addressType} . inet_service; flags interval`, [
            `${SUBNETS.pods[family]} . ${BACKEND_PORT}-${BACKEND_PORT + 9}`,
            `${SUBNETS.services[family]} . 80-443`,
          ])}`,
      ),
      match('-m tcp ~--syn', `${handshakeFlags} ~syn`),
      match('-m tcp ~--tcp-flags SYN,ACK SYN,ACK', 'tcp flags & (syn | ack) ~syn | ack'),
      match('-m tcp ~--tcp-flags SYN,ACK ACK', 'tcp flags & (syn | ack) ~ack'),
    ]),
    random.pick([
      match(`-m conntrack ~--ctstate ${state.toUpperCase()}`, `ct state ${state}`),
      match(`-m state ~--state ${state.toUpperCase()}`, `ct state ~{ ${state} }`),
      match(`-m conntrack ~--ctstate ${translation.toUpperCase()}`, `ct status ${translation}`),
      match('-m conntrack ~--ctstatus SEEN_REPLY', 'ct status & seen-reply ~0'),
      match(`-m conntrack --ctdir ${direction.toUpperCase()}`, `ct direction ${direction}`),
      match(`-m conntrack ~--ctorigdst ${originalAddress}`, `ct original ${ip} daddr ~${originalAddress}`),
      match(
        `-m conntrack ~--ctorigdstport ${original.port}`,
        `meta l4proto tcp ct original proto-dst ~${original.port}`,
      ),
    ]),
    random.pick([markMatch('mark', 'meta mark'), markMatch('mark', 'meta mark'), markMatch('connmark', 'ct mark')]),
  ];
  if (random.oneIn(2)) {
    const [flag, field] = random.pick([
      ['dst', 'daddr'],
      ['src', 'saddr'],
    ]);
    all.push(match(`-m addrtype ~--${flag}-type ${routeType.toUpperCase()}`, `fib ${field} type ~${routeType}`));
  }
  if (hasInput(site.hook)) all.push(interfaceMatch('i'));
  if (hasOutput(site.hook)) all.push(interfaceMatch('o'));
  if (site.hook === 'prerouting' && site.table !== 'nat') {
    all.push(
      random.pick([
        match('-m rpfilter --invert', 'fib saddr . iif oif missing'),
        match('-m rpfilter --validmark --invert', 'fib saddr . mark . iif oif missing'),
        match('-m rpfilter --loose', 'fib saddr oif exists'),
      ]),
    );
  }
  if (site.hook === 'forward' && random.oneIn(3)) all.push(match('-m physdev ~--physdev-is-bridged'));
  return all;
}

const CHANCY: Record<Spelling, string[]> = {
  iptables: [
    '-m statistic --mode random --probability 0.5',
    '-m statistic --mode nth --every 2 --packet 0',
    '-m limit --limit 1/minute --limit-burst 3',
  ],
  nft: [
    'numgen random mod 2 == 0',
    'numgen inc mod 2 == 0',
    'limit rate 1/minute burst 3 packets',
    'limit rate over 2/second',
  ],
};

/** The conditions of one rule. Those for iptables need `-p tcp` before them. */
export function randomMatches(draw: Draw, site: MatchSite, spelling: Spelling): string {
  const { random } = draw;
  const usable = kinds(draw, site).flatMap((kind) => kind[spelling] ?? []);
  const chosen = random.some(usable, random.pick([1, 1, 1, 2, 2, 3])).map((spell) => spell());
  if (draw.chancy && random.oneIn(2)) chosen.push(random.pick(CHANCY[spelling]));
  return chosen.join(' ');
}
