import { type Severity, type Status, STATUS_ORDER } from './check.ts';
import type { Finding, Report } from '../model/finding.ts';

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
