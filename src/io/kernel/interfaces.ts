import type { DefaultRoute, LinkAddress, NetworkInterface, OtherEnd } from '../../model/network.ts';
import { attribute, type Attribute } from '../../lib/netlink-attributes.ts';
import { familyFromNumber, routeDump } from './netlink/requests.ts';
import { collect } from './netlink/socket.ts';

// From linux/rtnetlink.h, if_link.h and if_addr.h.
const LINK = {
  get: 18,
  headerBytes: 16,
  name: 3,
  peer: 5,
  master: 10,
  info: 18,
  extMask: 29,
  promiscuity: 30,
  peerNamespace: 37,
};
const LINK_INFO = {
  kind: 1,
  data: 2,
  masterKind: 4,
  portData: 5,
  portHairpin: 4,
  bridgeCallsIptables: 36,
  bridgeCallsIp6tables: 37,
};
const ADDRESS = { get: 22, headerBytes: 8, peer: 1, local: 2, namespace: 10 };
const ROUTE = { get: 26, headerBytes: 12, oif: 4, gateway: 5, multipath: 9, via: 18 };
const NEXT_HOP_BYTES = 8;
const IFF = { up: 0x1, loopback: 0x8, running: 0x40, noArp: 0x80 };
const SKIP_STATS = Buffer.from([8, 0, 0, 0]);
const SCOPE_LINK = 253;
const RTN_UNICAST = 1;

export function decodeLink(payload: Attribute): NetworkInterface {
  const flags = payload.u32(8);
  const link = payload.after(LINK.headerBytes);
  const info = link.find(LINK.info);
  const kind = info?.find(LINK_INFO.kind)?.text();
  const bridge = kind === 'bridge' ? info?.find(LINK_INFO.data) : undefined;
  const port = info?.find(LINK_INFO.masterKind)?.text() === 'bridge' ? info.find(LINK_INFO.portData) : undefined;
  const namespace = link.find(LINK.peerNamespace)?.u32();
  return {
    index: payload.u32(4),
    name: link.need(LINK.name).text(),
    kind,
    master: link.find(LINK.master)?.u32(),
    otherEnd: namespace === undefined ? undefined : { namespace, index: link.find(LINK.peer)?.u32() ?? 0 },
    hardwareType: payload.u16(2),
    promiscuous: (link.find(LINK.promiscuity)?.u32() ?? 0) > 0,
    hairpin: port?.find(LINK_INFO.portHairpin)?.u8() === 1,
    up: (flags & IFF.up) !== 0,
    running: (flags & IFF.running) !== 0,
    arp: (flags & (IFF.noArp | IFF.loopback)) === 0,
    bridgeFilters: {
      IPv4: bridge?.find(LINK_INFO.bridgeCallsIptables)?.u8() === 1,
      IPv6: bridge?.find(LINK_INFO.bridgeCallsIp6tables)?.u8() === 1,
    },
  };
}

export function decodeAddress(payload: Attribute): LinkAddress | undefined {
  if (!familyFromNumber(payload.u8(0))) return undefined;
  const attributes = payload.after(ADDRESS.headerBytes);
  const address = (attributes.find(ADDRESS.local) ?? attributes.need(ADDRESS.peer)).ip();
  return { address, prefixLength: payload.u8(1), global: payload.u8(3) < SCOPE_LINK, index: payload.u32(4) };
}

export function decodeDefaultRoute(payload: Attribute): DefaultRoute[] | undefined {
  const family = familyFromNumber(payload.u8(0));
  if (!family || payload.u8(1) !== 0 || payload.u8(7) !== RTN_UNICAST) return undefined;
  const route = payload.after(ROUTE.headerBytes);
  const gatewayOf = (hop: Attribute): string | undefined => hop.find(ROUTE.gateway)?.ip() ?? hop.find(ROUTE.via)?.ip(2);
  // A next hop starts with its length, as an attribute does, so its interface index is the start of the value.
  const hops = route.find(ROUTE.multipath)?.children();
  return (
    hops?.map((hop) => ({ family, index: hop.u32(), gateway: gatewayOf(hop.after(NEXT_HOP_BYTES - 4)) })) ?? [
      { family, index: route.find(ROUTE.oif)?.u32(), gateway: gatewayOf(route) },
    ]
  );
}

export function readLinks(signal: AbortSignal): Promise<NetworkInterface[]> {
  const request = routeDump(LINK.get, LINK.headerBytes, 'listing interfaces', [attribute(LINK.extMask, SKIP_STATS)]);
  return collect(request, signal, decodeLink);
}

/** Unlike os.networkInterfaces(), this includes kube-ipvs0, which is down. */
export function readAddresses(signal: AbortSignal): Promise<LinkAddress[]> {
  return collect(routeDump(ADDRESS.get, ADDRESS.headerBytes, 'listing addresses'), signal, decodeAddress);
}

/** The addresses on a link's other end, such as a pod's eth0. */
export async function readAddressesAt({ namespace, index }: OtherEnd, signal: AbortSignal): Promise<LinkAddress[]> {
  const id = Buffer.alloc(4);
  id.writeUInt32LE(namespace);
  const what = "listing a pod's addresses";
  const request = routeDump(ADDRESS.get, ADDRESS.headerBytes, what, [attribute(ADDRESS.namespace, id)]);
  return (await collect({ ...request, strict: true }, signal, decodeAddress)).filter((each) => each.index === index);
}

export async function readDefaultRoutes(signal: AbortSignal): Promise<DefaultRoute[]> {
  return (await collect(routeDump(ROUTE.get, ROUTE.headerBytes, 'listing routes'), signal, decodeDefaultRoute)).flat();
}
