import type { IpsetFacts } from '../../model/kernel-facts.ts';
import { factsOf } from '../../model/reading.ts';
import type { Metric, MetricGroup } from '../../model/metric.ts';

function perSet(name: string, field: 'entries' | 'limit' | 'memoryBytes', help: string): Metric {
  return {
    name,
    type: 'gauge',
    labels: ['set'],
    help,
    collect: ({ snapshot }, emit) => factsOf(snapshot.ipset)?.own.forEach((set) => emit(set[field], { set: set.name })),
  };
}

function others(name: string, field: keyof IpsetFacts['others'], help: string): Metric {
  return { name, type: 'gauge', help, collect: ({ snapshot }, emit) => emit(factsOf(snapshot.ipset)?.others[field]) };
}

export const ipsetMetrics: MetricGroup = {
  title: 'ipsets',
  metrics: [
    perSet('kube_proxy_ipset_entries', 'entries', "Entries in each of kube-proxy's sets."),
    perSet('kube_proxy_ipset_entries_limit', 'limit', "Each set's maxelem, or the size of a bitmap's range."),
    perSet('kube_proxy_ipset_memory_bytes', 'memoryBytes', "Kernel memory of each of kube-proxy's sets."),
    others('kube_proxy_ipset_other_sets', 'sets', "Sets that are not kube-proxy's."),
    others('kube_proxy_ipset_other_entries', 'entries', 'Entries in all those sets.'),
    others('kube_proxy_ipset_other_memory_bytes', 'memoryBytes', 'Kernel memory of all those sets.'),
  ],
};
