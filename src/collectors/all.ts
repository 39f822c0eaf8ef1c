import type { CollectorName } from '../model/snapshot.ts';
import { arpCollector } from './arp.ts';
import { auditCollector } from './audit.ts';
import type { Collector } from './collector.ts';
import { conntrackStatsCollector } from './conntrack-stats.ts';
import { conntrackCollector } from './conntrack.ts';
import { hostCollector } from './host.ts';
import { ipsetCollector } from './ipset.ts';
import { ipvsCollector } from './ipvs.ts';
import { kubeproxyCollector } from './kubeproxy.ts';
import { neighbourCollector } from './neighbour.ts';
import { networkCollector } from './network.ts';
import { rulesCollector } from './rules.ts';
import { servicePathsCollector } from './service-paths.ts';
import { sysctlCollector } from './sysctl.ts';
import { udpFlowsCollector } from './udp-flows.ts';

// In the order of the first read: a collector may build on those above it.
const BY_NAME: { readonly [Name in CollectorName]: Collector<Name> } = {
  host: hostCollector,
  kubeproxy: kubeproxyCollector,
  network: networkCollector,
  conntrack: conntrackCollector,
  conntrack_stats: conntrackStatsCollector,
  ipset: ipsetCollector,
  arp: arpCollector,
  neighbour: neighbourCollector,
  ipvs: ipvsCollector,
  sysctl: sysctlCollector,
  rules: rulesCollector,
  audit: auditCollector,
  udp_flows: udpFlowsCollector,
  service_paths: servicePathsCollector,
};

/** Every collector. Flags, metrics, the references and the wiring all come from this list. */
export const COLLECTORS: readonly Collector[] = Object.values(BY_NAME);
export const COLLECTOR_NAMES: readonly CollectorName[] = COLLECTORS.map(({ name }) => name);
