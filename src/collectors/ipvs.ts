import { inAnyCidr } from '../lib/cidrs.ts';
import { factsOf } from '../model/reading.ts';
import type { ReadContext, Reader } from '../model/collector.ts';
import type { IpvsFacts, IpvsTotals } from '../model/kernel-facts.ts';
import { countIpvsServers } from '../io/kernel/ipvs-size.ts';
import { pacedReader, whenChanged } from './pacing.ts';
import type { KernelPaths } from '../io/kernel/procfs.ts';
import { readServers } from '../io/kernel/ipvs.ts';
import { type Emit, type Labels, type Metric, metric, type MetricInput } from '../model/metric.ts';
import { FAMILIES } from '../lib/ip.ts';
import type { Collector } from './collector.ts';

export function noServers(): IpvsTotals {
  return {
    virtualServers: 0,
    excludedVirtualServers: 0,
    boundVirtualServers: 0,
    realServers: 0,
    drainingRealServers: 0,
    activeConnections: 0,
    inactiveConnections: 0,
  };
}

async function readTotals(paths: KernelPaths, { signal, snapshot, history }: ReadContext): Promise<IpvsFacts> {
  const isExcluded = inAnyCidr(history.lastKnown?.config?.ipvsExcludeCidrs ?? []);
  const bound = factsOf(snapshot.network)?.serviceAddresses;
  const facts = { IPv4: noServers(), IPv6: noServers() };
  await readServers(paths, signal, ({ family, frontend, realServers }) => {
    const totals = facts[family];
    totals.virtualServers++;
    if (frontend && isExcluded(frontend.address)) totals.excludedVirtualServers++;
    if (frontend && bound?.has(frontend.address)) totals.boundVirtualServers++;
    for (const server of realServers) {
      totals.realServers++;
      if (server.weight === 0) totals.drainingRealServers++;
      totals.activeConnections += server.activeConnections;
      totals.inactiveConnections += server.inactiveConnections;
    }
  });
  return facts;
}

export function ipvsReader(paths: KernelPaths): Reader<IpvsFacts> {
  return pacedReader(
    (context) => readTotals(paths, context),
    whenChanged(({ history }) => history.lastKnown?.mode === 'ipvs' && countIpvsServers(paths)),
  );
}

function emitIpvs({ snapshot }: MetricInput, emit: Emit<number>, field: keyof IpvsTotals, labels?: Labels): void {
  for (const family of FAMILIES) emit(factsOf(snapshot.ipvs)?.[family][field], { ...labels, ip_family: family });
}

function ipvsTotal(name: string, field: keyof IpvsTotals, help: string): Metric {
  return metric(name, ['ip_family'], help, (input, emit) => emitIpvs(input, emit, field));
}

export const ipvsCollector: Collector<'ipvs'> = {
  name: 'ipvs',
  reads: 'IPVS server and connection totals',
  open: ({ paths }) => ipvsReader(paths),
  metrics: [
    ipvsTotal('kube_proxy_ipvs_virtual_servers', 'virtualServers', "IPVS virtual servers, other owners' too."),
    ipvsTotal('kube_proxy_ipvs_real_servers', 'realServers', 'IPVS real servers, draining ones too.'),
    ipvsTotal('kube_proxy_ipvs_draining_real_servers', 'drainingRealServers', 'IPVS real servers at weight 0.'),
    metric(
      'kube_proxy_ipvs_connections',
      ['state', 'ip_family'],
      'IPVS connections by state (active, inactive).',
      (input, emit) => {
        emitIpvs(input, emit, 'activeConnections', { state: 'active' });
        emitIpvs(input, emit, 'inactiveConnections', { state: 'inactive' });
      },
    ),
  ],
};
