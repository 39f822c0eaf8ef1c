// A watch can be open and silent, and the kernel is then the one that is right. So drift needs the API server's word.
import type { UnknownReason } from '../model/audit-facts.ts';
import type { PendingDrift } from './drift/pending-drift.ts';

const MOST_ASKED = 3;
/** A fault that stands is confirmed again after this many graces. Until then, further Services join it unasked. */
export const CONFIRMATION_LASTS_GRACES = 5;
/** A watch's bookmarks come about once a minute, which is the default grace. */
export const CHECKPOINT_PATIENCE_GRACES = 1.5;

export interface Confirmation {
  /** The Services on which a direct read and the watches agree. */
  readonly agreed: readonly string[];
  /** Nothing disagreed, so the watches are trusted for the other Services too. */
  readonly current: boolean;
}

export const STALE_VIEW: UnknownReason = {
  reason: 'stale_view',
  summary: "The exporter's own watch has fallen behind the API server, so it will list the Services again.",
};

/** The first few, which are all that the API server is asked about. */
export function sampleOf(services: readonly string[]): string[] {
  return [...new Set(services)].slice(0, MOST_ASKED);
}

/** A leftover may belong to a Service that the watch missed. This is how new the view must be to rule that out. */
export function viewNeededAsOf(candidates: readonly PendingDrift[]): number | undefined {
  const leftovers = candidates.filter(({ expected }) => !expected);
  const seenAt = leftovers.map((each) => (each.confirmed ? each.unchangedSince : each.oldest));
  return seenAt.length > 0 ? seenAt.reduce((a, b) => Math.max(a, b)) : undefined;
}

export function withoutUnprovenLeftovers(candidates: readonly PendingDrift[], knownAsOf: number): PendingDrift[] {
  return candidates.filter((each) => each.confirmed || each.expected || each.oldest <= knownAsOf);
}
