import type { History } from './history.ts';
import type { CollectorName, FactsByCollector, Snapshot } from './snapshot.ts';
import type { Gap } from './reading.ts';
import type { Metric } from './metric.ts';
import type { View } from './view.ts';

export interface ReadContext {
  /** Aborts at the reader's deadline and at shutdown. */
  readonly signal: AbortSignal;
  /** The newest reading of every reader, for one that builds on another. */
  readonly snapshot: Snapshot;
  readonly history: History;
}

/** The running part of a collector. The scheduler never runs two reads of it at once. */
export interface Reader<Facts> {
  /**
   * Without a period, the reader is read on every scrape. With one, it is read in the background, this long after
   * its previous read ended, and its reading counts as too old after two periods and a deadline.
   */
  readonly periodMs?: number | (() => number);
  readonly deadlineMs: number;
  /** On a quiet node, its period stretches to `--audit.interval`, unless it has news. */
  readonly rests?: boolean;
  /** Asked every few seconds on a quiet node: whether a read is worthwhile now. It must cost far less than one. */
  hasNews?(context: ReadContext): boolean | Promise<boolean>;
  /** It asks another process, so a scrape starts it first and reads the kernel while it waits. */
  readonly startsFirst?: boolean;
  /** Throws `Unavailable` where it knows why there are no facts; any other error counts as a failure. */
  read(context: ReadContext): Facts | Promise<Facts>;
  /** A verdict waits for a further read after this long. One report waits for that too. */
  decidesInMs?(): number | undefined;
  close?(): void;
}

/** A reader whose evidence needs memory. It never waits: it says when it wants to sample, and the engine does the rest. */
export interface Witness<Facts, Sample = unknown> {
  readonly deadlineMs: number;
  /** Does the I/O. It throws as a reader does. */
  sample(context: ReadContext): Promise<Sample>;
  /** Does none, and reads no clock. Undefined asks for another sample at once, such as the API server's confirmation. */
  advance(sample: Sample, now: number): Facts | undefined;
  nextInMs(now: number): number;
  /** As a reader's. */
  decidesInMs?(now: number): number | undefined;
  close?(): void;
}

export type Opened<Facts> = Reader<Facts> | Witness<Facts> | Gap;

/** Each collector's reader, or the reason why it is off, in the order of the first read. */
export type Readers = { readonly [Name in CollectorName]: Opened<FactsByCollector[Name]> };

/** What a collector says about itself. Flags, metrics and the references are derived from it. */
export interface CollectorDeclaration<Name extends CollectorName = CollectorName> {
  readonly name: Name;
  /** Completes "Read ...", for the help and the reference. */
  readonly reads: string;
  readonly capabilities?: readonly 'NET_ADMIN'[];
  /** It is off whenever one of these is off. They stand before it in the list. */
  readonly needs?: readonly CollectorName[];
  readonly metrics?: readonly Metric[];
  /** Whether the node ought to have what it reads, so that an `absent` reading counts as a failure. */
  isRequired?(view: View): boolean | undefined;
}
