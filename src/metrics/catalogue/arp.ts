import { effectiveArp, isStrict, strictArpNeed } from '../../proxy/strict-arp.ts';
import { FAMILIES } from '../../lib/ip.ts';
import type { ArpSettings, NeighbourTable } from '../../model/kernel-facts.ts';
import { factsOf } from '../../model/reading.ts';
import type { Metric, MetricGroup } from '../../model/metric.ts';

const MOST_UPLINKS = 6;

function perUplink(setting: keyof ArpSettings): Metric {
  return {
    name: `kube_proxy_arp_${setting}`,
    type: 'gauge',
    labels: ['interface'],
    help: `Effective arp_${setting}, for "all" and up to ${MOST_UPLINKS} uplinks, those that are not strict first.`,
    collect({ snapshot }, emit) {
      const arp = factsOf(snapshot.arp);
      if (!arp) return;
      emit(arp.all[setting], { interface: 'all' });
      arp.uplinks
        .map((uplink) => ({ name: uplink.name, effective: effectiveArp(arp, uplink) }))
        .toSorted((a, b) => Number(isStrict(a.effective)) - Number(isStrict(b.effective)))
        .slice(0, MOST_UPLINKS)
        .forEach(({ name, effective }) => emit(effective[setting], { interface: name }));
    },
  };
}

function perTable(name: string, type: 'gauge' | 'counter', field: keyof NeighbourTable, help: string): Metric {
  return {
    name,
    type,
    labels: ['ip_family'],
    help,
    collect: ({ snapshot }, emit) =>
      FAMILIES.forEach((family) => emit(factsOf(snapshot.neighbour)?.[family]?.[field], { ip_family: family })),
  };
}

export const arpMetrics: MetricGroup = {
  title: 'ARP and neighbours',
  metrics: [
    {
      name: 'kube_proxy_strict_arp_needed',
      type: 'gauge',
      help: 'Whether strict ARP is declared, configured or inferred to be needed. 0 outside IPVS mode.',
      collect(input, emit) {
        const mode = input.history.lastKnown?.mode;
        if (mode !== undefined) emit(mode === 'ipvs' && strictArpNeed(input).needed);
      },
    },
    {
      name: 'kube_proxy_strict_arp_configured',
      type: 'gauge',
      help: "ipvs.strictARP in kube-proxy's configuration.",
      collect: ({ history }, emit) => emit(history.lastKnown?.config?.strictArp),
    },
    {
      name: 'kube_proxy_strict_arp_effective',
      type: 'gauge',
      help: 'Whether every uplink keeps quiet about the addresses of other interfaces.',
      collect({ snapshot }, emit) {
        const arp = factsOf(snapshot.arp);
        if (arp?.uplinks.length) emit(arp.uplinks.every((uplink) => isStrict(effectiveArp(arp, uplink))));
      },
    },
    perUplink('ignore'),
    perUplink('announce'),
    perTable(
      'kube_proxy_neighbour_entries',
      'gauge',
      'entries',
      "Entries in the kernel-wide neighbour table, pods' and permanent ones too.",
    ),
    perTable(
      'kube_proxy_neighbour_entries_soft_limit',
      'gauge',
      'softLimit',
      'gc_thresh2, above which entries are evicted early.',
    ),
    perTable(
      'kube_proxy_neighbour_entries_limit',
      'gauge',
      'limit',
      'gc_thresh3, above which new neighbours are refused.',
    ),
    perTable(
      'kube_proxy_neighbour_overflows_total',
      'counter',
      'overflows',
      'New neighbours refused because the table was full.',
    ),
  ],
};
