import { existsSync } from 'node:fs';
import { SECOND } from '../lib/duration.ts';
import { factsOf, Unavailable } from '../model/reading.ts';
import { CONNTRACK_TIMEOUTS, type ConntrackFacts } from '../model/kernel-facts.ts';
import { type KernelPaths, missingFile, readSysctl } from '../io/kernel/procfs.ts';
import { byLabel, type Metric, scalar } from '../model/metric.ts';
import { configuredConntrackLimit } from '../proxy/conntrack-limit.ts';
import type { Collector } from './collector.ts';

const WATCHED_SHARE = 0.75;

function readConntrack(paths: KernelPaths): ConntrackFacts {
  const read = (name: string): number | undefined => readSysctl(paths, `net/netfilter/nf_conntrack_${name}`);
  const entries = read('count');
  const limit = read('max');
  if (entries === undefined && limit === undefined && existsSync(`${paths.procfs}/sys/net`)) {
    throw new Unavailable('absent', 'the nf_conntrack module is not loaded');
  }
  if (entries === undefined || limit === undefined) {
    throw missingFile(paths, `sys/net/netfilter/nf_conntrack_${entries === undefined ? 'count' : 'max'}`);
  }
  const liberal = read('tcp_be_liberal');
  return {
    entries,
    limit,
    buckets: read('buckets'),
    tcpBeLiberal: liberal === undefined ? undefined : liberal !== 0,
    timeoutSeconds: {
      tcp_established: read('tcp_timeout_established'),
      tcp_close_wait: read('tcp_timeout_close_wait'),
      udp: read('udp_timeout'),
      udp_stream: read('udp_timeout_stream'),
    },
  };
}

const ofTable = (name: string, field: Exclude<keyof ConntrackFacts, 'timeoutSeconds'>, help: string): Metric =>
  scalar(name, help, ({ snapshot }) => factsOf(snapshot.conntrack)?.[field]);

export const conntrackCollector: Collector<'conntrack'> = {
  name: 'conntrack',
  reads: 'conntrack entries, limit and timeouts',
  open: ({ paths }) => ({
    deadlineMs: SECOND,
    read: () => readConntrack(paths),
    // A table fills in bursts, which a scrape could miss.
    hasNews({ snapshot }) {
      const limit = factsOf(snapshot.conntrack)?.limit;
      return !!limit && (readSysctl(paths, 'net/netfilter/nf_conntrack_count') ?? 0) > limit * WATCHED_SHARE;
    },
  }),
  metrics: [
    ofTable('kube_proxy_conntrack_entries', 'entries', "Flows in the node's conntrack table."),
    ofTable('kube_proxy_conntrack_entries_limit', 'limit', 'nf_conntrack_max. 0 means no limit.'),
    scalar(
      'kube_proxy_conntrack_configured_entries_limit',
      "The nf_conntrack_max that kube-proxy's configuration calls for. Absent when maxPerCore is 0.",
      configuredConntrackLimit,
    ),
    ofTable('kube_proxy_conntrack_buckets', 'buckets', 'Size of the conntrack hash table.'),
    byLabel(
      'kube_proxy_conntrack_timeout_seconds',
      'state',
      `How long an idle flow is kept, by state: ${CONNTRACK_TIMEOUTS.join(', ')}.`,
      ({ snapshot }) => factsOf(snapshot.conntrack)?.timeoutSeconds,
    ),
    ofTable(
      'kube_proxy_conntrack_tcp_be_liberal',
      'tcpBeLiberal',
      'Whether out-of-window TCP segments count as valid.',
    ),
  ],
};
