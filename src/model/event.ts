import type { Severity, Status } from './check.ts';

/** One change of a check's state. */
export interface CheckEvent {
  /** RFC 3339, by the node's clock. */
  readonly time: string;
  readonly check: string;
  readonly status: Status;
  /** Absent when the check was already failing at the exporter's first reading. */
  readonly previous?: Status;
  readonly severity: Severity;
  readonly reason: string;
  readonly summary: string;
  /** The Services that the fault affects, or affected if this is its end. */
  readonly services: readonly string[];
  /** The failing checks that cause it. */
  readonly causedBy: readonly string[];
  /** At the end of a fault, how long it was seen to fail. */
  readonly failedForSeconds?: number;
}

/** What `/api/v1/events` prints. The newest event comes first. */
export interface EventList {
  readonly node: string;
  readonly time: string;
  /** Nothing is known of the time before this, because the exporter stores nothing. */
  readonly watchingSince: string;
  /** How many events have made room for newer ones. */
  readonly dropped: number;
  readonly events: readonly CheckEvent[];
}

/** The start, a change or the end of a fault. The other events are checks that lose or regain their sight. */
export const isAboutFault = ({ status, previous, failedForSeconds }: CheckEvent): boolean =>
  status === 'failing' || previous === 'failing' || failedForSeconds !== undefined;

/** A fault that the check has not been seen to pass since. It stands while the check is unknown. */
export interface StandingFault {
  readonly severity: Severity;
  readonly reason: string;
  /** The finding's summary. It is a label, so it changes rarely. */
  readonly cause: string;
  /** How long it has been seen to fail with this severity or a worse one. */
  readonly failingMs: number;
}

/** What is remembered of one check since the exporter started. */
export interface CheckRecord {
  readonly id: string;
  readonly failures: number;
  readonly failingMs: number;
  readonly fault?: StandingFault;
}
