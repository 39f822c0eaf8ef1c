// Rules as people write them, each with what it means. The lab loads them with the real iptables into both stores.
import type { Family } from '../../../src/lib/ip.ts';

/** An address is given by its last byte, within the family's `NETWORK`. The node holds the address 1. */
export interface Sample {
  readonly protocol: 'tcp' | 'udp' | 'sctp';
  readonly source: number;
  readonly destination: number;
  readonly sport: number;
  readonly dport: number;
  readonly input: string;
  readonly output: string;
  readonly mark: number;
  readonly state: 'new' | 'established' | 'invalid' | 'untracked';
  readonly ctMark: number;
  /** The destination was translated from the address 200 and the port 8000. */
  readonly dnat: boolean;
  readonly turn: 'first' | 'reply' | 'next';
}

export const WRITTEN_CHAIN = 'WRITTEN';

export const addressIn = (family: Family, last: number): string =>
  family === 'IPv4' ? `10.1.2.${last}` : `fd00:1:2::${last.toString(16)}`;

const tracked = ({ state }: Sample) => state === 'new' || state === 'established';
const from = (low: number, high: number, value: number) => value >= low && value <= high;

/** `@7` is an address, and `@64+6` a subnet with six bits for its hosts. Undefined stands for undecidable. */
export const MATCHES: Record<string, (sample: Sample) => boolean | undefined> = {
  '-s @7': (p) => p.source === 7,
  '! -s @7': (p) => p.source !== 7,
  '-d @64+6': (p) => from(64, 127, p.destination),
  '! -d @64+6': (p) => !from(64, 127, p.destination),
  '-s @0+8 -d @7': (p) => p.destination === 7,
  '-i eth0': (p) => p.input === 'eth0',
  '! -i eth0': (p) => p.input !== 'eth0',
  '-o cali+': (p) => p.output.startsWith('cali'),
  '! -o eth+': (p) => !p.output.startsWith('eth'),
  '-p udp': (p) => p.protocol === 'udp',
  '! -p tcp': (p) => p.protocol !== 'tcp',
  '-p tcp --dport 80': (p) => p.protocol === 'tcp' && p.dport === 80,
  '-p tcp ! --dport 80': (p) => p.protocol === 'tcp' && p.dport !== 80,
  '-p tcp --sport 53 --dport 80': (p) => p.protocol === 'tcp' && p.sport === 53 && p.dport === 80,
  '-p udp --sport 53:443': (p) => p.protocol === 'udp' && from(53, 443, p.sport),
  '-p udp ! --dport 80:443': (p) => p.protocol === 'udp' && !from(80, 443, p.dport),
  '-p sctp --dport 80 ! --sport 53': (p) => p.protocol === 'sctp' && p.dport === 80 && p.sport !== 53,
  '-p tcp --syn': (p) => p.protocol === 'tcp' && p.turn === 'first',
  '-p tcp ! --tcp-flags SYN,ACK SYN,ACK': (p) => p.protocol === 'tcp' && p.turn !== 'reply',
  '-p tcp -m multiport --dports 53,81:443': (p) => p.protocol === 'tcp' && (p.dport === 53 || from(81, 443, p.dport)),
  '-p udp -m multiport ! --sports 53,80': (p) => p.protocol === 'udp' && p.sport !== 53 && p.sport !== 80,
  '-p tcp -m multiport --ports 80': (p) => p.protocol === 'tcp' && (p.sport === 80 || p.dport === 80),
  '-m iprange --src-range @7-@64': (p) => from(7, 64, p.source),
  '-m iprange ! --dst-range @7-@64': (p) => !from(7, 64, p.destination),
  '-m mark --mark 0x4000/0x4000': (p) => (p.mark & 0x4000) !== 0,
  '-m mark ! --mark 0x4001': (p) => p.mark !== 0x4001,
  '-m connmark --mark 0x80/0x80': (p) => tracked(p) && (p.ctMark & 0x80) !== 0,
  '-m conntrack --ctstate RELATED,ESTABLISHED': (p) => p.state === 'established',
  '-m conntrack ! --ctstate NEW': (p) => p.state !== 'new',
  '-m conntrack --ctstate INVALID,UNTRACKED': (p) => !tracked(p),
  '-m conntrack --ctstate DNAT': (p) => tracked(p) && p.dnat,
  '-m conntrack ! --ctstate ESTABLISHED,DNAT': (p) => !(p.state === 'established' || (tracked(p) && p.dnat)),
  '-m conntrack --ctorigdst @200': (p) => tracked(p) && (p.dnat || p.destination === 200),
  '-m conntrack --ctorigdstport 7000:9000': (p) => tracked(p) && p.dnat,
  '-m conntrack --ctproto udp': (p) => tracked(p) && p.protocol === 'udp',
  '-m conntrack --ctdir REPLY': (p) => tracked(p) && p.turn === 'reply',
  '-m state --state NEW,UNTRACKED': (p) => p.state === 'new' || p.state === 'untracked',
  '-m addrtype --dst-type LOCAL': (p) => p.destination === 1,
  '-m addrtype ! --src-type LOCAL': (p) => p.source !== 1,
  '-m pkttype --pkt-type multicast': () => false,
  '-m statistic --mode random --probability 0.5': () => undefined,
  '-m statistic --mode random --probability 1': () => true,
  '-m recent --set --name seen': () => true,
  '-m recent --rcheck --name seen': () => undefined,
  '-p udp -m limit --limit 1/s': (p) => p.protocol === 'udp' && undefined,
  '-p udp -m time --weekdays Mon': (p) => p.protocol === 'udp' && undefined,
};

