// A report in a few sentences: what was found, what was checked, and what was not.
import { COVERAGE_PARTS, type CoveragePart, isJudged, type Share } from '../model/coverage.ts';
import { countOf, type Finding, type Report, statusOf } from '../model/finding.ts';

const NOT_COVERED: Record<CoveragePart, string> = {
  servicesCompared: 'Services were not compared with the API server.',
  addressesTraced: 'No Service address was checked with a trace.',
};

export function describeVerdict(findings: readonly Finding[]): string {
  const status = statusOf(findings);
  const count = countOf(findings, status);
  if (status === 'ok') return 'No fault found.';
  if (status === 'failing') return count === 1 ? '1 check fails.' : `${count} checks fail.`;
  return `${count} ${count === 1 ? 'check' : 'checks'} could not be decided, and no other fails.`;
}

/** A sentence without its full stop. `bound` stands before a number that holds for the worst of several nodes. */
export function describeShare(part: CoveragePart, { checked, total }: Share, bound = ''): string {
  const count = checked === total ? `${total}` : `${bound}${checked} of ${total}`;
  return part === 'servicesCompared'
    ? `Compared ${count} ${total === 1 ? 'Service' : 'Services'} with the API server`
    : `Traced ${count} Service ${total === 1 ? 'address' : 'addresses'}`;
}

/** It is empty if nothing was left out. */
export function describeOmissions(findings: readonly Finding[]): string {
  const off = findings.filter(({ reason }) => reason === 'disabled' || reason === 'collector_off').length;
  return [
    ...COVERAGE_PARTS.flatMap((part) => (isJudged(part, findings) ? [] : NOT_COVERED[part])),
    ...(off > 0 ? [`${off} ${off === 1 ? 'check is' : 'checks are'} turned off.`] : []),
  ].join(' ');
}

export function describeCoverage({ coverage = {}, checks }: Report): string {
  const shares = COVERAGE_PARTS.flatMap((part) => (coverage[part] ? `${describeShare(part, coverage[part])}.` : []));
  return [...shares, describeOmissions(checks)].join(' ').trim();
}
