import { SECOND } from '../lib/duration.ts';
import type { ConntrackCounter, ConntrackStats } from '../model/kernel-facts.ts';
import { mapCounters, readPerCpu } from '../io/kernel/conntrack-stats.ts';
import { factsOf } from '../model/reading.ts';
import { type Metric, scalar } from '../model/metric.ts';
import type { Collector } from './collector.ts';

/** Adds up 32-bit counters, one set a CPU, so that the totals keep rising when one of them wraps. */
export class CounterTotals {
  #previous: ConntrackStats[] = [];
  #totals: ConntrackStats = {};

  add(perCpu: ConntrackStats[]): ConntrackStats {
    const totals = mapCounters((counter) => {
      if (perCpu.length === 0 || perCpu.some((cpu) => cpu[counter] === undefined)) return undefined;
      return perCpu.reduce((total, cpu, index) => {
        const [now = 0, before] = [cpu[counter], this.#previous[index]?.[counter]];
        const rise = (now - (before ?? 0)) >>> 0;
        // No counter covers half its range between two reads: the module was loaded anew.
        return total + (before !== undefined && rise >= 2 ** 31 ? now : rise);
      }, this.#totals[counter] ?? 0);
    });
    this.#previous = perCpu;
    return (this.#totals = totals);
  }
}

function counter(name: ConntrackCounter, help: string): Metric {
  return scalar(
    `kube_proxy_conntrack_${name}_total`,
    help,
    ({ snapshot }) => factsOf(snapshot.conntrack_stats)?.[name],
  );
}

export const conntrackStatsCollector: Collector<'conntrack_stats'> = {
  name: 'conntrack_stats',
  reads: 'conntrack drop, insert and INVALID counters',
  capabilities: ['NET_ADMIN'],
  open({ paths }) {
    const totals = new CounterTotals();
    return { deadlineMs: 3 * SECOND, read: async ({ signal }) => totals.add(await readPerCpu(paths, signal)) };
  },
  metrics: [
    counter('drop', 'Packets that conntrack dropped: the table was full, or an insert lost a race.'),
    counter('early_drop', 'Flows evicted to make room in a full table.'),
    counter('insert_failed', 'Flows that could not be inserted. Old kernels also count harmless clashes.'),
    counter('invalid', 'Packets that conntrack marked INVALID.'),
  ],
};
