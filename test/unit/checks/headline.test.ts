import { expect, test } from 'vitest';
import { isReport } from '../../../src/remote/answer-shapes.ts';
import { disableChecks } from '../../../src/remote/disable-checks.ts';
import { formatReport } from '../../../src/outputs/terminal/report.ts';
import type { Comparison } from '../../../src/model/audit-facts.ts';
import type { Report } from '../../../src/model/finding.ts';
import { renderStatusPage } from '../../../src/outputs/web/status-page.ts';
import { pathFacts, SimulatedNode } from '../../support/simulated-node.ts';

const COMPARED = 'Compared 312 Services with the API server.';
const TRACED = 'Traced 19 of 340 Service addresses.';
const NOT_COMPARED = 'Services were not compared with the API server.';

function audited(services: Partial<Comparison['services']> = {}): SimulatedNode {
  const node = new SimulatedNode();
  node.gaps = {};
  node.kernel.audit = {
    families: ['IPv4'],
    apiAddresses: [],
    deletingLoadBalancers: [],
    memory: { bytes: 0, budgetBytes: 1 },
    comparison: {
      services: { matching: 312, settling: 0, drifted: 0, unrecognised: 0, unchecked: 0, ...services },
      differences: {} as Comparison['differences'],
      settling: [],
      drifted: [],
      droppedByProxyBug: 0,
      graceMs: 0,
    },
  };
  node.kernel.udp_flows = { stale: { stale_backend: 0, untranslated: 0 }, examples: [] };
  node.kernel.health_checks = { ports: 0, asked: 0, wrong: [] };
  node.kernel.service_paths = pathFacts({ frontends: { sampled: 19, programmed: 340 } });
  return node;
}

const headlineOf = (report: Report) => /\): (.*)/.exec(formatReport(report, false))![1];

test('gives the coverage in the report, in a terminal and on the page', () => {
  const assessment = audited().assess();
  expect(assessment.report.coverage).toEqual({
    servicesCompared: { checked: 312, total: 312 },
    addressesTraced: { checked: 19, total: 340 },
  });
  expect(headlineOf(assessment.report)).toBe(`No fault found. ${COMPARED} ${TRACED}`);
  expect(renderStatusPage(assessment, [], String)).toContain(`<strong>No fault found.</strong> ${COMPARED} ${TRACED}`);
});

test('does not count Services that are unread, or whose difference is not yet confirmed', () => {
  const { report } = audited({ matching: 300, settling: 2, unchecked: 10 }).assess();
  expect(headlineOf(report)).toContain('Compared 300 of 312 Services');
});

test('says what is turned off', () => {
  expect(headlineOf(new SimulatedNode().assess().report)).toBe(
    `No fault found. Traced 2 Service addresses. ${NOT_COMPARED} 3 checks are turned off.`,
  );
  const report = disableChecks(audited().assess().report, ['service_path_blocked']);
  expect(Object.keys(report.coverage!)).toEqual(['servicesCompared']);
  expect(headlineOf(report)).toBe(
    `No fault found. ${COMPARED} No Service address was checked with a trace. 1 check is turned off.`,
  );
});

test('claims nothing for a check that is undecided', () => {
  const node = audited();
  node.kernel.audit!.unknownReason = { reason: 'stale_view', summary: '' };
  expect(headlineOf(node.assess().report)).toBe(
    `1 check could not be decided, and no other fails. ${TRACED} ${NOT_COMPARED}`,
  );
});

test('gives the coverage beside a fault', () => {
  const node = audited();
  node.kernel.conntrack.entries = 250_000;
  expect(headlineOf(node.assess().report)).toBe(`1 check fails. ${COMPARED} ${TRACED}`);
});

test('gives no number for a report without coverage, and refuses a coverage that is not numbers', () => {
  const { report } = audited().assess();
  expect(headlineOf({ ...report, coverage: undefined })).toBe('No fault found.');
  const reports = [undefined, { addressesTraced: { checked: '\u001b[2J', total: 1 } }, null];
  expect(reports.map((coverage) => isReport({ ...report, coverage }))).toEqual([true, false, false]);
});
