// Gathers what the walk's steps compare.
import { readLinks } from '../../io/kernel/interfaces.ts';
import { readNeighbours } from '../../io/kernel/neighbours.ts';
import { type KernelPaths, readUdpChecksumErrors } from '../../io/kernel/procfs.ts';
import { getRoute, readRoutingRules } from '../../io/kernel/routes.ts';
import { addressBytes, addressText } from '../../lib/cidrs.ts';
import { familyIn } from '../../lib/ip.ts';
import type { OtherNode } from '../../model/kubernetes-records.ts';
import type { NetworkInterface } from '../../model/network.ts';
import { factsOf } from '../../model/reading.ts';
import type { RouteQuery } from '../../netfilter/kernel.ts';
import { stepsOf } from '../../netfilter/trace/branch.ts';
import type { Trace } from '../../netfilter/trace/trace.ts';
import { placedEndpoints } from '../../sources/pods.ts';
import type { Prober } from '../../sources/probes/prober.ts';
import { surveyPeers } from '../../sources/probes/survey.ts';
import type { NodeOptions, Sources } from '../../sources/sources.ts';
import { ownerOfLink } from '../../topology/owners.ts';
import { labelOf, type Peers } from '../../topology/peers.ts';
import type { NodeTracer } from '../node-tracer.ts';
import type { Probed } from './beyond.ts';
import type { Hop, Scene, Way } from './scene.ts';

const TUNNEL_KINDS = ['vxlan', 'geneve', 'ipip', 'wireguard'];
const isTunnel = ({ kind = '' }: NetworkInterface): boolean => TUNNEL_KINDS.includes(kind);

export async function readHop(
  links: readonly NetworkInterface[],
  to: string,
  signal: AbortSignal,
  more: Omit<RouteQuery, 'destination'> = {},
): Promise<Hop | undefined> {
  const query = { ...more, destination: addressBytes(to) };
  const [route, entry] = [await getRoute(query, signal), await getRoute(query, signal, true)];
  const link = route.type === 'unicast' ? links.find(({ index }) => index === route.links[0]) : undefined;
  if (route.type === 'none' || entry.type === 'none' || !link) return undefined;
  const [gateway, source] = [route.gateway, route.source].map((each) => each && addressText(each));
  return { to, link, gateway, source, table: route.table, prefixLength: entry.prefixLength };
}

/** Cilium and Open vSwitch hand packets to a tunnel that no route names. */
function tunnelOf({ network }: Peers, { link }: Hop): NetworkInterface | undefined {
  if (isTunnel(link)) return link;
  return ownerOfLink(link.name, 'overlay', 'gatewayPort') && network.links.find((each) => each.up && isTunnel(each));
}

