import { factsOf } from '../model/reading.ts';
import { metric } from '../model/metric.ts';
import type { Collector } from './collector.ts';
import { NO_API_ACCESS } from './audit.ts';

export const healthChecksCollector: Collector<'health_checks'> = {
  name: 'health_checks',
  reads: "the answers of this node's health-check NodePorts",
  needs: ['audit'],
  async open(options, { cluster }) {
    const { HealthPortWitness } = await import('../witnesses/health-ports/witness.ts');
    return cluster ? new HealthPortWitness(options, cluster) : NO_API_ACCESS;
  },
  metrics: [
    metric(
      'kube_proxy_health_check_ports_wrong',
      [],
      "Health-check NodePorts whose answer has contradicted this node's endpoints for longer than the grace period. At most 16 are tracked.",
      ({ snapshot }, emit) => {
        const facts = factsOf(snapshot.health_checks);
        if (facts && !facts.unknownReason) emit(facts.wrong.length);
      },
    ),
  ],
};
