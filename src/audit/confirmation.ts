// A watch can be open and silent, and the kernel is then the one that is right. So drift needs the API server's word.
import type { Doubt } from './facts.ts';

const MOST_ASKED = 3;
/** A fault that stands is confirmed again after this many graces. Until then, further Services join it unasked. */
export const CONFIRMATION_LASTS_GRACES = 5;

export interface Confirmation {
  /** The Services on which a direct read and the watches agree. */
  readonly agreed: readonly string[];
  /** Nothing disagreed, so the watches are trusted for the other Services too. */
  readonly current: boolean;
}

/** Both throw if the API server does not answer. */
export interface Witness {
  confirm(services: readonly string[], signal: AbortSignal): Promise<Confirmation>;
  /** Returns the time up to which every Service is known, having tried to bring that to `at`. */
  catchUp(at: number, patienceMs: number, signal: AbortSignal): Promise<number>;
}

export const STALE_VIEW: Doubt = {
  reason: 'stale_view',
  summary: "The exporter's own watch has fallen behind the API server, so it will list the Services again.",
};

/** The first few, which are all that the API server is asked about. */
export function sampleOf(services: readonly string[]): string[] {
  return [...new Set(services)].slice(0, MOST_ASKED);
}