/** In the nat table, with what each is in the words of `describeStatement`. */
export const TARGETS: Record<string, string> = {
  '-p tcp -j DNAT --to-destination [@7]:8080': 'dnat to @7 port 8080',
  '-j DNAT --to-destination @7': 'dnat to @7',
  '-j DNAT --to-destination @7-@9': '-j DNAT',
  '-j SNAT --to-source @7': 'snat to @7',
  '-j MASQUERADE --random-fully': 'masquerade',
  '-p tcp -j REDIRECT --to-ports 15001': 'redirect to port 15001',
  '-j MARK --set-xmark 0x4000/0xff00': 'mark set mark & 0xffff00ff ^ 0x4000',
  '-j CONNMARK --set-xmark 0x80/0x80': 'ct mark set ct mark & 0xffffff7f ^ 0x80',
  '-j CONNMARK --restore-mark --nfmask 0xf0 --ctmask 0x80': 'mark set (mark & 0xffffff0f) ^ (ct mark & 0x80)',
  '-j CONNMARK --save-mark --nfmask 0xf0 --ctmask 0x80': 'ct mark set (ct mark & 0xffffff7f) ^ (mark & 0xf0)',
  '-j NFQUEUE --queue-num 100': 'a queue to user space (NFQUEUE)',
  '-j LOG': 'LOG',
  '-j NETMAP --to @64+6': '-j NETMAP',
  '-j ACCEPT': 'accept',
  '-j RETURN': 'return',
  '-j OTHER': 'jump OTHER',
  '-g OTHER': 'goto OTHER',
};

export function inFamily(family: Family, text: string): string {
  const bits = family === 'IPv4' ? 32 : 128;
  return (family === 'IPv4' ? text.replace(/[[\]]/g, '') : text).replace(
    /@(\d+)(?:\+(\d+))?/g,
    (_, last: string, hostBits?: string) => addressIn(family, Number(last)) + (hostBits ? `/${bits - +hostBits}` : ''),
  );
}

/** For iptables-restore. Each rule has its key as a comment, and no hook leads to it. */
export function writtenRules(family: Family): string {
  const rule = (key: string) => `-A ${WRITTEN_CHAIN} -m comment --comment "${key}" ${inFamily(family, key)}`;
  const matches = Object.keys(MATCHES).map((key) => `${rule(key)} -j DROP`);
  const table = (name: string, lines: string[]) => [`*${name}`, `:${WRITTEN_CHAIN} -`, ...lines, 'COMMIT'];
  const tables = [...table('filter', matches), ...table('nat', [':OTHER -', ...Object.keys(TARGETS).map(rule)])];
  return `${tables.join('\n')}\n`;
}
