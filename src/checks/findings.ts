import { messageOf, printable } from '../lib/text.ts';
import {
  type Check,
  type Severity,
  skipped,
  type Status,
  STATUS_ORDER,
  unknown,
  type Verdict,
  type View,
} from './check.ts';

export interface Finding {
  readonly id: string;
  readonly status: Status;
  readonly severity: Severity;
  readonly reason: string;
  readonly summary: string;
  readonly details: readonly string[];
  readonly remedy: string;
  /** The failing checks that cause this one, the first cause first. An older exporter's report lacks it. */
  readonly causedBy?: readonly string[];
}

/** What `/api/v1/findings` and `check --output=json` print. */
export interface Report {
  readonly node: string;
  readonly kubeProxy?: { readonly mode?: string; readonly version?: string };
  readonly checks: readonly Finding[];
}

function judge(check: Check, view: View, disabled: readonly string[]): Verdict {
  if (disabled.includes(check.id)) return skipped('disabled', 'Turned off with --check.disable.');
  const off = check.collectors.map((name) => view.snapshot[name]).find((reading) => reading.state === 'disabled');
  if (off?.state === 'disabled') return skipped('collector_off', `Not checked: ${off.why}.`);
  try {
    return check.judge(view);
  } catch (error) {
    return unknown('internal_error', 'The check itself failed.', 'Report this as a bug.', [messageOf(error)]);
  }
}

// The exporter's own faults, which no fault of the node explains.
const OWN_REASONS = new Set(['denied', 'internal_error']);

export const needsAttention = ({ status }: Pick<Finding, 'status'>): boolean =>
  status === 'failing' || status === 'unknown';

/** A chain of causes leads through checks that fail or are unknown, and ends at one that passes. */
function causesOf(effect: Check, verdicts: ReadonlyMap<Check, Verdict>): string[] {
  const suspects = new Set([effect]);
  for (const suspect of suspects) {
    for (const [check, verdict] of verdicts) {
      // The mild form of a fault, such as a table that is only nearly full, breaks nothing else.
      const inFull = (verdict.severity ?? check.severity) === check.severity;
      if (suspect.causedBy.includes(check.id) && needsAttention(verdict) && inFull) suspects.add(check);
    }
  }
  return [...verdicts]
    .filter(([check, { status }]) => check !== effect && suspects.has(check) && status === 'failing')
    .map(([{ id }]) => id);
}

export function evaluate(checks: readonly Check[], view: View, disabled: readonly string[]): Finding[] {
  const verdicts = new Map(checks.map((check) => [check, judge(check, view, disabled)]));
  return [...verdicts].map(([check, verdict]) => {
    const causedBy = needsAttention(verdict) && !OWN_REASONS.has(verdict.reason) ? causesOf(check, verdicts) : [];
    // An effect's own remedy, often a restart, cannot help while its cause stands.
    const remedy =
      verdict.status === 'failing' && causedBy.length > 0
        ? `Deal with ${causedBy[0]} first. If this check still fails after that, it will give its own fix.`
        : verdict.remedy;
    return {
      id: check.id,
      status: verdict.status,
      severity: verdict.severity ?? check.severity,
      reason: verdict.reason,
      summary: printable(verdict.summary),
      details: (verdict.details ?? []).map((detail) => printable(detail)),
      remedy: printable(remedy ?? ''),
      causedBy,
    };
  });
}

const SEVERITY_ORDER: readonly Severity[] = ['critical', 'warning', 'info'];

function worstFirst(findings: readonly Finding[]): Finding[] {
  return findings.toSorted(
    (a, b) =>
      STATUS_ORDER.indexOf(a.status) - STATUS_ORDER.indexOf(b.status) ||
      SEVERITY_ORDER.indexOf(a.severity) - SEVERITY_ORDER.indexOf(b.severity),
  );
}

export interface FindingGroup {
  readonly finding: Finding;
  readonly effects: readonly Finding[];
}

/** Every finding once, each effect under its first cause. The group that holds the worst finding comes first. */
export function groupByCause(findings: readonly Finding[]): FindingGroup[] {
  // A report from another process can hold anything here.
  const causes = ({ causedBy }: Finding): readonly unknown[] => (Array.isArray(causedBy) ? causedBy : []);
  const sorted = worstFirst(findings);
  const roots = findings.filter((finding) => finding.status === 'failing' && causes(finding).length === 0);
  const rootOf = (finding: Finding): Finding => roots.find(({ id }) => causes(finding).includes(id)) ?? finding;
  return [...new Set(sorted.map(rootOf))].map((finding) => ({
    finding,
    effects: sorted.filter((other) => other !== finding && rootOf(other) === finding),
  }));
}

/** The node as a whole. Info never counts against it. */
export function overall(findings: readonly Finding[]): { status: 'ok' | 'failing' | 'unknown'; headline: string } {
  const count = (status: Status): number => findings.filter((f) => f.status === status && f.severity !== 'info').length;
  const checks = (n: number): string => (n === 1 ? '1 check' : `${n} checks`);
  const [failing, undecided] = [count('failing'), count('unknown')];
  const uncompared = findings.some(({ id, status }) => id === 'dataplane_drift' && status === 'skipped');
  const caveat = (conjunction: string): string => (uncompared ? `, ${conjunction} Services were not compared` : '');
  if (failing > 0)
    return { status: 'failing', headline: `${checks(failing)} ${failing === 1 ? 'fails' : 'fail'}${caveat('and')}` };
  if (undecided > 0) {
    const headline = `Nothing fails, but ${checks(undecided)} could not be decided${caveat('and')}`;
    return { status: 'unknown', headline };
  }
  return { status: 'ok', headline: uncompared ? `Nothing fails${caveat('but')}` : 'All is well' };
}

export function describeProxy({ kubeProxy }: Report): string {
  if (!kubeProxy) return 'kube-proxy not seen';
  return `kube-proxy ${kubeProxy.version ?? 'of unknown version'}, ${kubeProxy.mode ?? 'unknown'} mode`;
}
