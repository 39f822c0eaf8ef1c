// Tells a fault that lasts from a blip. Times are `performance.now()` milliseconds.
import { MINUTE, parseDuration, SECOND } from '../../lib/duration.ts';
import type { Check } from '../../model/check.ts';
import type { Finding } from '../../model/finding.ts';

export type Level = 'critical' | 'warning';

/** A threshold alert is written in PromQL, so its check declares no `for`. These are the longest that those alerts use. */
const THRESHOLD_WAIT_MS: Record<Level, number> = { critical: MINUTE, warning: 10 * MINUTE };
/** In a crash loop kube-proxy answers for moments, and those do not end its outage. */
const CRASH_LOOP = { check: 'kube_proxy_down', pauseMs: 90 * SECOND };

export interface Fault {
  /** The newest finding that failed. */
  readonly finding: Finding;
  readonly seenAt: number;
  /** For how long it was seen to fail. Time in which the check was unknown does not count. */
  readonly failedMs: number;
  /** It has failed for as long as its alert waits. */
  readonly lasting: boolean;
  readonly state: 'failing' | 'unknown' | 'passing';
  readonly stateSince: number;
}

export function alertWaitMs({ alert }: Check, level: Level): number {
  return ('for' in alert ? parseDuration(alert.for) : undefined) ?? THRESHOLD_WAIT_MS[level];
}

/** The faults of one severity or worse. */
export class LastingFaults {
  readonly #faults = new Map<string, Fault>();

  constructor(
    private readonly checks: readonly Check[],
    private readonly level: Level,
    /** A fault that has lasted ends once its check has passed for this long. */
    private readonly recoveryMs: number,
  ) {}

  /** Returns every fault, whether it has lasted or not, with causes before their effects. */
  update(findings: readonly Finding[], now: number): Fault[] {
    return this.checks.flatMap((check) => {
      const finding = findings.find(({ id }) => id === check.id);
      const fault = finding && this.#advance(check, finding, now);
      if (fault) this.#faults.set(check.id, fault);
      else this.#faults.delete(check.id);
      return fault ?? [];
    });
  }

  #advance(check: Check, finding: Finding, now: number): Fault | undefined {
    const before = this.#faults.get(check.id);
    const fails = finding.status === 'failing' && ['critical', this.level].includes(finding.severity);
    const state = fails ? 'failing' : finding.status === 'unknown' ? 'unknown' : 'passing';
    const stateSince = before?.state === state ? before.stateSince : now;
    if (fails) {
      const failedMs = (before?.failedMs ?? 0) + (before?.state === 'failing' ? now - before.seenAt : 0);
      const lasting = failedMs >= alertWaitMs(check, this.level);
      return { finding, seenAt: now, failedMs, lasting, state, stateSince };
    }
    if (!before) return undefined;
    const pauseMs = check.id === CRASH_LOOP.check ? CRASH_LOOP.pauseMs : 0;
    const ended = state === 'passing' && now - stateSince >= Math.max(pauseMs, before.lasting ? this.recoveryMs : 0);
    return ended ? undefined : { ...before, state, stateSince };
  }
}
