import { FAMILIES } from '../../lib/ip.ts';
import type { IpvsTotals } from '../../model/kernel-facts.ts';
import { factsOf } from '../../model/reading.ts';
import type { Emit, Labels, Metric, MetricGroup, MetricInput } from '../../model/metric.ts';

function emitIpvs({ snapshot }: MetricInput, emit: Emit<number>, field: keyof IpvsTotals, labels?: Labels): void {
  for (const family of FAMILIES) emit(factsOf(snapshot.ipvs)?.[family][field], { ...labels, ip_family: family });
}

function ipvsTotal(name: string, field: keyof IpvsTotals, help: string): Metric {
  return { name, type: 'gauge', labels: ['ip_family'], help, collect: (input, emit) => emitIpvs(input, emit, field) };
}

export const dataplaneMetrics: MetricGroup = {
  title: 'IPVS, rules and sysctls',
  metrics: [
    ipvsTotal('kube_proxy_ipvs_virtual_servers', 'virtualServers', "IPVS virtual servers, other owners' too."),
    ipvsTotal('kube_proxy_ipvs_real_servers', 'realServers', 'IPVS real servers, draining ones too.'),
    ipvsTotal('kube_proxy_ipvs_draining_real_servers', 'drainingRealServers', 'IPVS real servers at weight 0.'),
    {
      name: 'kube_proxy_ipvs_connections',
      type: 'gauge',
      labels: ['state', 'ip_family'],
      help: 'IPVS connections by state (active, inactive).',
      collect(input, emit) {
        emitIpvs(input, emit, 'activeConnections', { state: 'active' });
        emitIpvs(input, emit, 'inactiveConnections', { state: 'inactive' });
      },
    },
    {
      name: 'kube_proxy_rules_present',
      type: 'gauge',
      labels: ['mode', 'store', 'ip_family'],
      help: 'Present for each mode that has live rules in a store (legacy, nft, nftables).',
      collect: ({ snapshot }, emit) =>
        factsOf(snapshot.rules)?.sets.forEach(({ liveModes, store, family }) =>
          liveModes.forEach((mode) => emit(1, { mode, store, ip_family: family })),
        ),
    },
    {
      name: 'kube_proxy_sysctl',
      type: 'gauge',
      labels: ['name'],
      help: 'The forwarding, bridge and IPVS sysctls that this kernel has, by dotted name.',
      collect: ({ snapshot }, emit) => factsOf(snapshot.sysctl)?.forEach((value, name) => emit(value, { name })),
    },
  ],
};
