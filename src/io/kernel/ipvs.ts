import { existsSync, statfsSync } from 'node:fs';
import { errorCode } from '../../lib/text.ts';
import { Unavailable } from '../../model/reading.ts';
import { dumpIpvs } from './ipvs-netlink.ts';
import { readIpvsFile } from './ipvs-procfs.ts';
import type { OnServer } from './ipvs-servers.ts';
import type { KernelPaths } from './procfs.ts';

const PROC_SUPER_MAGIC = 0x9fa0;

/** The path of /proc/net/ip_vs, which exists only while the module is loaded. */
export function needIpvs(paths: KernelPaths): string {
  const path = `${paths.procfs}/net/ip_vs`;
  if (!existsSync(path)) throw new Unavailable('absent', 'the ip_vs module is not loaded');
  return path;
}

export async function readServers(paths: KernelPaths, signal: AbortSignal, onServer: OnServer): Promise<void> {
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
