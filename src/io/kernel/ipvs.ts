import { existsSync, statfsSync } from 'node:fs';
import { inAnyCidr } from '../../lib/cidrs.ts';
import { errorCode } from '../../lib/text.ts';
import { factsOf, Unavailable } from '../../model/reading.ts';
import type { ReadContext, Source } from '../../model/collector.ts';
import type { IpvsFacts, IpvsTotals } from '../../model/kernel-facts.ts';
import { dumpIpvs } from './ipvs-netlink.ts';
import { readIpvsFile } from './ipvs-procfs.ts';
import type { OnServer } from './ipvs-servers.ts';
import { pacedSource } from '../../lib/adaptive-period.ts';
import type { KernelPaths } from './procfs.ts';

const PROC_SUPER_MAGIC = 0x9fa0;

/** The path of /proc/net/ip_vs, which exists only while the module is loaded. */
export function needIpvs(paths: KernelPaths): string {
  const path = `${paths.procfs}/net/ip_vs`;
  if (!existsSync(path)) throw new Unavailable('absent', 'the ip_vs module is not loaded');
  return path;
}

async function readServers(paths: KernelPaths, signal: AbortSignal, onServer: OnServer): Promise<void> {
  const path = needIpvs(paths);
  try {
    // A copy of the file says nothing about this kernel's modules.
    if (statfsSync(path).type === PROC_SUPER_MAGIC) return await dumpIpvs(signal, onServer);
  } catch (error) {
    // Both come before the first server: no NET_ADMIN, or no way to open a netlink socket.
    if (errorCode(error) !== 'EPERM' && !(error instanceof Unavailable)) throw error;
  }
  return readIpvsFile(path, signal, onServer);
}

export function noServers(): IpvsTotals {
  return {
    virtualServers: 0,
    excludedVirtualServers: 0,
    boundVirtualServers: 0,
    realServers: 0,
    drainingRealServers: 0,
    activeConnections: 0,
    inactiveConnections: 0,
  };
}

async function readTotals(paths: KernelPaths, { signal, snapshot, history }: ReadContext): Promise<IpvsFacts> {
  const isExcluded = inAnyCidr(history.lastKnown?.config?.ipvsExcludeCidrs ?? []);
  const bound = factsOf(snapshot.network)?.serviceAddresses;
  const facts = { IPv4: noServers(), IPv6: noServers() };
  await readServers(paths, signal, ({ family, frontend, realServers }) => {
    const totals = facts[family];
    totals.virtualServers++;
    if (frontend && isExcluded(frontend.address)) totals.excludedVirtualServers++;
    if (frontend && bound?.has(frontend.address)) totals.boundVirtualServers++;
    for (const server of realServers) {
      totals.realServers++;
      if (server.weight === 0) totals.drainingRealServers++;
      totals.activeConnections += server.activeConnections;
      totals.inactiveConnections += server.inactiveConnections;
    }
  });
  return facts;
}

export function ipvsSource(paths: KernelPaths): Source<IpvsFacts> {
  return pacedSource((context) => readTotals(paths, context));
}
