// The node's routes and routing rules, and how the kernel would route one packet, as `ip route get` asks. Nothing is sent.
import { familyIn, familyOf } from '../../lib/ip.ts';
import { errorCode } from '../../lib/text.ts';
import {
  type DefaultRoute,
  MAIN_TABLE,
  type Network,
  type NextHop,
  ROUTE_TYPES,
  type RouteEntry,
  type RoutingRule,
} from '../../model/network.ts';
import { addressBytes, be16, type ByteRange, type Bytes, le32, subnetOf, u8 } from '../../netfilter/bytes.ts';
import type { NoRoute, RouteQuery } from '../../netfilter/kernel.ts';
import type { Route } from '../../netfilter/packet.ts';
import { type Attribute, attribute } from '../../lib/netlink-attributes.ts';
import { FAMILY_NUMBER, familyFromNumber, routeDump } from './netlink/requests.ts';
import { collect } from './netlink/socket.ts';
import { HEADER_BYTES, RouteDump, RTA } from './route-dump.ts';

// From linux/rtnetlink.h.
const METRIC_MTU = 2;
// From linux/fib_rules.h.
export const RULE = {
  to: 1,
  from: 2,
  iif: 3,
  goto: 4,
  priority: 6,
  mark: 10,
  suppress: 14,
  table: 15,
  mask: 16,
  oif: 17,
  vrf: 19,
  uids: 20,
  protocol: 22,
  sport: 23,
  dport: 24,
};
export const RULE_INVERTED = 2;
const FLAG = { lookupTable: 0x1000, fibMatch: 0x2000 };
const REFUSALS = ['ENETUNREACH', 'EHOSTUNREACH', 'EACCES', 'EINVAL', 'EXDEV', 'EAGAIN', 'EADDRNOTAVAIL'];
/** No router announces these, so only a default route leads to them. */
const UNANNOUNCED = { IPv4: '240.0.0.1', IPv6: '100::1' };
const NOT_FORWARDED: RouteEntry['type'][] = ['none', 'local', 'broadcast', 'anycast', 'multicast'];

export type KernelRoute = Omit<Route, 'link'> & {
  /** The interface of each next hop. */
  readonly links: readonly number[];
  /** 0 for a default route. It is the table's entry's only where `allNextHops` was asked for. */
  readonly prefixLength: number;
};

const gatewayOf = (hop: Attribute): string | undefined => hop.find(RTA.gateway)?.ip() ?? hop.find(RTA.via)?.ip(2);

/** A next hop starts with its length, as an attribute does, so its interface index is the start of the value. */
export const decodeNextHop = (hop: Attribute): NextHop => ({ index: hop.u32(), gateway: gatewayOf(hop.after(4)) });

export function decodeRoute(payload: Attribute): RouteEntry | undefined {
  const family = familyFromNumber(payload.u8(0));
  if (!family) return undefined;
  const route = payload.after(HEADER_BYTES);
  const [gateway, nextHops] = [gatewayOf(route), route.find(RTA.multipath)?.children().map(decodeNextHop)];
  return {
    type: ROUTE_TYPES[payload.u8(7)] ?? 'none',
    network: route.find(RTA.dst)?.ip() ?? (family === 'IPv4' ? '0.0.0.0' : '::'),
    prefixLength: payload.u8(1),
    table: route.find(RTA.table)?.u32() ?? payload.u8(4),
    index: route.find(RTA.oif)?.u32(),
    gateway,
    source: route.find(RTA.prefsrc)?.ip(),
    mtu: route.find(RTA.metrics)?.find(METRIC_MTU)?.u32(),
    nextHops,
    hasGateway: gateway !== undefined || nextHops !== undefined,
  };
}

