// Asks the kernel how it would route one packet, as `ip route get` does. Nothing is sent.
import { errorCode } from '../../../lib/text.ts';
import { type ByteRange, type Bytes, le32, subnetOf, u8 } from '../../../netfilter/bytes.ts';
import type { NoRoute, RouteQuery } from '../../../netfilter/kernel.ts';
import type { Route } from '../../../netfilter/packet.ts';
import { type Attribute, attribute } from '../../../lib/netlink-attributes.ts';
import { FAMILY_NUMBER, routeDump } from '../netlink/requests.ts';
import { collect, netlink } from '../netlink/socket.ts';

// From linux/rtnetlink.h.
const [GET_ROUTE, HEADER_BYTES] = [26, 12];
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
  proto: 27,
  sport: 28,
  dport: 29,
};
const FLAG = { lookupTable: 0x1000, fibMatch: 0x2000 };
const TYPES: Record<number, Route['type']> = { 1: 'unicast', 2: 'local', 3: 'broadcast', 4: 'local', 5: 'multicast' };
const REFUSALS = ['ENETUNREACH', 'EHOSTUNREACH', 'EACCES', 'EINVAL', 'EXDEV', 'EAGAIN', 'EADDRNOTAVAIL'];
const THROW = 9;
const MAIN_TABLE = 254;

export type KernelRoute = Omit<Route, 'link'> & {
  /** The interface of each next hop. */
  readonly links: readonly number[];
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

/** The routes to single addresses that need no gateway, which is how most CNIs reach their pods. */
export function readHostRoutes(signal: AbortSignal): Promise<{ address: Bytes; index: number }[]> {
  return collect(routeDump(GET_ROUTE, HEADER_BYTES, 'listing routes'), signal, (payload) => {
    const route = payload.after(HEADER_BYTES);
    const [address, index] = [route.find(RTA.dst)?.bytes(), route.find(RTA.oif)?.u32()];
    const single = address !== undefined && payload.u8(1) === address.length * 8 && TYPES[payload.u8(7)] === 'unicast';
    return single && index !== undefined && !route.find(RTA.gateway) ? { address, index } : undefined;
  });
}

/** What the `throw` routes of every table cover, leaving out default ones. */
export function readThrowRoutes(signal: AbortSignal): Promise<ByteRange[]> {
  return collect(routeDump(GET_ROUTE, HEADER_BYTES, 'listing routes'), signal, (payload) => {
    const network = payload.u8(7) === THROW ? payload.after(HEADER_BYTES).find(RTA.dst)?.bytes() : undefined;
    return network === undefined ? undefined : subnetOf(network, payload.u8(1));
  });
}
