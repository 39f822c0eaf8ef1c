import { MINUTE, SECOND } from '../../lib/duration.ts';
import { atLeast, parseVersion } from '../../lib/version.ts';
import type { GetOutcome, KubeProxyFacts } from '../../model/kube-proxy-facts.ts';

/** Each kind has a streak of its own, so that one passing error does not inherit the age of another fault. */
const KINDS = {
  outage: ['connection_error', 'unauthorized', 'server_error'],
  throttling: ['throttled'],
  // The API server gives these for one resource at a time.
  refusal: ['forbidden', 'not_found'],
} as const;
type Kind = keyof typeof KINDS;
export type ApiFault = (typeof KINDS)[Kind][number];
export const API_FAULTS: readonly ApiFault[] = Object.values(KINDS).flat();

// client-go waits up to 60 s between attempts, and a connection that is never answered takes 30 s to fail.
const LONGEST_RETRY_MS = 65 * SECOND;
export const LONGEST_FAILING_ATTEMPT_MS = 100 * SECOND;
// One informer makes at most this many attempts in quick succession, and then one in 30 s at most.
const ONE_INFORMER = { burst: 8, spacingMs: 30 * SECOND };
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
  readonly streaks: Partial<Record<Kind, Streak>>;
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

/** A client that streams its lists tries that first, and then an ordinary list. */
function requestsPerAttempt({ page, config }: KubeProxyFacts): number {
  const version = parseVersion(page.version);
  return (config?.featureGates.WatchListClient ?? (version && atLeast(version, 1, 35))) ? 2 : 1;
}

function stillGoing(streak: Streak | undefined, at: number, staleAfterMs: number): Streak | undefined {
  if (!streak) return undefined;
  const longestPause = streak.succeededSince ? Math.min(LONGEST_RETRY_MS, staleAfterMs) : LONGEST_FAILING_ATTEMPT_MS;
  return at - streak.lastErrorAt <= longestPause ? streak : undefined;
}

export function advanceApiTrack(
  before: ApiTrack | undefined,
  facts: KubeProxyFacts,
  at: number,
  staleAfterMs: number,
): ApiTrack {
  const { apiGets, changes, queuedAt } = facts.page;
  const serviceEvents = changes.service ?? before?.serviceEvents;
  const queuedStamp = Math.max(0, ...Object.values(queuedAt));
  if (!before) return { at, gets: apiGets, serviceEvents, queuedStamp, streaks: {}, heardAt: at, excessRefusals: 0 };

  // Within one process a counter falls only when a sample was unusable.
  const gets = { ...before.gets };
  for (const outcome of Object.keys(gets) as GetOutcome[]) gets[outcome] = Math.max(gets[outcome], apiGets[outcome]);
  const rise = (outcome: GetOutcome): number => gets[outcome] - before.gets[outcome];
  const errorsOf = (kind: Kind): number => KINDS[kind].reduce((sum, fault) => sum + rise(fault), 0);
  const succeeded = rise('success') > 0;

  const advance = (kind: Kind): Streak | undefined => {
    const streak = stillGoing(before.streaks[kind], at, staleAfterMs);
    const errors = errorsOf(kind);
    if (errors === 0) return streak && { ...streak, succeededSince: streak.succeededSince || succeeded };
    const faults: readonly ApiFault[] = KINDS[kind];
    return {
      since: streak?.since ?? at,
      lastErrorAt: at,
      errors: (streak?.errors ?? 0) + errors,
      fault: faults.reduce((worst, fault) => (rise(fault) > rise(worst) ? fault : worst)),
      succeededSince: succeeded,
    };
  };

  // The 15-minute resync counts as events too, but only a real change asks for a sync.
  const serviceChanged =
    (serviceEvents ?? 0) > (before.serviceEvents ?? Infinity) && queuedStamp !== before.queuedStamp;
  const explained = serviceChanged ? Infinity : (at - before.at) / ONE_INFORMER.spacingMs;
  const refusal = advance('refusal');
  const excessRefusals =
    Math.max(0, before.excessRefusals - explained) + errorsOf('refusal') / requestsPerAttempt(facts);
  return {
    at,
    gets,
    serviceEvents,
    queuedStamp,
    // Throttling that lets requests through is the API server working as it should.
    streaks: { outage: advance('outage'), throttling: succeeded ? undefined : advance('throttling'), refusal },
    heardAt: succeeded || serviceChanged ? at : before.heardAt,
    excessRefusals: refusal ? excessRefusals : 0,
  };
}