function answerOf(route: RouteEntry | undefined): KernelRoute | NoRoute {
  const type = route?.type === 'anycast' ? 'local' : route?.type;
  if (!route || (type !== 'unicast' && type !== 'local' && type !== 'broadcast' && type !== 'multicast'))
    return { type: 'none', error: 'ENETUNREACH' };
  const { network, prefixLength, gateway, source, table, nextHops = [route] } = route;
  return {
    type,
    links: nextHops.map(({ index = 0 }) => index),
    prefixLength,
    gateway: gateway && familyOf(gateway) === familyOf(network) ? addressBytes(gateway) : undefined,
    source: source && addressBytes(source),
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
  const payload = Buffer.concat([header, ...attributes]);
  const request = { ...routeDump('routes'), what: 'looking up a route', dump: false, payload };
  try {
    return answerOf((await collect(request, signal, decodeRoute))[0]);
  } catch (error) {
    const code = errorCode(error) ?? '';
    if (!REFUSALS.includes(code)) throw error;
    return { type: 'none', error: code };
  }
}

function defaultsAmong(routes: readonly RouteEntry[]): DefaultRoute[] {
  return routes
    .filter(({ type, prefixLength }) => type === 'unicast' && prefixLength === 0)
    .flatMap((route) =>
      (route.nextHops ?? [route]).map(({ index, gateway }) => ({
        family: route.network === '::' ? 'IPv6' : 'IPv4',
        table: route.table,
        index,
        gateway,
      })),
    );
}

/** A more specific route may hide it from a lookup, and then it is taken to stand. */
async function stands(payload: Attribute, signal: AbortSignal): Promise<boolean> {
  const route = decodeRoute(payload);
  if (route?.table !== MAIN_TABLE || route.type === 'throw') return true;
  const address = route.prefixLength === 0 ? UNANNOUNCED[familyIn(route.network)] : route.network;
  const found = await getRoute({ destination: addressBytes(address) }, signal, true);
  if (found.type === 'none') return found.error !== 'ENETUNREACH';
  return found.table !== undefined || found.prefixLength >= route.prefixLength;
}

/** There is one for the process, so that all readers share what a large table costs. */
export const ROUTES = new RouteDump(stands);

export async function readDefaultRoutes(signal: AbortSignal): Promise<DefaultRoute[]> {
  return defaultsAmong(await ROUTES.collect(signal, (each) => (each.u8(1) ? undefined : decodeRoute(each))));
}

export async function readRoutes(signal: AbortSignal): Promise<Pick<Network, 'routes' | 'defaultRoutes'>> {
  const all = await ROUTES.collect(signal, (payload) => {
    const route = decodeRoute(payload);
    return route && NOT_FORWARDED.includes(route.type) ? undefined : route;
  });
  return { routes: all.filter(({ prefixLength }) => prefixLength > 0), defaultRoutes: defaultsAmong(all) };
}

/** The destination addresses and ports that the routing rules select. */
export async function readRuleDestinations(signal: AbortSignal): Promise<ByteRange[]> {
  const ranges = await collect(routeDump('routing rules'), signal, (payload) => {
    const [to, ports] = [RULE.to, RULE.dport].map((each) => payload.after(HEADER_BYTES).find(each));
    return [
      ...(to ? [subnetOf(to.bytes(), payload.u8(1))] : []),
      ...(ports ? [{ low: be16(ports.u16()), high: be16(ports.u16(2)) }] : []),
    ];
  });
  return ranges.flat();
}

export function readRoutingRules(signal: AbortSignal): Promise<RoutingRule[]> {
  const conditions = [RULE.to, RULE.iif, RULE.oif, RULE.mark, RULE.uids, RULE.protocol, RULE.sport, RULE.dport];
  return collect(routeDump('routing rules'), signal, (payload) => {
    const [family, rule] = [familyFromNumber(payload.u8(0)), payload.after(HEADER_BYTES)];
    const [table, from] = [rule.find(RULE.table)?.u32() ?? payload.u8(4), rule.find(RULE.from)?.ip()];
    if (!family || !table) return undefined;
    return {
      family,
      priority: rule.find(RULE.priority)?.u32() ?? 0,
      table,
      from: from && `${from}/${payload.u8(2)}`,
      isConditional: (payload.u32(8) & RULE_INVERTED) !== 0 || conditions.some((each) => rule.find(each)),
    };
  });
}
