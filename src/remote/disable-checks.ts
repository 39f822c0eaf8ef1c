import { onlyJudged } from '../model/coverage.ts';
import { type Finding, type Report, statusOf } from '../model/finding.ts';

function skip(finding: Finding): Finding {
  const summary = 'Turned off with --check.disable.';
  return {
    ...finding,
    status: 'skipped',
    reason: 'disabled',
    summary,
    details: [],
    remedy: '',
    services: undefined,
    subjects: undefined,
    causedBy: [],
  };
}

function withoutCauses(finding: Finding, disabled: readonly string[]): Finding {
  const causedBy = finding.causedBy.filter((id) => !disabled.includes(id));
  // In place of an effect's own remedy, the exporter sends the name of the cause to fix first.
  const blamed = finding.causedBy.find((id) => disabled.includes(id) && finding.remedy.includes(id));
  if (!blamed) return { ...finding, causedBy };
  const [next] = causedBy;
  const remedy = next
    ? finding.remedy.replaceAll(blamed, () => next)
    : `The exporter blames ${blamed}, which you turned off. For this check's own fix, run check on the node without --url.`;
  return { ...finding, causedBy, remedy };
}

/** Applies --check.disable to a running exporter's report. A disabled check is skipped, and causes no other. */
export function disableChecks(report: Report, disabled: readonly string[]): Report {
  const checks = report.checks.map((finding) =>
    disabled.includes(finding.id) ? skip(finding) : withoutCauses(finding, disabled),
  );
  const events = report.events.filter(({ check }) => !disabled.includes(check));
  const coverage = report.coverage && onlyJudged(report.coverage, checks);
  return { ...report, status: statusOf(checks), coverage, checks, events };
}
