// A watch can be open and silent, and the kernel is then the one that is right. So drift needs the API server's word.
import type { Doubt } from './facts.ts';
import type { Suspect } from './suspects.ts';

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

export const STALE_VIEW: Doubt = {
  reason: 'stale_view',
  summary: "The exporter's own watch has fallen behind the API server, so it will list the Services again.",
};

/** The first few, which are all that the API server is asked about. */
export function sampleOf(services: readonly string[]): string[] {
  return [...new Set(services)].slice(0, MOST_ASKED);
}

/** A leftover may belong to a Service that the watch missed. This is how new the view must be to rule that out. */
export function viewNeededAsOf(candidates: readonly Suspect[]): number | undefined {
  const leftovers = candidates.filter(({ expected }) => !expected);
  const seenAt = leftovers.map((each) => (each.raised ? each.unchangedSince : each.oldest));
  return seenAt.length > 0 ? seenAt.reduce((a, b) => Math.max(a, b)) : undefined;
}

export function withoutUnprovenLeftovers(candidates: readonly Suspect[], knownAsOf: number): Suspect[] {
  return candidates.filter((each) => each.raised || each.expected || each.oldest <= knownAsOf);
}
