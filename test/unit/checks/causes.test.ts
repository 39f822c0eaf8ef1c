import { describe, expect, test } from 'vitest';
import { CHECKS } from '../../../src/checks/all.ts';
import type { CheckResult } from '../../../src/model/check.ts';
import { evaluate } from '../../../src/engine/evaluate.ts';
import { groupByCause } from '../../../src/checks/findings.ts';
import type { Finding } from '../../../src/model/finding.ts';
import { formatReport } from '../../../src/outputs/terminal/report.ts';
import { isReport } from '../../../src/remote/answer-shapes.ts';
import { renderStatusPage } from '../../../src/outputs/web/status-page.ts';
import { SimulatedNode } from '../../support/simulated-node.ts';

test.each(CHECKS)('the causes of $id are checks that stand before it, so there is no cycle', (check) => {
  const earlier = CHECKS.slice(0, CHECKS.indexOf(check)).map(({ id }) => id);
  expect(earlier).toEqual(expect.arrayContaining([...check.causedBy]));
});

/** The findings when these checks give these verdicts, and all others pass. */
function given(verdicts: Record<string, Partial<CheckResult>>): readonly Finding[] {
  const checks = CHECKS.map((check) => ({
    ...check,
    collectors: [],
    judge: (): CheckResult => ({ status: 'ok', reason: 'any', summary: '', remedy: 'Its own.', ...verdicts[check.id] }),
  }));
  return evaluate(checks, new SimulatedNode().assess(), []).findings;
}
const FAILING = { status: 'failing' } as const;
const UNKNOWN = { status: 'unknown' } as const;

describe('causedBy', () => {
  test.each([
    ['leads through a failing check', FAILING, ['conntrack_full', 'kube_proxy_down']],
    ['leads through an unknown check', UNKNOWN, ['conntrack_full']],
    ['ends at a check that passes', {}, []],
  ])('%s', (_, between, causedBy) => {
    const findings = given({ conntrack_full: FAILING, kube_proxy_down: between, sync_failing: FAILING });
    expect(findings.find(({ id }) => id === 'sync_failing')!.causedBy).toEqual(causedBy);
  });

  test('is empty for a check that passes, lacks a permission, or follows a mere warning', () => {
    const findings = [
      ...given({ kube_proxy_down: FAILING, dataplane_drift: { ...UNKNOWN, reason: 'denied' } }),
      ...given({ conntrack_full: { ...FAILING, severity: 'warning' }, kube_proxy_down: FAILING }),
    ];
    expect(findings.filter(({ causedBy, remedy }) => causedBy?.length !== 0 || remedy !== 'Its own.')).toEqual([]);
  });
});

describe('a full conntrack table that cuts kube-proxy off', () => {
  const node = new SimulatedNode();
  node.assess();
  node.kernel.conntrack.entries = node.kernel.conntrack.limit;
  node.kernel.conntrack_stats.drop = 9;
  node.gaps.kubeproxy = { state: 'timeout', why: 'no answer' };
  const assessment = node.assess();
  const { report } = assessment;

  test('is printed first, with its effects under it and no restart advised', () => {
    const text = formatReport(report, false);
    expect(text.split('\n')[2]).toBe('CRITICAL  conntrack_full');
    expect(text).toMatch(/^ {10}CRITICAL {2}kube_proxy_down, caused by conntrack_full$/m);
    expect(text.match(/UNKNOWN.*/g)).toEqual([expect.stringMatching(/Undecided because of this: .*sync_stale/)]);
    expect(formatReport(report, false, true)).toMatch(/^ {10}UNKNOWN {3}sync_stale, caused by conntrack_full$/m);
    expect(text).not.toMatch(/restart/i);
  });

  test('is followed by a count of the other checks, which are listed on request', () => {
    const [passing, skipped] = ['ok', 'skipped'].map((wanted) =>
      report.checks.filter(({ status }) => status === wanted),
    );
    const rest = /^(ok|skipped) /gm;
    const [brief, whole] = [formatReport(report, false), formatReport(report, false, true)];
    expect(brief).toContain(`\n${passing!.length} checks pass, and ${skipped!.length} are skipped. Add --all`);
    expect([brief.match(rest), whole.match(rest)?.length]).toEqual([null, passing!.length + skipped!.length]);
  });

  test('holds its effects on the status page', () => {
    expect(renderStatusPage(assessment, [], String)).toMatch(
      /id="conntrack_full"(?:(?!<\/section>).)*id="kube_proxy_down"/s,
    );
  });

  test.each([undefined, null])('is refused in a report that has %j for every causedBy', (causedBy) => {
    expect(isReport(report)).toBe(true);
    expect(isReport({ ...report, checks: report.checks.map((finding) => ({ ...finding, causedBy })) })).toBe(false);
  });

  test.each(['conntrack_full', ['no_such_check'], ['kube_proxy_down', 'conntrack_full']])(
    'loses no finding when a report has %j for every causedBy',
    (causedBy) => {
      const findings = report.checks.map((finding) => ({ ...finding, causedBy }) as Finding);
      expect(groupByCause(findings).map(({ effects }) => effects)).toEqual(findings.map(() => []));
    },
  );
});
