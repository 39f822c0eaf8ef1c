// The node's routes and routing rules, and how the kernel would route one packet, as `ip route get` asks. Nothing is sent.
import { errorCode } from '../../lib/text.ts';
import type { RouteEntry } from '../../model/network.ts';
import { be16, type ByteRange, type Bytes, le32, subnetOf, u8 } from '../../netfilter/bytes.ts';
import type { NoRoute, RouteQuery } from '../../netfilter/kernel.ts';
import type { Route } from '../../netfilter/packet.ts';
import { type Attribute, attribute } from '../../lib/netlink-attributes.ts';
import { FAMILY_NUMBER, familyFromNumber, routeDump } from './netlink/requests.ts';
import { collect, netlink } from './netlink/socket.ts';

// From linux/rtnetlink.h.
const [GET_ROUTE, GET_RULE, HEADER_BYTES] = [26, 34, 12];
const RULE_PORTS = 24;
const RTA = {
  dst: 1,
  src: 2,
  iif: 3,
  oif: 4,
  gateway: 5,
  prefsrc: 7,
  multipath: 9,
  table: 15,
  mark: 16,
  via: 18,
  proto: 27,
  sport: 28,
  dport: 29,
};
const FLAG = { lookupTable: 0x1000, fibMatch: 0x2000 };
const TYPES: Record<number, Route['type']> = { 1: 'unicast', 2: 'local', 3: 'broadcast', 4: 'local', 5: 'multicast' };
const REFUSALS = ['ENETUNREACH', 'EHOSTUNREACH', 'EACCES', 'EINVAL', 'EXDEV', 'EAGAIN', 'EADDRNOTAVAIL'];
const ENTRY_TYPES: Record<number, RouteEntry['type']> = {
  1: 'unicast',
  6: 'blackhole',
  7: 'unreachable',
  8: 'prohibit',
  9: 'throw',
};
/** A node may hold a whole BGP table, which says nothing of its pods. */
const MOST_GATEWAY_ROUTES = 20_000;
const MAIN_TABLE = 254;

export type KernelRoute = Omit<Route, 'link'> & {
  /** The interface of each next hop. */
  readonly links: readonly number[];
  /** 0 for a default route. It is the table's entry's only where `allNextHops` was asked for. */
  readonly prefixLength: number;
};

function decodeRoute(payload: Attribute): KernelRoute | NoRoute {
  const type = TYPES[payload.u8(7)];
  if (!type) return { type: 'none', error: 'ENETUNREACH' };
  const route = payload.after(HEADER_BYTES);
  const table = route.find(RTA.table)?.u32() ?? MAIN_TABLE;
  return {
    type,
    links: route
      .find(RTA.multipath)
      ?.children()
      .map((hop) => hop.u32()) ?? [route.find(RTA.oif)?.u32() ?? 0],
    prefixLength: payload.u8(1),
    gateway: route.find(RTA.gateway)?.bytes(),
    source: route.find(RTA.prefsrc)?.bytes(),
    table: table === MAIN_TABLE || table === MAIN_TABLE + 1 ? undefined : table,
  };
}

/** With `allNextHops`, the answer is the routing table's entry and not the choice that is made from it. */
export async function getRoute(
  query: RouteQuery,
  signal: AbortSignal,
  allNextHops = false,
): Promise<KernelRoute | NoRoute> {
  const { destination, source, input, mark, protocol, sourcePort, destinationPort } = query;
  const bits = destination.length * 8;
  const header = Buffer.alloc(HEADER_BYTES);
  header.set([FAMILY_NUMBER[bits === 32 ? 'IPv4' : 'IPv6'], bits, source ? bits : 0]);
  header.writeUInt32LE(FLAG.lookupTable | (allNextHops ? FLAG.fibMatch : 0), 8);
  // The kernel takes ports only for TCP and UDP.
  const hasPorts = protocol === 6 || protocol === 17;
  const parts: [number, Bytes | undefined | false | 0][] = [
    [RTA.dst, destination],
    [RTA.src, source],
    [RTA.iif, input && le32(input.index)],
    [RTA.mark, mark && le32(mark)],
    [RTA.proto, hasPorts && u8(protocol)],
    [RTA.sport, hasPorts && sourcePort],
    [RTA.dport, hasPorts && destinationPort],
  ];
  const attributes = parts.flatMap(([type, bytes]) => (bytes ? attribute(type, Buffer.from(bytes, 'latin1')) : []));
  const request = {
    ...routeDump(GET_ROUTE, 0, 'looking up a route'),
    dump: false,
    payload: Buffer.concat([header, ...attributes]),
  };
  let answer: KernelRoute | NoRoute = { type: 'none', error: 'ENETUNREACH' };
  try {
    await netlink(request, signal, (payload) => void (answer = decodeRoute(payload)));
  } catch (error) {
    const code = errorCode(error) ?? '';
    if (!REFUSALS.includes(code)) throw error;
    return { type: 'none', error: code };
  }
  return answer;
}

export function readRoutes(signal: AbortSignal): Promise<RouteEntry[]> {
  let byGateway = 0;
  return collect(routeDump(GET_ROUTE, HEADER_BYTES, 'listing routes'), signal, (payload) => {
    const [prefixLength, type] = [payload.u8(1), ENTRY_TYPES[payload.u8(7)]];
    if (!type || prefixLength === 0 || !familyFromNumber(payload.u8(0))) return undefined;
    const route = payload.after(HEADER_BYTES);
    const hasGateway = [RTA.gateway, RTA.via, RTA.multipath].some((each) => route.find(each));
    if (hasGateway && ++byGateway > MOST_GATEWAY_ROUTES) return undefined;
    const [table = MAIN_TABLE, index] = [RTA.table, RTA.oif].map((each) => route.find(each)?.u32());
    return { type, network: route.need(RTA.dst).ip(), prefixLength, table, index, hasGateway };
  });
}

/** The destination addresses and ports that the routing rules select. */
export async function readRuleDestinations(signal: AbortSignal): Promise<ByteRange[]> {
  const ranges = await collect(routeDump(GET_RULE, HEADER_BYTES, 'listing routing rules'), signal, (payload) => {
    const [to, ports] = [RTA.dst, RULE_PORTS].map((each) => payload.after(HEADER_BYTES).find(each));
    return [
      ...(to ? [subnetOf(to.bytes(), payload.u8(1))] : []),
      ...(ports ? [{ low: be16(ports.u16()), high: be16(ports.u16(2)) }] : []),
    ];
  });
  return ranges.flat();
}
