import { factsOf } from '../model/reading.ts';
import type { Collector } from './collector.ts';

export const healthChecksCollector: Collector<'health_checks'> = {
  name: 'health_checks',
  reads: "the answers of this node's health-check NodePorts",
  capabilities: [],
  needs: ['audit'],
  async open(options, { audit }) {
    const { AuditReader } = await import('../witnesses/drift/witness.ts');
    const { HealthPortReader } = await import('../witnesses/health-ports/witness.ts');
    if (!(audit instanceof AuditReader)) throw new TypeError("health_checks needs the audit's view of the cluster");
    return new HealthPortReader(audit, options);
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
