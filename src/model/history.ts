// What is remembered from one reading to the next. Times are `performance.now()` milliseconds.
import type { Family } from '../lib/ip.ts';
import type { ByScope, KubeProxyFacts, ProxyConfig, SyncScope } from './kube-proxy-facts.ts';
import type { ApiTrack } from './api-history.ts';
import { MINUTE, SECOND } from '../lib/duration.ts';

/** What earlier readings add to the newest. */
export interface History {
  /** Outlives kube-proxy, so that the kernel can still be judged while it is down. */
  readonly lastKnown?: { mode?: string; version?: string; config?: ProxyConfig; apiHosts: readonly string[] };
  readonly run?: Run;
  readonly invalidPackets?: { count: number; roseAt?: number };
  readonly tables?: TableTracks;
}

export interface RulesSeen {
  readonly hadServices: boolean;
  /** Once, this process's rules held Services and lacked nothing, so the exporter understands their layout. */
  readonly wereWhole: boolean;
}

/** One kube-proxy process, as far as it was watched. Times are `performance.now()` milliseconds. */
export interface Run {
  /** kube-proxy's own start time in Unix seconds, which tells one run from the next. */
  readonly id?: number;
  readonly cpuSeconds?: number;
  readonly startedAt: number;
  readonly watchedSince: number;
  readonly sampledAt: number;
  readonly syncs: SyncTracks;
  readonly api: ApiTrack;
  /** The families in which the kernel has held its rules. They stay here after a flush. */
  readonly rulesSeen?: Partial<Record<Family, RulesSeen>>;
}

/**
 * One family's syncs. kube-proxy keeps only its newest request, so how long the oldest has waited has to be
 * remembered here. Stamps are kube-proxy's Unix seconds; other times are `performance.now()` milliseconds.
 */
export interface SyncTrack {
  readonly syncedStamp?: number;
  readonly queuedStamp?: number;
  /** A request that was stamped before the node's clock was set back, and says nothing about order. */
  readonly discardedStamp?: number;
  readonly syncedAt?: number;
  /** When the first good sync was seen to have happened. */
  readonly firstSyncedAt?: number;
  /** The latest time at which the oldest unserved work can have been queued. */
  readonly waitingSince?: number;
  /** The work was already waiting at the first look, so it may be as old as the last good sync. */
  readonly joinedLate: boolean;
  /** The latest syncs, if each came later than a working sync loop would have served its work. */
  readonly lateSyncs?: { readonly since: number; readonly count: number };
  readonly failures: number;
  readonly failuresSinceSync: number;
  readonly failedAt?: number;
  /** Since when /livez has reported work that is overdue. */
  readonly notLiveSince?: number;
}

export type SyncTracks = ByScope<SyncTrack>;

/** How long a working sync loop may leave work waiting. */
export function normalWaitMs({ page }: KubeProxyFacts, scope: SyncScope): number {
  const { sum = 0, count = 0 } = page.syncDuration[scope] ?? {};
  return Math.max(3 * SECOND, (3 * SECOND * sum) / Math.max(1, count));
}

/** A table fills in bursts, so a refusal counts for this long. The alerts on the tables look back as far. */
export const REFUSAL_WINDOW_MS = 5 * MINUTE;

/** Conntrack's `drop` also counts lost insert races, so it means a full table only above this share of the limit. */
export const CONNTRACK_FULL_SHARE = 0.95;

export interface ConntrackTrack {
  /** Packets dropped plus flows evicted. */
  readonly refusals?: number;
  readonly refusedAt?: number;
  readonly lastFull?: { readonly at: number; readonly entries: number };
}

export interface NeighbourTrack {
  readonly refusals?: number;
  readonly limit: number;
  readonly lastRefusal?: { readonly at: number; readonly limit: number };
}

/** When the kernel's tables last refused an entry. Times are `performance.now()` milliseconds. */
export interface TableTracks {
  readonly conntrack: ConntrackTrack;
  readonly neighbour: Partial<Record<Family, NeighbourTrack>>;
}

export function syncsOf({ run }: History, family: Family): SyncTrack | undefined {
  return run?.syncs[family] ?? run?.syncs.shared;
}
