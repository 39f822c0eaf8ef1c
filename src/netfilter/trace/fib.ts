// The matches that ask the routing table: nftables' fib, and iptables' addrtype and rpfilter.
import { type Bytes, le32, u8 } from '../bytes.ts';
import type { NoRoute, RouteQuery } from '../kernel.ts';
import type { Link, Packet, Route } from '../packet.ts';
import type { FibLookup } from '../rule.ts';
import { linkName } from './fields.ts';
import type { Run } from './run.ts';

/** From linux/rtnetlink.h. */
const ADDRESS_TYPE = { unicast: 1, local: 2, broadcast: 3, multicast: 5, unreachable: 7 };

const keyOf = ({ destination, source, input, mark }: RouteQuery): string =>
  [destination, source, input?.index, mark].join();

function route(run: Run, query: RouteQuery): Route | NoRoute {
  return run.recall('route', keyOf(query), () => run.kernel.route(query));
}

function addressType(run: Run, address: Bytes, link: Link | undefined): number {
  const holders = run.kernel.linksHolding(address);
  if (holders.length > 0) {
    return !link || holders.some(({ index }) => index === link.index) ? ADDRESS_TYPE.local : ADDRESS_TYPE.unicast;
  }
  const { type } = route(run, { destination: address });
  if (type !== 'none') return ADDRESS_TYPE[type];
  // For IPv4 the kernel looks only at its local table.
  return address.length === 4 ? ADDRESS_TYPE.unicast : ADDRESS_TYPE.unreachable;
}

/** The link of the route, null if there is none, and undefined if the kernel cannot be asked in the same way. */
function routedLink(run: Run, lookup: FibLookup, packet: Packet, on: Link | undefined): Link | null | undefined {
  if (packet.input?.role === 'loopback') return packet.input;
  const [to, from] = lookup.of === 'saddr' ? [packet.source, packet.destination] : [packet.destination, packet.source];
  const [destination, source] = [run.concrete(to), run.concrete(from)];
  const mark = lookup.withMark ? packet.mark : 0;
  // A rule's IPv6 lookup may end at a `throw` route, where a packet's goes on to the next table.
  if (destination.length === 16 && run.kernel.mayThrow?.(destination)) return undefined;
  const linkOf = (query: RouteQuery): Link | null => {
    const found = route(run, query);
    if (found.type !== 'unicast') return null;
    if (!on || found.link.index === on.index) return found.link;
    return run.recall(on, keyOf(query), () => run.kernel.routesThrough(query, on)) ? on : null;
  };
  if (source.length === 16 || run.kernel.linksHolding(source).length > 0) return linkOf({ destination, source, mark });

  // The kernel routes from another host's IPv4 address only for a packet that arrives, where other policy rules apply.
  const withoutSource = linkOf({ destination, mark });
  const back = route(run, { destination: source });
  if (back.type !== 'unicast') return withoutSource;
  const arriving = { destination, source, mark, input: back.link };
  const differs = route(run, arriving).type !== 'none' && linkOf(arriving)?.index !== withoutSource?.index;
  return differs ? undefined : withoutSource;
}

export function lookUpFib(run: Run, lookup: FibLookup, packet: Packet): Bytes | undefined {
  const on = lookup.on === 'iif' ? packet.input : lookup.on === 'oif' ? packet.output : undefined;
  if (lookup.result === 'type') {
    return le32(addressType(run, run.concrete(lookup.of === 'saddr' ? packet.source : packet.destination), on));
  }
  const link = routedLink(run, lookup, packet, on);
  if (link === undefined) return undefined;
  if (lookup.result === 'exists') return u8(link ? 1 : 0);
  return lookup.result === 'oif' ? le32(link?.index ?? 0) : linkName(link ?? undefined);
}
