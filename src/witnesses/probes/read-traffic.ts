// Which peers and resolvers have answered new real connections.
import { FAMILIES } from '../../lib/ip.ts';
import type { ReadContext } from '../../model/collector.ts';
import { placedEndpoints } from '../../sources/pods.ts';
import type { Sources } from '../../sources/sources.ts';
import type { Peer, Peers } from '../../topology/peers.ts';
import type { NewAnswers } from '../flows/read-answers.ts';

const MOST_ADDRESSES = 5000;

/** When each was last answered. */
export interface AnsweredTraffic {
  readonly peers: ReadonlyMap<Peer, number>;
  readonly resolvers: ReadonlyMap<string, number>;
}

function keepLatest<Key>(times: Map<Key, number>, key: Key, at: number): void {
  if (times.size < MOST_ADDRESSES) times.set(key, Math.max(at, times.get(key) ?? at));
}

export async function readTraffic(
  answers: NewAnswers,
  peers: Peers,
  { cluster, prober }: Sources,
  context: ReadContext,
): Promise<AnsweredTraffic> {
  const [addresses, resolvers] = [new Map<string, number>(), new Map<string, number>()];
  const onUplinks = new Set(peers.topology.uplinks.flatMap((link) => link.addresses.map(({ address }) => address)));
  await answers
    .read({ families: FAMILIES }, context.signal, (flow, at) => {
      if (flow.destinationPort === 53) keepLatest(resolvers, flow.destination, at);
      // What uses the node's own address says nothing of a network that drops the pods'.
      const isLikeAProbe = (near: string): boolean => !(peers.sourceIn(flow.family) && onUplinks.has(near));
      if (isLikeAProbe(flow.replyDestination)) keepLatest(addresses, flow.replySource, at);
      // This node's answer to a peer's pod shows only the way in, until the handshake has ended.
      const isWhole = flow.tcpState === 'ESTABLISHED' || flow.tcpState === 'TIME_WAIT';
      if (isWhole && isLikeAProbe(flow.destination)) keepLatest(addresses, flow.source, at);
    })
    // Without conntrack's word, the probes stand.
    .catch(() => undefined);
  const cache = await cluster?.cacheIfCurrent(context);
  const placed = await placedEndpoints(cache, (address, local) => !local && addresses.has(address), context.signal);
  const answered = new Map<Peer, number>();
  for (const [address, at] of addresses) {
    const peer = peers.at(address, placed.get(address)?.node);
    if (peer && !prober?.isHostOf(peer, address)) keepLatest(answered, peer, at);
  }
  return { peers: answered, resolvers };
}
