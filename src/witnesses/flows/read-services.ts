import type { ProgrammedService } from './faults.ts';
import type { KernelPaths } from '../../io/kernel/procfs.ts';
import type { ClusterCache } from '../../model/cluster-cache.ts';
import type { ReadContext } from '../../model/collector.ts';
import { type FrontendKey, parseFrontendKey, unpackBackends } from '../../model/frontend.ts';
import { programmedReader } from '../../sources/programmed/reader.ts';

/** Far more than it takes to call a path silent. */
const MOST_FRONTENDS_A_PATH = 25;
const MOST_FRONTENDS = 200;

/** What kube-proxy's rules say of the suspects' frontends. Another owner's DNAT, such as a hostPort, is left out. */
export async function programmedServices(
  paths: KernelPaths,
  byPath: readonly (readonly FrontendKey[])[],
  cache: ClusterCache | undefined,
  context: ReadContext,
): Promise<Map<FrontendKey, ProgrammedService>> {
  const services = new Map<FrontendKey, ProgrammedService>();
  const reader = programmedReader(context.history.lastKnown?.mode ?? '', paths);
  if (!reader || byPath.length === 0) return services;
  const families = new Set(byPath.flat().map((key) => parseFrontendKey(key).family));
  const listing = await reader.list([...families], context);
  const keys = byPath.flatMap((all) => all.filter((key) => listing.frontends.has(key)).slice(0, MOST_FRONTENDS_A_PATH));
  for (const key of [...new Set(keys)].slice(0, MOST_FRONTENDS)) {
    const { service, isClusterIp } = listing.describe(key);
    const { address = '' } = parseFrontendKey(key);
    // IPVS names no Service, and only ClusterIPs are sure to belong to different ones.
    const name = service ?? (isClusterIp ? (ownerOf(address, cache) ?? address) : undefined);
    if (!name) continue;
    const { internal } = await listing.resolve(key, context.signal);
    if (internal.kind === 'backends') services.set(key, { name, backends: unpackBackends(internal.backends) });
  }
  return services;
}

function ownerOf(clusterIp: string, cache: ClusterCache | undefined): string | undefined {
  for (const [name, { clusterIps }] of cache?.services ?? []) if (clusterIps.includes(clusterIp)) return name;
  return undefined;
}
