import { factsOf } from '../model/reading.ts';
import type { Collector } from './collector.ts';
import { NO_API_ACCESS } from './audit.ts';

export const healthChecksCollector: Collector<'health_checks'> = {
  name: 'health_checks',
  reads: "the answers of this node's health-check NodePorts",
  capabilities: [],
  needs: ['audit'],
  async open(options, { cluster }) {
    const { HealthPortWitness } = await import('../witnesses/health-ports/witness.ts');
    return cluster ? new HealthPortWitness(options, cluster) : NO_API_ACCESS;
  },
  metrics: [
    {
      name: 'kube_proxy_health_check_ports_wrong',
      type: 'gauge',
      help: "Health-check NodePorts whose answer has contradicted this node's endpoints for longer than the grace period. At most 16 are tracked.",
      collect({ snapshot }, emit) {
        const facts = factsOf(snapshot.health_checks);
        if (facts && !facts.unknownReason) emit(facts.wrong.length);
      },
    },
  ],
};
