import type { History } from './history.ts';
import type { Snapshot } from './snapshot.ts';

export interface ReadContext {
  /** Aborts at the source's deadline and at shutdown. */
  readonly signal: AbortSignal;
  /** The newest reading of every source, for one that builds on another. */
  readonly snapshot: Snapshot;
  readonly history: History;
}

/** One collector. The scheduler never runs two reads of it at once. */
export interface Source<Facts> {
  /**
   * Without a period, the source is read on every scrape. With one, it is read in the background, this long after
   * its previous read ended, and its reading counts as too old after two periods and a deadline.
   */
  readonly periodMs?: number | (() => number);
  readonly deadlineMs: number;
  /** Throws `Unavailable` where it knows why there are no facts; any other error counts as a failure. */
  read(context: ReadContext): Facts | Promise<Facts>;
  close?(): void;
}
