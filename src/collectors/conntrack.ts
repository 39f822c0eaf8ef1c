import { existsSync } from 'node:fs';
import { SECOND } from '../lib/duration.ts';
import { factsOf, Unavailable } from '../model/reading.ts';
import type { Reader } from '../model/collector.ts';
import { CONNTRACK_TIMEOUTS, type ConntrackFacts } from '../model/kernel-facts.ts';
import { type KernelPaths, missingFile, readSysctl } from '../io/kernel/procfs.ts';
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

function conntrackReader(paths: KernelPaths): Reader<ConntrackFacts> {
  return {
    deadlineMs: SECOND,
    read: () => readConntrack(paths),
    // A table fills in bursts, which a scrape could miss.
    hasNews({ snapshot }) {
      const limit = factsOf(snapshot.conntrack)?.limit;
      return !!limit && (readSysctl(paths, 'net/netfilter/nf_conntrack_count') ?? 0) > limit * WATCHED_SHARE;
    },
  };
}

export const conntrackCollector: Collector<'conntrack'> = {
  name: 'conntrack',
  reads: 'conntrack entries, limit and timeouts',
  capabilities: [],
  needs: [],
  open: ({ paths }) => conntrackReader(paths),
  metrics: [
    {
      name: 'kube_proxy_conntrack_entries',
      type: 'gauge',
      help: "Flows in the node's conntrack table.",
      collect: ({ snapshot }, emit) => emit(factsOf(snapshot.conntrack)?.entries),
    },
    {
      name: 'kube_proxy_conntrack_entries_limit',
      type: 'gauge',
      help: 'nf_conntrack_max. 0 means no limit.',
      collect: ({ snapshot }, emit) => emit(factsOf(snapshot.conntrack)?.limit),
    },
    {
      name: 'kube_proxy_conntrack_configured_entries_limit',
      type: 'gauge',
      help: "The nf_conntrack_max that kube-proxy's configuration calls for. Absent when maxPerCore is 0.",
      collect: (input, emit) => emit(configuredConntrackLimit(input)),
    },
    {
      name: 'kube_proxy_conntrack_buckets',
      type: 'gauge',
      help: 'Size of the conntrack hash table.',
      collect: ({ snapshot }, emit) => emit(factsOf(snapshot.conntrack)?.buckets),
    },
    {
      name: 'kube_proxy_conntrack_timeout_seconds',
      type: 'gauge',
      labels: ['state'],
      help: `How long an idle flow is kept, by state: ${CONNTRACK_TIMEOUTS.join(', ')}.`,
      collect: ({ snapshot }, emit) =>
        CONNTRACK_TIMEOUTS.forEach((state) => emit(factsOf(snapshot.conntrack)?.timeoutSeconds[state], { state })),
    },
    {
      name: 'kube_proxy_conntrack_tcp_be_liberal',
      type: 'gauge',
      help: 'Whether out-of-window TCP segments count as valid.',
      collect: ({ snapshot }, emit) => emit(factsOf(snapshot.conntrack)?.tcpBeLiberal),
    },
  ],
};
