import { factsOf } from '../model/reading.ts';
import type { Collector } from './collector.ts';
import { byLabel } from '../model/metric.ts';
import { NO_API_ACCESS } from './audit.ts';

export const udpFlowsCollector: Collector<'udp_flows'> = {
  name: 'udp_flows',
  reads: 'UDP flows to Services, against their endpoints',
  capabilities: ['NET_ADMIN'],
  needs: ['audit'],
  async open(options, { cluster, conntrack }) {
    const { StaleUdpWitness } = await import('../witnesses/stale-udp/witness.ts');
    return cluster ? new StaleUdpWitness(options, cluster, conntrack) : NO_API_ACCESS;
  },
  metrics: [
    byLabel(
      'kube_proxy_conntrack_stale_udp_flows',
      'kind',
      'UDP flows to a Service that lead to no serving endpoint or were never translated, and are still in use after the grace period.',
      ({ snapshot }) => factsOf(snapshot.udp_flows)?.stale,
    ),
  ],
};
