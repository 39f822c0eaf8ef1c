// Probes the nodes of silent backends, to tell the network from the pod.
import { hostOf } from '../lib/ip.ts';
import { placedEndpoints } from '../sources/pods.ts';
import type { Prober } from '../sources/probes/prober.ts';
import { surveyPeers } from '../sources/probes/survey.ts';
import { factsOf } from '../model/reading.ts';
import type { ExplainedEndpoint } from '../model/explanation.ts';
import type { Peer } from '../topology/peers.ts';
import type { NodeTracer } from './node-tracer.ts';
import type { NodeFinding } from './seen.ts';

const MOST_PROBED = 5;
const TRIES = 2;

export async function probeNodes(
  silent: readonly ExplainedEndpoint[],
  { cluster, context }: NodeTracer,
  prober: Prober | undefined,
): Promise<Map<string, NodeFinding>> {
  const { signal, snapshot } = context;
  const hosts = new Set(silent.filter(({ local }) => !local).map(({ address }) => hostOf(address)));
  const peers = prober && hosts.size > 0 ? await surveyPeers(cluster, context) : undefined;
  const placed = await placedEndpoints(peers && cluster, (address) => hosts.has(address), signal);

  async function probe(peer: Peer): Promise<NodeFinding> {
    const node = peer.name ? `node ${peer.name}` : peer.route ? `the node at ${peer.id}` : 'its node';
    for (let tries = 0; prober && peers && tries < TRIES; tries++) {
      const { result } = await prober.ask(peers, peer, signal);
      if (result !== 'lost') return { result: result === 'answered' ? 'reached' : 'unknown', node };
    }
    // Where no probe has ever been answered and connections to other nodes are, the network only drops probes.
    const [probes, flows] = [factsOf(snapshot.probes), factsOf(snapshot.service_flows)];
    if (!prober || !peers || (probes?.everAnswered === false && flows?.nothingAnswers === false))
      return { result: 'unknown', node };
    return { result: 'unreached', node, hostAnswers: (await prober.lookForLife(peers, peer, signal)).hostAnswers };
  }

  const probing = new Map<Peer, Promise<NodeFinding>>();
  const findingOf = async (endpoint: ExplainedEndpoint): Promise<NodeFinding> => {
    if (endpoint.local) return { result: 'reached', node: 'this node' };
    const address = hostOf(endpoint.address);
    const name = placed.get(address)?.node;
    // Any other backend may be an outside host.
    const peer = name !== undefined || peers?.at(address) ? peers?.add(address, name) : undefined;
    if (peer && !probing.has(peer) && probing.size < MOST_PROBED) probing.set(peer, probe(peer));
    return (peer && probing.get(peer)) ?? { result: 'unknown', node: 'its node' };
  };
  return new Map(await Promise.all(silent.map(async (each) => [each.address, await findingOf(each)] as const)));
}
