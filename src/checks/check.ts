import type { History } from '../engine/history/history.ts';
import type { Gap } from '../model/reading.ts';
import type { CollectorName, Snapshot } from '../model/snapshot.ts';

export type Severity = 'critical' | 'warning' | 'info';
export type Status = 'ok' | 'failing' | 'unknown' | 'skipped';

/** What the operator declared. */
export interface Policy {
  readonly kubeProxyExpected: 'auto' | 'yes' | 'no';
  readonly strictArpExpected: 'auto' | 'on' | 'off' | 'ignore';
  readonly staleAfterMs: number;
  /** From `--node-name` or `$NODE_NAME`, and never inferred. */
  readonly nodeName?: string;
  /** The Node's primary address, from `$NODE_IP`. It may be empty. */
  readonly nodeIp?: string;
  readonly hostname?: string;
}

/** All that is known about the node at one moment. Checks and metrics are pure functions of it. */
export interface View {
  readonly snapshot: Snapshot;
  readonly history: History;
  readonly policy: Policy;
  /** `performance.now()` milliseconds, which a step of the node's clock does not move. */
  readonly now: number;
}

export interface Verdict {
  readonly status: Status;
  /** A short fixed word. While failing, one of the check's `reasons`. */
  readonly reason: string;
  /** One sentence. */
  readonly summary: string;
  /** Observed against expected. */
  readonly details?: readonly string[];
  readonly remedy?: string;
  /** Where it differs from the check's. */
  readonly severity?: Severity;
}

/** The alert that follows a check. Checks that give the same name share one alert. */
export interface CheckAlert {
  readonly name: string;
  readonly for: string;
  /** A cause must keep firing for longer than its effects, or they would notify once it no longer inhibits them. */
  readonly keepFiringFor?: string;
  readonly summary: string;
  /** What it means for traffic. In the description it follows the node and the cause. */
  readonly impact: string;
}

/** An alert that judges the same facts in PromQL, so that operators can tune it. It is written in alerts/src/pack. */
export interface ThresholdAlert {
  readonly name: string;
  readonly hasThreshold: true;
}

export interface Check {
  readonly id: string;
  /** The highest severity that it can have. */
  readonly severity: Severity;
  /** Completes "Fails when ...", for the reference. */
  readonly failsWhen: string;
  /** Every reason for failing, with the cause in words, for notifications and the reference. */
  readonly reasons: Readonly<Record<string, string>>;
  /** It is skipped when one of these is turned off. */
  readonly collectors: readonly CollectorName[];
  /** The ids of the checks whose fault can make this one fail too. */
  readonly causedBy: readonly string[];
  readonly alert: CheckAlert | ThresholdAlert;
  judge(view: View): Verdict;
}

export function ok(summary: string, details?: readonly string[]): Verdict {
  return { status: 'ok', reason: 'healthy', summary, details };
}

export function failing(verdict: Omit<Verdict, 'status'> & { details: readonly string[]; remedy: string }): Verdict {
  return { status: 'failing', ...verdict };
}

export function unknown(reason: string, summary: string, remedy?: string, details?: readonly string[]): Verdict {
  return { status: 'unknown', reason, summary, remedy, details };
}

export function skipped(reason: string, summary: string): Verdict {
  return { status: 'skipped', reason, summary };
}

/** The verdict when facts that the check needs are not there. */
export function unread(what: string, gap: Gap): Verdict {
  if (gap.state === 'disabled') return skipped('collector_off', `The collector for ${what} is turned off.`);
  return unknown(gap.state, `Could not read ${what}.`, gap.fix, [gap.why]);
}

export const NO_FAMILY = unknown(
  'no_family',
  'Nothing shows which address families this node uses.',
  "Set the exporter's NODE_IP from status.hostIP.",
);

export const STATUS_ORDER: readonly Status[] = ['failing', 'unknown', 'ok', 'skipped'];

/** Of one verdict for each family, the first with the worst status, with the details of all that share it. */
export function worstOf(verdicts: readonly Verdict[]): Verdict {
  const [worst] = verdicts.toSorted((a, b) => STATUS_ORDER.indexOf(a.status) - STATUS_ORDER.indexOf(b.status));
  if (!worst) return NO_FAMILY;
  const details = verdicts.filter(({ status }) => status === worst.status).flatMap((verdict) => verdict.details ?? []);
  return { ...worst, details: [...new Set(details)] };
}
