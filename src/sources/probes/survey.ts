// Gathers what topology/ needs to find the other nodes.
import { readNetwork } from '../../io/kernel/network.ts';
import { yieldIfBusy } from '../../lib/yield.ts';
import type { ClusterCache } from '../../model/cluster-cache.ts';
import type { ReadContext } from '../../model/collector.ts';
import { LOCAL, READY, unpackEndpoints } from '../../model/kubernetes-records.ts';
import { factsOf } from '../../model/reading.ts';
import { describeTopology } from '../../topology/links.ts';
import { MOST_BACKENDS, Peers } from '../../topology/peers.ts';

/** One more than a peer keeps, since pods on the host's network share one address that is of no use. */
const MOST_A_NODE = MOST_BACKENDS + 1;

async function backendsByNode(cache: ClusterCache | undefined, signal: AbortSignal): Promise<Map<string, string[]>> {
  const found = { IPv4: new Map<string, Set<string>>(), IPv6: new Map<string, Set<string>>() };
  for (const slice of cache?.slices.values() ?? []) {
    const byNode = found[slice.family];
    const wants = (node: string | undefined): node is string => !!node && (byNode.get(node)?.size ?? 0) < MOST_A_NODE;
    if (!slice.nodes?.some(wants)) continue;
    await yieldIfBusy(signal);
    for (const [index, { address, flags }] of unpackEndpoints(slice).entries()) {
      const node = slice.nodes[index];
      if (wants(node) && flags & READY && !(flags & LOCAL))
        byNode.set(node, (byNode.get(node) ?? new Set<string>()).add(address));
    }
  }
  const placed = new Map<string, string[]>();
  for (const [node, addresses] of [...found.IPv4, ...found.IPv6])
    placed.set(node, [...(placed.get(node) ?? []), ...addresses]);
  return placed;
}

export async function surveyPeers(cache: ClusterCache | undefined, context: ReadContext): Promise<Peers> {
  const { history, snapshot, signal } = context;
  const podRanges = history.lastKnown?.config?.clusterCidrs ?? [];
  const network = await readNetwork(signal);
  const peers = new Peers(
    network,
    describeTopology(network, podRanges),
    podRanges,
    await backendsByNode(cache, signal),
  );
  if (!cache) for (const address of factsOf(snapshot.service_paths)?.backends ?? []) peers.suggest(address);
  return peers;
}
