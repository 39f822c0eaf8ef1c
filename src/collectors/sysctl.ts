import { SECOND } from '../lib/duration.ts';
import type { SysctlFacts } from '../model/kernel-facts.ts';
import { type KernelPaths, missingFile, readSysctl } from '../io/kernel/procfs.ts';
import { factsOf } from '../model/reading.ts';
import { metric } from '../model/metric.ts';
import type { Collector } from './collector.ts';

const NAMES = [
  'net.ipv4.ip_forward',
  'net.ipv6.conf.all.forwarding',
  'net.ipv4.conf.all.route_localnet',
  'net.bridge.bridge-nf-call-iptables',
  'net.bridge.bridge-nf-call-ip6tables',
  'net.ipv4.vs.conntrack',
  'net.ipv4.vs.conn_reuse_mode',
  'net.ipv4.vs.expire_nodest_conn',
  'net.ipv4.vs.expire_quiescent_template',
];

function readSysctls(paths: KernelPaths): SysctlFacts {
  const values = new Map<string, number>();
  for (const name of NAMES) {
    const value = readSysctl(paths, name.replaceAll('.', '/'));
    if (value !== undefined) values.set(name, value);
  }
  if (values.size === 0) throw missingFile(paths, 'sys/net/ipv4/ip_forward');
  return values;
}

export const sysctlCollector: Collector<'sysctl'> = {
  name: 'sysctl',
  reads: 'forwarding, bridge and IPVS sysctls',
  open: ({ paths }) => ({ deadlineMs: SECOND, read: () => readSysctls(paths) }),
  metrics: [
    metric(
      'kube_proxy_sysctl',
      ['name'],
      'The forwarding, bridge and IPVS sysctls that this kernel has, by dotted name.',
      ({ snapshot }, emit) => factsOf(snapshot.sysctl)?.forEach((value, name) => emit(value, { name })),
    ),
  ],
};
