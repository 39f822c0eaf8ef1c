import { legacyTables, readShape } from '../../io/kernel/rules/legacy.ts';
import { rulesRevision } from '../../io/kernel/rules/revision.ts';
import type { Family } from '../../lib/ip.ts';
import { countIpvsServers } from '../../io/kernel/ipvs-size.ts';
import type { KernelPaths } from '../../io/kernel/procfs.ts';
import type { ReadContext } from '../../model/collector.ts';
import type { Listing } from '../../model/frontend.ts';
import { hasNftables, probeSetting } from './own-rules.ts';
import { listIpvs } from './ipvs.ts';
import { buildListing } from './listing.ts';
import { listRules } from './rules.ts';

/** Reads one mode's rules. Throws as a `Reader` does. */
export interface ProgrammedReader {
  list(families: readonly Family[], context: ReadContext): Promise<Listing>;
  /** A count that moves with the rules and costs next to nothing. Undefined where they need not be read whole. */
  size(families: readonly Family[], context: ReadContext): Promise<number | undefined>;
  /** Changes with every nftables commit, and with all else that a listing depends on. Undefined without nf_tables. */
  revision?(families: readonly Family[], context: ReadContext): Promise<string | undefined>;
}

async function legacyEntries(paths: KernelPaths, families: readonly Family[]): Promise<number | undefined> {
  const onLegacy = families.filter((family) => legacyTables(paths, family).includes('nat'));
  const shapes = await Promise.all(onLegacy.map((family) => readShape(family, 'nat')));
  return shapes.length > 0 ? shapes.reduce((sum, { entries }) => sum + entries, 0) : undefined;
}

/** Undefined for a mode that has no reader. `nodeIps` gives the Node object's addresses, where they are known. */
export function programmedReader(
  mode: string,
  paths: KernelPaths,
  nodeIps: () => readonly string[] = () => [],
): ProgrammedReader | undefined {
  if (mode === 'ipvs') {
    return {
      list: (families, context) => buildListing(() => listIpvs(paths, families, context)),
      size: () => countIpvsServers(paths),
    };
  }
  if (mode !== 'iptables' && mode !== 'nftables') return undefined;
  return {
    list: (families, context) => buildListing(() => listRules(mode, paths, families, context, nodeIps())),
    size: async (families) => (mode === 'iptables' ? legacyEntries(paths, families) : undefined),
    async revision(families, context) {
      if (!(await hasNftables(paths, context))) return undefined;
      const [generation, ...shapes] = await rulesRevision(paths, true, context.signal);
      const settings = families.map((family) => probeSetting(family, context, nodeIps()));
      return generation === undefined ? undefined : JSON.stringify([generation, shapes, settings]);
    },
  };
}
