import type { GetOutcome, KubeProxyFacts } from '../../model/kube-proxy-facts.ts';
import {
  API_FAULT_KINDS,
  type ApiFault,
  type ApiFaultKind,
  type ApiTrack,
  LONGEST_FAILING_ATTEMPT_MS,
  LONGEST_RETRY_MS,
  ONE_INFORMER,
  type Streak,
} from '../../model/api-history.ts';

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
  const errorsOf = (kind: ApiFaultKind): number => API_FAULT_KINDS[kind].reduce((sum, fault) => sum + rise(fault), 0);
  const succeeded = rise('success') > 0;

  const advance = (kind: ApiFaultKind): Streak | undefined => {
    const streak = stillGoing(before.streaks[kind], at, staleAfterMs);
    const errors = errorsOf(kind);
    if (errors === 0) return streak && { ...streak, succeededSince: streak.succeededSince || succeeded };
    const faults: readonly ApiFault[] = API_FAULT_KINDS[kind];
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
    Math.max(0, before.excessRefusals - explained) + errorsOf('refusal') / facts.requestsPerAttempt;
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
