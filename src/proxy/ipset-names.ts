import type { Family } from '../lib/ip.ts';

const MAX_NAME_LENGTH = 31;

const TYPES: Record<string, string> = {
  'CLUSTER-IP': 'hash:ip,port',
  'LOOP-BACK': 'hash:ip,port,ip',
  'EXTERNAL-IP': 'hash:ip,port',
  'EXTERNAL-IP-LOCAL': 'hash:ip,port',
  'LOAD-BALANCER': 'hash:ip,port',
  'LOAD-BALANCER-LOCAL': 'hash:ip,port',
  'LOAD-BALANCER-FW': 'hash:ip,port',
  'LOAD-BALANCER-SOURCE-CIDR': 'hash:ip,port,net',
  'LOAD-BALANCER-SOURCE-IP': 'hash:ip,port,ip',
  'NODE-PORT-TCP': 'bitmap:port',
  'NODE-PORT-UDP': 'bitmap:port',
  'NODE-PORT-LOCAL-TCP': 'bitmap:port',
  'NODE-PORT-LOCAL-UDP': 'bitmap:port',
  'NODE-PORT-SCTP-HASH': 'hash:ip,port',
  'NODE-PORT-LOCAL-SCTP-HASH': 'hash:ip,port',
  'HEALTH-CHECK-NODE-PORT': 'bitmap:port',
  'IPVS-IPS': 'hash:ip',
};

/** `CLUSTER-IP` gives `KUBE-CLUSTER-IP` or `KUBE-6-CLUSTER-IP`. */
export function ipsetName(role: string, family: Family): string {
  return `KUBE-${family === 'IPv6' ? '6-' : ''}${role}`.slice(0, MAX_NAME_LENGTH);
}

/** kube-proxy's sets by exact name: other tools make sets that start with KUBE- too. */
export const OWN_IPSETS: ReadonlyMap<string, { type: string; family: Family }> = new Map(
  (['IPv4', 'IPv6'] as const).flatMap((family) =>
    Object.entries(TYPES).map(([role, type]) => [ipsetName(role, family), { type, family }] as const),
  ),
);
