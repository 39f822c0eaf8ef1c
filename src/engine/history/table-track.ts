import { FAMILIES } from '../../lib/ip.ts';
import type { ConntrackFacts, ConntrackStats, NeighbourTable } from '../../model/kernel-facts.ts';
import { factsOf } from '../../model/reading.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import {
  CONNTRACK_FULL_SHARE,
  type ConntrackTrack,
  type NeighbourTrack,
  type TableTracks,
} from '../../model/history.ts';

const rose = (before?: number, after?: number): boolean =>
  before !== undefined && after !== undefined && after > before;

function advanceConntrack(
  before: ConntrackTrack,
  table: ConntrackFacts | undefined,
  stats: ConntrackStats | undefined,
  now: number,
): ConntrackTrack {
  const refusals = stats?.drop === undefined ? undefined : stats.drop + (stats.early_drop ?? 0);
  const full = table && table.limit > 0 && table.entries / table.limit > CONNTRACK_FULL_SHARE;
  return {
    refusals: refusals ?? before.refusals,
    refusedAt: rose(before.refusals, refusals) ? now : before.refusedAt,
    lastFull: full ? { at: now, entries: table.entries } : before.lastFull,
  };
}

function advanceNeighbour(before: NeighbourTrack | undefined, table: NeighbourTable, now: number): NeighbourTrack {
  // The limit may have been raised since the refusal, so the earlier one is kept with it.
  const refusal = before && rose(before.refusals, table.overflows) && { at: now, limit: before.limit };
  return { refusals: table.overflows, limit: table.limit, lastRefusal: refusal || before?.lastRefusal };
}

export function advanceTableTracks(before: TableTracks | undefined, snapshot: Snapshot, now: number): TableTracks {
  const neighbour = { ...before?.neighbour };
  for (const family of FAMILIES) {
    const table = factsOf(snapshot.neighbour)?.[family];
    if (table) neighbour[family] = advanceNeighbour(neighbour[family], table, now);
  }
  const [table, stats] = [factsOf(snapshot.conntrack), factsOf(snapshot.conntrack_stats)];
  return { conntrack: advanceConntrack(before?.conntrack ?? {}, table, stats, now), neighbour };
}
