import type { Row } from './page.ts';
import { graph, IPVS_ONLY, timeline } from './panels.ts';
import * as q from './queries.ts';
import { STRICT_ARP, YES_NO } from './strict-arp.ts';
import { table, USAGE } from './tables.ts';

export const conntrackRow = (): Row => ({
  title: 'Conntrack',
  panels: [
    graph({
      title: 'Conntrack entries',
      description: "Flows, nf_conntrack_max, and the limit that kube-proxy's configuration calls for, if it sets one.",
      width: 8,
      unit: 'short',
      queries: {
        entries: q.peak('kube_proxy_conntrack_entries'),
        limit: `${q.gauge('kube_proxy_conntrack_entries_limit')} > 0`,
        'configured limit': q.gauge('kube_proxy_conntrack_configured_entries_limit'),
      },
    }),
    graph({
      title: 'Conntrack drops',
      description:
        'Drops with a full table are refused connections. With failed inserts they are races, as in 5-second DNS.',
      width: 8,
      unit: 'pps',
      queries: {
        dropped: q.perSecond('kube_proxy_conntrack_drop_total'),
        evicted: q.perSecond('kube_proxy_conntrack_early_drop_total'),
        'insert failed': q.perSecond('kube_proxy_conntrack_insert_failed_total'),
      },
    }),
    graph({
      title: 'INVALID packets',
      description:
        'They are not translated, and can reset a connection unless they are dropped or tcp_be_liberal is on.',
      width: 8,
      unit: 'pps',
      queries: { invalid: q.perSecond('kube_proxy_conntrack_invalid_total') },
    }),
  ],
});

const perInterface = (metric: string): string => `max by (interface) (${q.select(metric)})`;

export const neighboursRow = (): Row => ({
  title: 'Neighbours',
  panels: [
    graph({
      title: 'Neighbour entries',
      description: "The kernel-wide tables, pods' entries too, against gc_thresh3.",
      width: 12,
      unit: 'short',
      queries: {
        'entries {{ip_family}}': q.peak('kube_proxy_neighbour_entries', 'ip_family'),
        'limit {{ip_family}}': q.gauge('kube_proxy_neighbour_entries_limit', 'ip_family'),
      },
    }),
    graph({
      title: 'Neighbours refused',
      description: 'New neighbours that did not fit in the table. Packets to them are lost.',
      width: 12,
      unit: 'ops',
      queries: { '{{ip_family}}': q.perSecond('kube_proxy_neighbour_overflows_total', 'ip_family') },
    }),
  ],
});

const ipvs = { empty: IPVS_ONLY, width: 12 };
const inIpvs = (query: string): string => q.inMode('ipvs', query);
const total = (metric: string): string => inIpvs(`sum by (${q.NODE}) (${q.gauge(metric, 'ip_family')})`);
const perSet = (query: string): string => `max by (set) (${inIpvs(query)})`;

export const ipvsRow = (): Row => ({
  title: 'IPVS, ipsets and strict ARP',
  onlyFor: 'in IPVS mode',
  panels: [
    timeline({
      title: 'Strict ARP',
      description:
        'Whether it is needed, set in kube-proxy, and in force. kube-proxy sets the sysctls only when it starts.',
      empty: IPVS_ONLY,
      width: 12,
      height: 6,
      values: YES_NO,
      queries: { needed: STRICT_ARP.Needed, configured: STRICT_ARP.Configured, effective: STRICT_ARP.Effective },
    }),
    table({
      title: 'Effective ARP settings',
      description: 'The larger of "all" and the interface. Strict means arp_ignore 1, 2 or 8, with arp_announce 2.',
      width: 12,
      height: 6,
      labels: { interface: 'Interface' },
      columns: [
        { heading: 'arp_ignore', query: perInterface('kube_proxy_arp_ignore') },
        { heading: 'arp_announce', query: perInterface('kube_proxy_arp_announce') },
      ],
      sortBy: 'Interface',
    }),
    table({
      ...ipvs,
      title: 'ipsets',
      description: "kube-proxy's sets, the fullest first. When one is full, kube-proxy only logs it.",
      height: 8,
      labels: { set: 'Set' },
      columns: [
        { ...USAGE, query: perSet(q.usage('kube_proxy_ipset_entries', 'set')) },
        { heading: 'Entries', query: perSet(q.gauge('kube_proxy_ipset_entries', 'set')) },
        { heading: 'Memory', unit: 'bytes', query: perSet(q.gauge('kube_proxy_ipset_memory_bytes', 'set')) },
      ],
      sortBy: 'Used',
    }),
    graph({
      ...ipvs,
      title: 'ipset entries',
      description: "Each of kube-proxy's sets that is not empty.",
      unit: 'short',
      queries: { '{{set}}': inIpvs(`${q.gauge('kube_proxy_ipset_entries', 'set')} > 0`) },
    }),
    graph({
      ...ipvs,
      title: 'IPVS servers',
      description: 'Draining real servers have weight 0, and go when their connections end.',
      unit: 'short',
      queries: {
        virtual: total('kube_proxy_ipvs_virtual_servers'),
        real: total('kube_proxy_ipvs_real_servers'),
        draining: total('kube_proxy_ipvs_draining_real_servers'),
      },
    }),
    graph({
      ...ipvs,
      title: 'IPVS connections',
      description: 'Active ones are established TCP connections. All others, UDP too, are inactive.',
      unit: 'short',
      queries: { '{{state}} {{ip_family}}': inIpvs(q.gauge('kube_proxy_ipvs_connections', 'state', 'ip_family')) },
    }),
  ],
});
