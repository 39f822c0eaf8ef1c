// What is remembered of kube-proxy's requests to the API server.
import { MINUTE, SECOND } from '../lib/duration.ts';
import type { GetOutcome } from './kube-proxy-facts.ts';

/** Each kind has a streak of its own, so that one passing error does not inherit the age of another fault. */
export const API_FAULT_KINDS = {
  outage: ['connection_error', 'unauthorized', 'server_error'],
  throttling: ['throttled'],
  // The API server gives these for one resource at a time.
  refusal: ['forbidden', 'not_found'],
} as const;

export type ApiFaultKind = keyof typeof API_FAULT_KINDS;

export type ApiFault = (typeof API_FAULT_KINDS)[ApiFaultKind][number];

export const API_FAULTS: readonly ApiFault[] = Object.values(API_FAULT_KINDS).flat();

// client-go waits up to 60 s between attempts, and a connection that is never answered takes 30 s to fail.
export const LONGEST_RETRY_MS = 65 * SECOND;

export const LONGEST_FAILING_ATTEMPT_MS = 100 * SECOND;

// One informer makes at most this many attempts in quick succession, and then one in 30 s at most.
export const ONE_INFORMER = { burst: 8, spacingMs: 30 * SECOND };

// A working watch is renewed within 10 minutes.
const LONGEST_WATCH_MS = 11 * MINUTE;

/** Failed requests with no pause between them that is longer than a retry. */
export interface Streak {
  readonly since: number;
  readonly lastErrorAt: number;
  readonly errors: number;
  readonly fault: ApiFault;
  readonly succeededSince: boolean;
}

export interface ApiTrack {
  readonly at: number;
  readonly gets: Record<GetOutcome, number>;
  readonly serviceEvents?: number;
  readonly queuedStamp: number;
  readonly streaks: Partial<Record<ApiFaultKind, Streak>>;
  /** When a request last succeeded or a Service change last arrived, or else the first look. */
  readonly heardAt: number;
  /** Refused attempts since the last Service change, less those that one informer's steady retries explain. */
  readonly excessRefusals: number;
}

/** The counters name no resource, but they show when only one is refused and the other watches still work. */
export function onlyOneRefused({ at, heardAt, excessRefusals, streaks: { refusal } }: ApiTrack): boolean {
  if (!refusal) return false;
  return excessRefusals <= ONE_INFORMER.burst && at - Math.max(heardAt, refusal.since) <= LONGEST_WATCH_MS;
}
