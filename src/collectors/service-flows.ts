import { emitEach } from '../model/metric.ts';
import { factsOf } from '../model/reading.ts';
import { FLOW_ORIGINS } from '../model/service-flow-facts.ts';
import type { Collector } from './collector.ts';
import { ServiceFlowReader } from './service-flows/reader.ts';

export const serviceFlowsCollector: Collector<'service_flows'> = {
  name: 'service_flows',
  reads: 'which TCP connections to Services get no answer',
  capabilities: ['NET_ADMIN'],
  needs: ['kubeproxy', 'network'],
  async open(options, { audit }) {
    if (!audit || 'state' in audit) return new ServiceFlowReader(options);
    const { AuditReader } = await import('./audit/audit-reader.ts');
    return new ServiceFlowReader(options, audit instanceof AuditReader ? audit.connection : undefined);
  },
  metrics: [
    {
      name: 'kube_proxy_service_flows_unanswered',
      type: 'gauge',
      help: "TCP connections from the node or its pods, through a Service to another node, whose SYN got no answer. Each counts for about two minutes. A few are an application's or a NetworkPolicy's affair.",
      labels: ['origin'],
      collect: ({ snapshot }, emit) => emitEach(factsOf(snapshot.service_flows)?.unanswered, 'origin', emit),
    },
    {
      name: 'kube_proxy_service_flows_silent_peers',
      type: 'gauge',
      help: 'Other nodes, or subnets of backends, from which several Services get no answer for this origin.',
      labels: ['origin'],
      collect({ snapshot }, emit) {
        const facts = factsOf(snapshot.service_flows);
        if (!facts || facts.unknownReason) return;
        for (const origin of FLOW_ORIGINS) {
          emit(new Set(facts.silent.flatMap((path) => (path.origin === origin ? path.peers : []))).size, { origin });
        }
      },
    },
  ],
};
