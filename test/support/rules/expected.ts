// What the Services of test/lab/readers/capture.ts come to, worked out from their specs.
import type { Listing, Outcome } from '../../../src/model/frontend.ts';
import { contextOf, signal } from './context.ts';

/** The frontends that have source ranges, and a client within those. */
const FENCED = / 198\.51\.100\.(16|20):/;
const CLIENT = '172.16.0.1';

/** The node that the rules were captured on. */
export function capturedNode(mode: string) {
  const addresses = [
    { address: '192.0.2.9', prefixLength: 24 },
    { address: '2001:db8::9', prefixLength: 64 },
  ];
  const config = {
    clusterCidrs: ['10.244.0.0/16', 'fd00:244::/64'],
    nodePortAddresses: mode === 'nftables' ? ['192.0.2.9/32', '2001:db8::9/128'] : [],
  };
  return contextOf(mode, config, { uplinks: [{ name: 'eth0', addresses }] });
}

function spell(outcome: Outcome): string {
  if (outcome.kind === 'unrecognised') return `unrecognised: ${outcome.why}`;
  return outcome.kind === 'backends' ? outcome.backends : outcome.kind;
}

/** Every frontend in one line: `external`, or `external | internal` where they differ, and then its defects. */
export async function describeAll(listing: Pick<Listing, 'frontends' | 'resolve'>): Promise<Record<string, string>> {
  const lines: Record<string, string> = {};
  for (const key of listing.frontends.keys()) {
    const { external, internal, defects } = await listing.resolve(key, signal, FENCED.test(key) ? CLIENT : undefined);
    lines[key] = [[...new Set([spell(external), spell(internal)])].join(' | '), ...defects].join('; ');
  }
  return lines;
}

export function differencesFrom(expected: Record<string, string>, found: Record<string, string>) {
  const keys = Object.keys({ ...expected, ...found }).filter((key) => found[key] !== expected[key]);
  return Object.fromEntries(keys.map((key) => [key, found[key] ?? 'unlisted']));
}

/** The backends of Service n. */
export const pods = (n: number, ...hosts: number[]) => hosts.map((host) => `10.244.${n}.${host}:8080`).join(' ');

const balancer = (n: number, inside: string, outside = inside) => ({
  [`TCP 10.96.0.${n}:80`]: inside,
  [`TCP 198.51.100.${n}:80`]: outside,
  [`TCP 0.0.0.0:${30000 + n}`]: outside,
});

export const EXPECTED_IPV4: Record<string, string> = {
  'TCP 10.96.0.1:443': '192.0.2.2:6443',
  'TCP 10.96.0.10:80': pods(10, 1, 2, 3),
  'UDP 10.96.0.11:53': pods(11, 1),
  ...balancer(12, 'reject'),
  ...balancer(13, pods(13, 1, 2)),
  'TCP 203.0.113.13:80': pods(13, 1, 2),
  ...balancer(14, pods(14, 1, 2, 3), `${pods(14, 1)} | ${pods(14, 1, 2, 3)}`),
  ...balancer(15, pods(15, 1, 2), `drop | ${pods(15, 1, 2)}`),
  ...balancer(16, pods(16, 1, 2)),
  'TCP 10.96.0.17:80': pods(17, 1, 2),
  'TCP 10.96.0.18:80': 'drop',
  'SCTP 10.96.0.19:99': pods(19, 1, 2),
  'SCTP 0.0.0.0:30019': pods(19, 1, 2),
  ...balancer(20, pods(20, 1, 2), `${pods(20, 1)} | ${pods(20, 1, 2)}`),
};

export const EXPECTED_IPV6: Record<string, string> = {
  'TCP [fd00:96::21]:80': '[fd00:244::1]:8080 [fd00:244::2]:8080',
  'TCP [::]:30021': '[fd00:244::1]:8080 [fd00:244::2]:8080',
};

export const EXPECTED: Record<string, string> = { ...EXPECTED_IPV4, ...EXPECTED_IPV6 };

/** 1.17 has no internal traffic policy, and leaves the node's own connections to an external IP alone. */
export const IN_1_17 = { 'TCP 10.96.0.18:80': pods(18, 1, 2), 'TCP 203.0.113.13:80': `${pods(13, 1, 2)} | none` };

/** IPVS has one path, and falls back to every endpoint where a Local policy leaves none. */
export const EXPECTED_IPVS = {
  ...EXPECTED,
  ...balancer(14, pods(14, 1, 2, 3), pods(14, 1)),
  ...balancer(15, pods(15, 1, 2)),
  'TCP 10.96.0.18:80': 'reject',
  ...balancer(20, pods(20, 1, 2), pods(20, 1)),
};

export const NOTHING_MISSING = { services: [], masquerade: [], forward: [] };

/** The UDP ones among the flows of `insertFlows`. */
export const INSERTED_FLOWS = [
  {
    family: 'IPv4',
    source: '10.244.1.1',
    sourcePort: 4000,
    destination: '10.96.0.11',
    destinationPort: 53,
    replySource: '10.244.11.1',
    replySourcePort: 8080,
    translated: true,
    replied: true,
  },
  { family: 'IPv6', destination: 'fd00:96::21', replySource: 'fd00:96::21', translated: false, replied: false },
];
