import type { Family } from '../../lib/ip.ts';
import { errorCode } from '../../lib/text.ts';
import { factsOf, Unavailable } from '../../model/reading.ts';
import type { ReadContext, Source } from '../../model/collector.ts';
import type { IpsetFacts, IpsetHeader } from '../../model/kernel-facts.ts';
import { ipsetName, OWN_IPSETS } from '../../proxy/ipset-names.ts';
import { attribute, type Attribute, be32 } from '../../lib/netlink-attributes.ts';
import type { NetlinkRequest } from './netlink/messages.ts';
import { familyFromNumber, NETFILTER_HEADER_BYTES, netfilterRequest } from './netlink/requests.ts';
import { collect } from './netlink/socket.ts';
import { pacedSource } from '../../lib/adaptive-period.ts';
import type { KernelPaths } from './procfs.ts';
import { hasSubsystem } from './subsystems.ts';

// From linux/netfilter/ipset/ip_set.h. Every kernel speaks protocol 6.
const PROTOCOL = 6;
const CMD_LIST = 7;
const FLAG_LIST_HEADER = 1 << 2;
const SET = { protocol: 1, name: 2, type: 3, family: 5, flags: 6, data: 7, members: 8 };
const DATA = { ip: 1, port: 4, portTo: 5, protocol: 7, maxelem: 19, elements: 24, memsize: 26 };

export interface IpsetMember {
  address?: string;
  /** The IP protocol number. */
  protocol?: number;
  port?: number;
}

function listRequest(what: string, selector: Buffer): NetlinkRequest {
  const attributes = [attribute(SET.protocol, Buffer.from([PROTOCOL])), selector];
  return netfilterRequest({ subsystem: 'ipset', command: CMD_LIST, dump: true, what, attributes });
}

export function decodeHeader(payload: Attribute): IpsetHeader | undefined {
  const set = payload.after(NETFILTER_HEADER_BYTES);
  const data = set.find(SET.data);
  if (!data) return undefined;
  const lastPort = data.find(DATA.portTo)?.be16();
  return {
    name: set.need(SET.name).text(),
    type: set.need(SET.type).text(),
    family: familyFromNumber(set.find(SET.family)?.u8()),
    entries: data.find(DATA.elements)?.be32(),
    limit: lastPort === undefined ? data.find(DATA.maxelem)?.be32() : lastPort - data.need(DATA.port).be16() + 1,
    memoryBytes: data.find(DATA.memsize)?.be32(),
  };
}

function decodeMembers(payload: Attribute): IpsetMember[] {
  const members = payload.after(NETFILTER_HEADER_BYTES).find(SET.members)?.children() ?? [];
  return members.map((member) => ({
    address: member.find(DATA.ip)?.children()[0]?.ip(),
    protocol: member.find(DATA.protocol)?.u8(),
    port: member.find(DATA.port)?.be16(),
  }));
}

/** The first address, protocol and port of each member; undefined if there is no such set. Ask `hasSubsystem` first. */
export async function ipsetMembers(name: string, signal: AbortSignal): Promise<IpsetMember[] | undefined> {
  try {
    return (
      await collect(listRequest(`listing ipset ${name}`, attribute(SET.name, name)), signal, decodeMembers)
    ).flat();
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

async function readIpsets(paths: KernelPaths, { signal, snapshot }: ReadContext): Promise<IpsetFacts> {
  if (!(await hasSubsystem(paths, 'ipset'))) throw new Unavailable('absent', 'the ip_set module is not loaded');
  const headers = await collect(
    listRequest('listing ipsets', attribute(SET.flags, be32(FLAG_LIST_HEADER))),
    signal,
    decodeHeader,
  );
  const own = headers.filter(({ name }) => OWN_IPSETS.has(name));
  const others = headers.filter(({ name }) => !OWN_IPSETS.has(name));
  const total = (field: 'entries' | 'memoryBytes'): number => others.reduce((sum, set) => sum + (set[field] ?? 0), 0);

  const addressesIn = async (role: string, family: Family): Promise<string[]> => {
    const name = ipsetName(role, family);
    if (!own.some((set) => set.name === name && set.entries !== 0)) return [];
    return [...new Set((await ipsetMembers(name, signal))?.flatMap(({ address }) => address ?? []))];
  };
  const network = factsOf(snapshot.network);
  const bound = network?.apiAddresses.filter((address) => network.serviceAddresses.has(address)) ?? [];
  const clusterIps =
    bound.length > 0
      ? [...(await addressesIn('CLUSTER-IP', 'IPv4')), ...(await addressesIn('CLUSTER-IP', 'IPv6'))]
      : [];
  return {
    own,
    others: { sets: others.length, entries: total('entries'), memoryBytes: total('memoryBytes') },
    loadBalancerAddresses: await addressesIn('LOAD-BALANCER', 'IPv4'),
    apiClusterIps: bound.filter((address) => clusterIps.includes(address)),
  };
}

export function ipsetSource(paths: KernelPaths): Source<IpsetFacts> {
  return pacedSource((context) => readIpsets(paths, context));
}
