import { readEphemeralPorts } from '../io/kernel/ephemeral-ports.ts';
import { ipsetMembers } from '../io/kernel/ipset.ts';
import type { KernelPaths } from '../io/kernel/procfs.ts';
import { hasSubsystem } from '../io/kernel/subsystems.ts';
import { FAMILIES } from '../lib/ip.ts';
import type { ReadContext } from '../model/collector.ts';
import type { EphemeralPortFacts } from '../model/port-facts.ts';
import { Unavailable } from '../model/reading.ts';
import { ipsetName } from '../proxy/ipset-names.ts';
import type { Collector } from './collector.ts';
import { pacedReader } from './pacing.ts';

const NODE_PORT_SETS = FAMILIES.flatMap((family) =>
  ['NODE-PORT-TCP', 'NODE-PORT-UDP'].map((role) => ipsetName(role, family)),
);

async function readOverlap(paths: KernelPaths, { signal, history }: ReadContext): Promise<EphemeralPortFacts> {
  // The other modes translate only a connection's first packet, so an answer is never taken for a new client.
  if (history.lastKnown?.mode !== 'ipvs') throw new Unavailable('absent', 'kube-proxy is not known to use IPVS');
  if (!(await hasSubsystem(paths, 'ipset'))) throw new Unavailable('absent', 'the ip_set module is not loaded');
  const ephemeral = readEphemeralPorts(paths);
  const overlap = new Set<number>();
  for (const set of NODE_PORT_SETS) {
    for (const { port } of (await ipsetMembers(set, signal)) ?? []) {
      if (port !== undefined && ephemeral.includes(port)) overlap.add(port);
    }
  }
  return { range: ephemeral.range, unreservedNodePorts: [...overlap].sort((a, b) => a - b) };
}

export const ephemeralRangeCollector: Collector<'ephemeral_range'> = {
  name: 'ephemeral_range',
  reads: 'the ephemeral port range against the NodePorts, in IPVS mode',
  capabilities: ['NET_ADMIN'],
  needs: ['kubeproxy'],
  open: ({ paths }) => pacedReader((context) => readOverlap(paths, context)),
};
