import { MINUTE } from '../../lib/duration.ts';
import { FAMILIES, type Family } from '../../lib/ip.ts';
import type { ConntrackFacts, ConntrackStats, NeighbourTable } from '../../model/kernel-facts.ts';
import { factsOf } from '../../model/reading.ts';
import type { Snapshot } from '../../model/snapshot.ts';

/** A table fills in bursts, so a refusal counts for this long. The alerts on the tables look back as far. */
export const REFUSAL_WINDOW_MS = 5 * MINUTE;
/** Conntrack's `drop` also counts lost insert races, so it means a full table only above this share of the limit. */
export const CONNTRACK_FULL_SHARE = 0.95;

interface ConntrackTrack {
  /** Packets dropped plus flows evicted. */
  readonly refusals?: number;
  readonly refusedAt?: number;
  readonly lastFull?: { readonly at: number; readonly entries: number };
}

interface NeighbourTrack {
  readonly refusals?: number;
  readonly limit: number;
  readonly lastRefusal?: { readonly at: number; readonly limit: number };
}

/** When the kernel's tables last refused an entry. Times are `performance.now()` milliseconds. */
export interface TableTracks {
  readonly conntrack: ConntrackTrack;
  readonly neighbour: Partial<Record<Family, NeighbourTrack>>;
}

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
