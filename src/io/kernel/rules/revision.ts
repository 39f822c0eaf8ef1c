import { FAMILIES } from '../../../lib/ip.ts';
import type { KernelPaths } from '../procfs.ts';
import { legacyDigest, legacyTables, readShape } from './legacy.ts';
import { nftGeneration } from './nftables.ts';

/** Changes with every nftables commit, and with the size of a legacy table. No rule is read for it. */
export async function rulesRevision(paths: KernelPaths, hasNftables: boolean, signal: AbortSignal): Promise<unknown[]> {
  const parts: unknown[] = [hasNftables && (await nftGeneration({ signal }))];
  for (const family of FAMILIES)
    for (const name of legacyTables(paths, family)) parts.push(await readShape(family, name));
  return parts;
}

/** As `rulesRevision`, but it reads the legacy tables, and so changes with a policy or a replaced rule too. */
export async function rulesDigest(paths: KernelPaths, hasNftables: boolean, signal: AbortSignal): Promise<string> {
  const parts = [hasNftables && (await nftGeneration({ signal }))];
  for (const family of FAMILIES)
    for (const name of legacyTables(paths, family)) parts.push(await legacyDigest(paths, family, name, signal));
  return parts.join();
}
