import { Unavailable } from '../../model/reading.ts';
import { CONNTRACK_COUNTERS, type ConntrackCounter, type ConntrackStats } from '../../model/kernel-facts.ts';
import type { Attribute } from '../../lib/netlink-attributes.ts';
import { NETFILTER_HEADER_BYTES, netfilterRequest } from './netlink/requests.ts';
import { collect } from './netlink/socket.ts';
import { type KernelPaths, parseStatTable, readSmallFile } from './procfs.ts';
import { hasSubsystem } from './subsystems.ts';

// From linux/netfilter/nfnetlink_conntrack.h.
const GET_STATS_CPU = 4;
const ATTRIBUTE: Record<ConntrackCounter, number> = { invalid: 4, insert_failed: 9, drop: 10, early_drop: 11 };
const REQUEST = netfilterRequest({
  subsystem: 'conntrack',
  command: GET_STATS_CPU,
  dump: true,
  what: 'reading conntrack counters',
});

export function mapCounters(read: (counter: ConntrackCounter) => number | undefined): ConntrackStats {
  return Object.fromEntries(CONNTRACK_COUNTERS.map((counter) => [counter, read(counter)]));
}

export function decodeCpuStats(payload: Attribute): ConntrackStats {
  const stats = payload.after(NETFILTER_HEADER_BYTES);
  return mapCounters((counter) => stats.find(ATTRIBUTE[counter])?.be32());
}

export async function readPerCpu(paths: KernelPaths, signal: AbortSignal): Promise<ConntrackStats[]> {
  let obstacle: unknown = new Unavailable(
    'absent',
    'nf_conntrack_netlink is not loaded, and /proc has no conntrack counters',
  );
  try {
    if (await hasSubsystem(paths, 'conntrack')) return await collect(REQUEST, signal, decodeCpuStats);
  } catch (error) {
    obstacle = error;
  }
  const path = `${paths.procfs}/net/stat/nf_conntrack`;
  const text = readSmallFile(path);
  if (text === undefined) throw obstacle;
  return parseStatTable(text, path).map((row) => mapCounters((counter) => row.get(counter)));
}
