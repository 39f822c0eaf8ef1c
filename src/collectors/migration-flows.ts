import type { Collector } from './collector.ts';
import { NodePortUseWitness } from '../witnesses/node-port-use/witness.ts';

export const migrationFlowsCollector: Collector<'migration_flows'> = {
  name: 'migration_flows',
  reads: 'which addresses clients use for NodePorts, where nftables mode would serve fewer',
  capabilities: ['NET_ADMIN'],
  needs: ['kubeproxy', 'network', 'service_paths'],
  open: (options, sources) => new NodePortUseWitness(options, sources),
};
