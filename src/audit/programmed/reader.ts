import type { Family } from '../../lib/ip.ts';
import { countIpvsServers } from '../../sources/kernel/ipvs-size.ts';
import type { KernelPaths } from '../../sources/kernel/procfs.ts';
import { legacyTables, readShape } from '../../sources/kernel/rules/legacy.ts';
import { type NftTable, nftTables } from '../../sources/kernel/rules/nft-table.ts';
import { hasSubsystem } from '../../sources/kernel/subsystems.ts';
import type { ReadContext } from '../../sources/source.ts';
import type { ProgrammedReader } from '../model.ts';
import { listIptables } from './iptables.ts';
import { listIpvs } from './ipvs.ts';
import { buildListing, type FamilyListing } from './listing.ts';
import { listNftables } from './nftables.ts';

type List = (
  paths: KernelPaths,
  families: readonly Family[],
  context: ReadContext,
) => Promise<Map<Family, FamilyListing>>;

async function tablesIfAny(paths: KernelPaths, signal: AbortSignal): Promise<NftTable[]> {
  return (await hasSubsystem(paths, 'nftables')) ? nftTables(signal) : [];
}

const BY_MODE = new Map<string, List>([
  ['ipvs', listIpvs],
  [
    'iptables',
    async (paths, families, { signal }) => listIptables(paths, await tablesIfAny(paths, signal), families, signal),
  ],
  [
    'nftables',
    async (paths, families, context) => listNftables(await tablesIfAny(paths, context.signal), families, context),
  ],
]);

function sizeOf(mode: string, paths: KernelPaths, families: readonly Family[]): number | undefined {
  if (mode === 'ipvs') return countIpvsServers(paths);
  const onLegacy = mode === 'iptables' ? families.filter((family) => legacyTables(paths, family).includes('nat')) : [];
  return onLegacy.length > 0 ? onLegacy.reduce((sum, family) => sum + readShape(family, 'nat').entries, 0) : undefined;
}

/** Undefined for a mode that has no reader. */
export function programmedReader(mode: string, paths: KernelPaths): ProgrammedReader | undefined {
  const list = BY_MODE.get(mode);
  return (
    list && {
      list: (families, context) => buildListing(() => list(paths, families, context)),
      size: async (families) => sizeOf(mode, paths, families),
    }
  );
}
