// What the Node's condition should say, and when that is worth a write.
import { MINUTE } from '../../lib/duration.ts';
import { listSome } from '../../lib/text.ts';
import type { Check } from '../../model/check.ts';
import type { Finding } from '../../model/finding.ts';
import { type ConditionState, type NodeCondition, reasonOf } from '../../model/node-report.ts';
import { LastingFaults } from './lasting-faults.ts';
import { describeFault, message } from './wording.ts';

export interface ConditionTiming {
  /** For how long a check must pass before its fault is over. */
  readonly recoveryMs: number;
  /** The longest that a working exporter needs to decide every check, as after its own or kube-proxy's restart. */
  readonly settleMs: number;
}

const HEALTHY: ConditionState = { status: 'False', reason: 'ChecksPass', message: 'No critical check fails.' };
const UNCHECKED: ConditionState = {
  status: 'Unknown',
  reason: 'ChecksSkipped',
  message: 'Every critical check is turned off or does not apply to this node.',
};
const BETWEEN_NEW_REASONS_MS = MINUTE;

export class ConditionJudge {
  readonly #faults: LastingFaults;
  #unknownSince = new Map<string, number>();
  #startedAt?: number;
  #hasSeenFault = false;

  constructor(
    checks: readonly Check[],
    private readonly timing: ConditionTiming,
  ) {
    this.#faults = new LastingFaults(checks, 'critical', timing.recoveryMs);
  }

  /** Takes every assessment. Undefined means that it is too early to say, so the `standing` status stays. */
  judge(findings: readonly Finding[], now: number, standing?: ConditionState['status']): ConditionState | undefined {
    const settled = (since: number): boolean => now - since >= this.timing.settleMs;
    this.#startedAt ??= now;
    const faults = this.#faults.update(findings, now);
    const critical = findings.filter(({ severity, status }) => severity === 'critical' && status !== 'skipped');
    const undecided = critical.filter(({ status }) => status === 'unknown');
    this.#unknownSince = new Map(undecided.map(({ id }) => [id, this.#unknownSince.get(id) ?? now]));

    const fault = faults.find(
      ({ lasting, state, stateSince }) => lasting && !(state === 'unknown' && settled(stateSince)),
    );
    if (fault) {
      this.#hasSeenFault = true;
      const root = findings.find(({ id, status }) => id === fault.finding.causedBy?.[0] && status === 'failing');
      const cause = root ?? fault.finding;
      return { status: 'True', reason: reasonOf(cause.id), message: describeFault(cause) };
    }
    if (critical.some(({ status }) => status === 'failing')) return undefined;

    const blind = undecided.filter(({ id }) => settled(this.#unknownSince.get(id) ?? now));
    if (blind[0]) {
      const which = `These checks cannot be decided: ${listSome(blind.map(({ id }) => id))}.`;
      return { status: 'Unknown', reason: 'ChecksUndecided', message: message(which, blind[0].summary) };
    }
    if (undecided.length > 0) return undefined;
    // Several checks pass until they have watched a fault for a while, so a new exporter cannot yet deny an old one.
    if (standing === 'True' && !this.#hasSeenFault && !settled(this.#startedAt)) return undefined;
    return critical.length === 0 ? UNCHECKED : HEALTHY;
  }
}

/** The condition to write now, if any. A message holds counts and ages, so a new one waits for the heartbeat. */
export function conditionToWrite(
  stored: NodeCondition | undefined,
  judged: ConditionState | undefined,
  now: number,
  heartbeatMs: number,
): NodeCondition | undefined {
  const state = judged ?? stored;
  if (!state) return undefined;
  if (state.status !== stored?.status) return { ...state, transitionAt: now, heartbeatAt: now };
  const waitMs = state.reason === stored.reason ? heartbeatMs : BETWEEN_NEW_REASONS_MS;
  if (now - stored.heartbeatAt < waitMs) return undefined;
  return { ...state, transitionAt: stored.transitionAt, heartbeatAt: now };
}
