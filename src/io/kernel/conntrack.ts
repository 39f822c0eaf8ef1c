import { existsSync } from 'node:fs';
import { SECOND } from '../../lib/duration.ts';
import { Unavailable } from '../../model/reading.ts';
import type { Source } from '../../model/collector.ts';
import type { ConntrackFacts } from '../../model/kernel-facts.ts';
import { type KernelPaths, missingFile, readSysctl } from './procfs.ts';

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

export function conntrackSource(paths: KernelPaths): Source<ConntrackFacts> {
  return { deadlineMs: SECOND, read: () => readConntrack(paths) };
}
