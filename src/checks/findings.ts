import { STATUS_ORDER } from './check.ts';
import { formatDuration, msBetween, SECOND } from '../lib/duration.ts';
import { listSome } from '../lib/text.ts';
import { SEVERITY_ORDER } from '../model/check.ts';
import type { CheckEvent } from '../model/event.ts';
import type { Finding, Report } from '../model/finding.ts';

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
  const sorted = worstFirst(findings);
  const roots = findings.filter((finding) => finding.status === 'failing' && finding.causedBy.length === 0);
  const rootOf = (finding: Finding): Finding => roots.find(({ id }) => finding.causedBy.includes(id)) ?? finding;
  return [...new Set(sorted.map(rootOf))].map((finding) => ({
    finding,
    effects: sorted.filter((other) => other !== finding && rootOf(other) === finding),
  }));
}

/** `2026-03-01 14:05:09 UTC`. */
export const formatTime = (time: string): string => time.replace(/T(\d\d:\d\d:\d\d)(\.\d+)?Z$/, ' $1 UTC');

/** A sentence on how long the finding has stood, or nothing where the report does not say. */
export function howLong({ status, since }: Finding, { time }: Report): string {
  const ms = msBetween(since ?? '', time);
  return ms >= SECOND ? `It has been ${status} for ${formatDuration(ms)}.` : '';
}

/** What happened to the check. */
export function describeEvent({ status, summary, services, failedForSeconds }: CheckEvent): string {
  if (failedForSeconds === undefined) return status === 'unknown' ? `It can no longer be checked. ${summary}` : summary;
  const affected = services.length > 0 ? `, and affected ${listSome(services)}` : '';
  return `It failed for ${formatDuration(failedForSeconds * SECOND)}${affected}.`;
}

/** The word that an event is tagged with. */
export const tagOf = ({ status, severity }: CheckEvent): string =>
  status === 'failing' ? severity : status === 'unknown' ? status : 'resolved';

export function describeProxy({ kubeProxy }: Report): string {
  if (!kubeProxy) return 'kube-proxy not seen';
  return `kube-proxy ${kubeProxy.version ?? 'of unknown version'}, ${kubeProxy.mode ?? 'unknown'} mode`;
}
