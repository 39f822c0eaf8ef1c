import type { Family } from '../../lib/ip.ts';
import type { NeighbourFacts, NeighbourTable } from '../../model/kernel-facts.ts';
import type { Attribute } from '../../lib/netlink-attributes.ts';
import { familyFromNumber, routeDump } from './netlink/requests.ts';
import { collect } from './netlink/socket.ts';

// From linux/neighbour.h.
const TABLE = { get: 66, headerBytes: 4, thresh2: 3, thresh3: 4, config: 5, stats: 7 };
const ENTRIES_OFFSET = 4;
const TABLE_FULLS_OFFSET = 80;

export function decodeNeighbourTable(payload: Attribute): [Family, NeighbourTable] | undefined {
  const family = familyFromNumber(payload.u8(0));
  const table = payload.after(TABLE.headerBytes);
  // The other messages hold one interface's parameters.
  const config = table.find(TABLE.config);
  if (!family || !config) return undefined;
  const stats = table.find(TABLE.stats);
  return [
    family,
    {
      entries: config.u32(ENTRIES_OFFSET),
      softLimit: table.need(TABLE.thresh2).u32(),
      limit: table.need(TABLE.thresh3).u32(),
      overflows: stats && stats.length > TABLE_FULLS_OFFSET ? stats.u64(TABLE_FULLS_OFFSET) : undefined,
    },
  ];
}

/** Over netlink, since /proc has these only in the initial network namespace. */
export async function readNeighbourTables(signal: AbortSignal): Promise<NeighbourFacts> {
  const request = routeDump(TABLE.get, TABLE.headerBytes, 'listing neighbour tables');
  return Object.fromEntries(await collect(request, signal, decodeNeighbourTable));
}