/** Reads the node once, and gives the scene of any number of ways. */
export async function openScenes(
  ways: readonly Way[],
  tracer: NodeTracer,
  { nodeName, nodeIp }: NodeOptions,
  { cluster, prober }: Sources,
): Promise<(way: Way, trace?: Trace) => Promise<Scene>> {
  const { context, signal } = tracer;
  const podRanges = context.history.lastKnown?.config?.clusterCidrs ?? [];
  const peers = await surveyPeers(tracer.cluster, context);
  const destinations = new Set(ways.map(({ destination }) => destination));
  const placed = await placedEndpoints(tracer.cluster, (each, local) => !local && destinations.has(each), signal);
  const nameOf = ({ node, destination }: Way): string | undefined =>
    node ?? placed.get(destination)?.node ?? peers.at(destination)?.name;
  // At once, since each may wait for an API server that is cut off too.
  const nodes = new Map<string | undefined, OtherNode | undefined>(
    await Promise.all(
      [...new Set([nodeName(), ...ways.flatMap((way) => nameOf(way) ?? [])])].map(
        async (name) => [name, await cluster?.nodeNamed(name, signal)] as const,
      ),
    ),
  );
  const here = nodes.get(nodeName()) ?? tracer.cluster?.node;
  const [rules, neighbours] = [await readRoutingRules(signal), await readNeighbours(signal)];
  const { links } = peers.network;
  const silent = factsOf(context.snapshot.probes)?.silent ?? [];

  return async (given, trace) => {
    const way = { ...given, node: nameOf(given) };
    const [{ destination, client, node }, family, there] = [way, familyIn(way.destination), nodes.get(way.node)];
    const isPod =
      !there?.nodeIps.includes(destination) && (node !== undefined || peers.at(destination) || !way.frontend);
    const peer = isPod ? peers.add(destination, node) : undefined;
    const source = client ?? peers.sourceIn(family);
    // The packet as the rules left it, with its mark.
    const { mark, input } =
      trace?.branches.flatMap(stepsOf).findLast(({ packet }) => packet.turn === 'first' && packet.input)?.packet ?? {};
    const asClient = source && (input || peers.isOwn(source)) ? { source: addressBytes(source), input, mark } : {};
    const plain = await readHop(links, destination, signal);
    const found = (await readHop(links, destination, signal, asClient)) ?? plain;
    const hop = found && { ...found, source: plain?.source };
    const tunnel = hop && peer && tunnelOf(peers, hop);
    const listed = there?.nodeIps.find((each) => familyIn(each) === family) ?? there?.nodeIps[0];
    const farEnd = peer && (peers.hostAddressOf(peer) ?? (tunnel && !hop?.link.tunnel ? listed : undefined));
    // The probes have already shown that it lives and is silent, so a new one need not be repeated.
    const isKnown = peer && silent.some((each) => each.peer === labelOf(peer));
    return {
      way: isKnown ? { ...way, isAlive: true } : way,
      peers,
      podRanges,
      peer,
      here,
      there,
      nodeIps: here?.nodeIps ?? (nodeIp ? [nodeIp] : []),
      source,
      lastRoutedBy: prober?.lastRoutedBy[family],
      rules: rules.filter((rule) => rule.family === family),
      neighbours,
      hop,
      tunnel,
      farEnd,
      outer: tunnel && farEnd ? await readHop(links, farEnd, signal) : undefined,
    };
  };
}

/** Undefined where the destination is in no peer's pod network. */
export async function probeAgain(
  { peers, peer, way, hop, tunnel }: Scene,
  prober: Prober,
  paths: KernelPaths,
  signal: AbortSignal,
): Promise<Probed | undefined> {
  if (!peer) return undefined;
  const count = async (): Promise<[number, number]> => {
    const links = tunnel ? await readLinks(signal, { counters: true }) : [];
    const { counters } = links.find(({ index }) => index === tunnel?.index) ?? {};
    return [readUdpChecksumErrors(paths), counters?.rxOtherHostDropped ?? 0];
  };
  const usualSource = peers.sourceIn(peer.family) ?? hop?.source;
  const source = [way.leavesAs, hop?.source].find((each) => each && each !== usualSource && peers.isOwn(each));
  const before = await count();
  const [usual, other, { hostAddress, hostAnswers }] = await Promise.all([
    prober.ask(peers, peer, signal),
    source ? prober.ask(peers, peer, signal, source) : undefined,
    prober.lookForLife(peers, peer, signal),
  ]);
  const after = await count();
  // One lost probe is chance, and would blame a source address.
  const again = async (first: Probed['usual'], from?: string): Promise<Probed['usual']> =>
    first === 'lost' && (usual.result === 'answered' || other?.result === 'answered' || !way.isAlive)
      ? (await prober.ask(peers, peer, signal, from)).result
      : first;
  return {
    usual: await again(usual.result),
    other:
      source && other
        ? { source, result: usual.result === 'answered' ? await again(other.result, source) : other.result }
        : undefined,
    hostAddress,
    hostAnswers,
    checksumErrors: after[0] - before[0],
    forOtherHosts: after[1] - before[1],
  };
}
