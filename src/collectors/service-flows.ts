import { factsOf } from '../model/reading.ts';
import type { Collector } from './collector.ts';
import { FlowWitness } from '../witnesses/flows/witness.ts';

export const serviceFlowsCollector: Collector<'service_flows'> = {
  name: 'service_flows',
  reads: 'which connections to Services and DNS queries get no answer',
  capabilities: ['NET_ADMIN'],
  needs: ['kubeproxy', 'network'],
  open: (options, sources) => new FlowWitness(options, sources),
  metrics: [
    {
      name: 'kube_proxy_service_flows_unanswered',
      type: 'gauge',
      help: 'TCP connections from the node or its pods, through a Service to another node, whose SYN got no answer. Each counts for about two minutes. A few are normal, because an application or a NetworkPolicy can cause them.',
      collect: ({ snapshot }, emit) => emit(factsOf(snapshot.service_flows)?.unanswered),
    },
  ],
};
