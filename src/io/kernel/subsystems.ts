import { createReadStream, existsSync } from 'node:fs';
import type { NetfilterSubsystem } from './netlink/requests.ts';
import type { KernelPaths } from './procfs.ts';

const EVIDENCE: Record<NetfilterSubsystem, { module: string; symbol: string }> = {
  conntrack: { module: 'nf_conntrack_netlink', symbol: 'ctnetlink_get_conntrack' },
  ipset: { module: 'ip_set', symbol: 'ip_set_get_byname' },
  nftables: { module: 'nf_tables', symbol: 'nf_tables_getrule' },
};

const builtInByProcfs = new Map<string, Promise<Set<string> | undefined>>();

// Built-in code may have no entry under /sys/module, but its symbols are listed, and without a module's name.
async function findBuiltIn(procfs: string): Promise<Set<string> | undefined> {
  const found = new Set<string>();
  let carried = '';
  try {
    for await (const chunk of createReadStream(`${procfs}/kallsyms`, 'latin1') as AsyncIterable<string>) {
      const text = carried + chunk;
      for (const { symbol } of Object.values(EVIDENCE)) if (text.includes(` ${symbol}\n`)) found.add(symbol);
      carried = chunk.slice(-64);
    }
  } catch {
    return undefined;
  }
  // Container runtimes mask the list with an empty file.
  return carried === '' ? undefined : found;
}

/** Whether the kernel has this subsystem's code. Undefined if it is no loaded module, and the symbols cannot be read. */
export async function presenceOf(paths: KernelPaths, subsystem: NetfilterSubsystem): Promise<boolean | undefined> {
  const { module, symbol } = EVIDENCE[subsystem];
  if (existsSync(`${paths.sysfs}/module/${module}`)) return true;
  const builtIn = builtInByProcfs.get(paths.procfs) ?? findBuiltIn(paths.procfs);
  builtInByProcfs.set(paths.procfs, builtIn);
  return (await builtIn)?.has(symbol);
}

/** Whether a netlink request to this subsystem can be sent without making the kernel load a module. */
export async function hasSubsystem(paths: KernelPaths, subsystem: NetfilterSubsystem): Promise<boolean> {
  return (await presenceOf(paths, subsystem)) ?? false;
}
