import { factsOf } from '../model/reading.ts';
import { type Metric, metric } from '../model/metric.ts';
import { FAMILIES } from '../lib/ip.ts';
import type { NeighbourTable } from '../model/kernel-facts.ts';
import type { Collector } from './collector.ts';
import { pacedReader } from './pacing.ts';
import { readNeighbourTables } from '../io/kernel/neighbours.ts';

function perTable(name: string, field: keyof NeighbourTable, help: string): Metric {
  return metric(name, ['ip_family'], help, ({ snapshot }, emit) =>
    FAMILIES.forEach((family) => emit(factsOf(snapshot.neighbour)?.[family]?.[field], { ip_family: family })),
  );
}

export const neighbourCollector: Collector<'neighbour'> = {
  name: 'neighbour',
  reads: 'the neighbour tables and their limits',
  open: () => pacedReader(({ signal }) => readNeighbourTables(signal)),
  metrics: [
    perTable(
      'kube_proxy_neighbour_entries',
      'entries',
      "Entries in the kernel-wide neighbour table, pods' and permanent ones too.",
    ),
    perTable(
      'kube_proxy_neighbour_entries_soft_limit',
      'softLimit',
      'gc_thresh2, above which entries are evicted early.',
    ),
    perTable('kube_proxy_neighbour_entries_limit', 'limit', 'gc_thresh3, above which new neighbours are refused.'),
    perTable('kube_proxy_neighbour_overflows_total', 'overflows', 'New neighbours refused because the table was full.'),
  ],
};
