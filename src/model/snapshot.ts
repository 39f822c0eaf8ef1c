import type { AuditFacts, UdpFlowFacts } from './audit-facts.ts';
import type {
  ArpFacts,
  ConntrackFacts,
  ConntrackStats,
  HostFacts,
  IpsetFacts,
  IpvsFacts,
  NeighbourFacts,
  NetworkFacts,
  RulesFacts,
  SysctlFacts,
} from './kernel-facts.ts';
import type { KubeProxyFacts } from './kube-proxy-facts.ts';
import type { Reading } from './reading.ts';

export interface FactsByCollector {
  host: HostFacts;
  network: NetworkFacts;
  kubeproxy: KubeProxyFacts;
  conntrack: ConntrackFacts;
  conntrack_stats: ConntrackStats;
  ipset: IpsetFacts;
  arp: ArpFacts;
  neighbour: NeighbourFacts;
  ipvs: IpvsFacts;
  sysctl: SysctlFacts;
  rules: RulesFacts;
  audit: AuditFacts;
  udp_flows: UdpFlowFacts;
}
export type CollectorName = keyof FactsByCollector;

/** Every collector's newest reading. */
export type Snapshot = { readonly [Name in CollectorName]: Reading<FactsByCollector[Name]> };

/** In the order of the first read: a collector may build on those above it. */
export const COLLECTORS: Record<CollectorName, { reads: string; capabilities: readonly string[] }> = {
  host: { reads: 'CPU count, memory and kernel release', capabilities: [] },
  kubeproxy: { reads: "kube-proxy's /metrics, /configz, /proxyMode and /livez", capabilities: [] },
  network: { reads: 'interfaces, addresses and default routes', capabilities: [] },
  conntrack: { reads: 'conntrack entries, limit and timeouts', capabilities: [] },
  conntrack_stats: { reads: 'conntrack drop, insert and INVALID counters', capabilities: ['NET_ADMIN'] },
  ipset: { reads: 'ipset headers and load balancer addresses', capabilities: ['NET_ADMIN'] },
  arp: { reads: 'arp_ignore and arp_announce on the uplinks', capabilities: [] },
  neighbour: { reads: 'the neighbour tables and their limits', capabilities: [] },
  ipvs: { reads: 'IPVS server and connection totals', capabilities: [] },
  sysctl: { reads: 'forwarding, bridge and IPVS sysctls', capabilities: [] },
  rules: { reads: "which modes' rules are in which store", capabilities: ['NET_ADMIN', 'NET_RAW'] },
  audit: { reads: "the API server's Services, against the kernel's rules", capabilities: ['NET_ADMIN', 'NET_RAW'] },
  udp_flows: { reads: 'UDP flows to Services, against their endpoints', capabilities: ['NET_ADMIN'] },
};
export const COLLECTOR_NAMES = Object.keys(COLLECTORS) as CollectorName[];
