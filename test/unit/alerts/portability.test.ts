// What every engine needs of the pack, what a reader needs, and what the first release promised.
import { describe, expect, it } from 'vitest';
import { ruleGroups } from '../../../alerts/src/rules.ts';
import { withDefaults } from '../../../alerts/src/settings.ts';
import { CHECKS } from '../../../src/checks/all.ts';
import { parseDuration } from '../../../src/lib/duration.ts';
import { outlineQuery } from '../../support/promql.ts';

const groups = ruleGroups(withDefaults({}));
const rules = groups.flatMap((group) => group.rules);
const alerts = rules.filter(({ alert }) => alert).map((rule) => [rule.alert!, rule] as const);

it('has groups of at most 20 rules, with names of their own', () => {
  for (const { name, rules: members } of groups) expect(members.length, name).toBeLessThanOrEqual(20);
  expect(new Set(groups.map(({ name }) => name)).size).toBe(groups.length);
});

it('has no rule that reads ALERTS, or its own result by any detour', () => {
  expect(JSON.stringify(rules)).not.toContain('ALERTS');
  const inputsOf = (name: string) =>
    rules.filter(({ record }) => record === name).flatMap(({ expr }) => outlineQuery(expr).metrics);
  for (const name of new Set(rules.flatMap(({ record }) => record ?? []))) {
    const inputs = new Set(inputsOf(name));
    for (const input of inputs) for (const further of inputsOf(input)) inputs.add(further);
    expect(inputs, name).not.toContain(name);
  }
});

it('has only fixed text in its labels', () => {
  for (const value of rules.flatMap(({ labels = {} }) => Object.values(labels))) expect(value).toMatch(/^[\w-]+$/);
});

describe.each(alerts)('%s', (_, { expr, annotations }) => {
  const description = annotations!.description!;

  it('is a short expression', () => {
    expect(expr.split('\n').length).toBeLessThanOrEqual(16);
  });

  it('has a short description, which names the place and ends with one command', () => {
    expect(description.length).toBeLessThan(700);
    expect(description).toMatch(/\$labels\.(node|cluster)/);
    expect(description.match(/Next, run: (kube-proxy-exporter check|kubectl get) /g)).toHaveLength(1);
  });

  it('calls only template functions that vmalert has too', () => {
    const actions = description.match(/{{.*?}}/g)!.join(' ');
    const words = actions.replaceAll(/`.*?`|".*?"|[$.][\w.]*/g, '').match(/[a-z]\w*/gi);
    const known = 'if else end with range or eq ge gt le lt printf query humanizePercentage humanizeDuration';
    expect(known.split(' ')).toEqual(expect.arrayContaining(words!));
  });
});

it("lets a dead Service's causes fire no later than it does", () => {
  const waitOf = (id: string) => {
    const { name } = CHECKS.find((check) => check.id === id)!.alert;
    return parseDuration(alerts.find(([alert]) => alert === name)![1].for!)!;
  };
  // A path must stay blocked for the grace before its check fails. Drift waits 4.5 minutes for its causes.
  const headStarts = { service_path_blocked: 30_000, dataplane_drift: 270_000, rules_missing: 0 };
  for (const [id, headStart] of Object.entries(headStarts)) {
    for (const cause of CHECKS.find((check) => check.id === id)!.causedBy)
      expect(waitOf(cause), `${cause} before ${id}`).toBeLessThanOrEqual(waitOf(id) + headStart);
  }
});

describe('the first release', () => {
  const NODE = ['cluster', 'node', 'instance'];
  const labelsOf = ({ expr }: { expr: string }) =>
    outlineQuery(expr).groupings.flatMap(({ keyword, labels }) => (keyword === 'by' ? [labels] : []));

  it('keeps its group', () => {
    expect(groups.map(({ name }) => name)).toContain('kube-proxy-exporter');
  });

  it.each([
    ['critical', 'check', 'NotResponding AddressCaptured APIUnreachable IPSetWrongType IPSetFull SyncFailing'],
    ['critical', 'check', 'SyncStale RulesMissing DataplaneDrift SysctlWrong StrictARPMisconfigured'],
    ['warning', 'check', 'ConntrackLimitLow ConntrackStaleUDP ModeLeftovers IptablesBackendSplit CheckUndecided'],
    ['info', 'check', 'ConntrackInvalidUnprotected'],
    ['critical', '', 'ConntrackTableFull'],
    ['warning', '', 'ConntrackFillingUp ConntrackWillFill ConntrackInsertsFailing ExporterDown'],
    ['warning', '', 'SyncSlow ProgrammingSlow MissingChanges Restarting'],
    ['warning', 'set', 'IPSetFillingUp'],
    ['critical', 'ip_family', 'NeighbourTableFull'],
    ['warning', 'ip_family', 'NeighbourTableFillingUp'],
    ['warning', 'collector', 'ExporterBlind'],
  ])('keeps these alerts about a node, %s, by "%s": %s', (severity, label, names) => {
    for (const name of names.split(' ').map((short) => `KubeProxy${short}`)) {
      const rule = rules.find(({ alert }) => alert === name)!;
      expect(rule.labels, name).toMatchObject({ severity, fault: name });
      expect(labelsOf(rule)[0], name).toEqual(label ? [...NODE, label] : NODE);
    }
  });

  it.each([
    ['ExporterAbsent', ['warning'], ['cluster']],
    ['ExporterMissing', ['warning'], ['cluster', 'node']],
    ['LoadBalancerStuckDeleting', ['warning'], ['cluster']],
    ['FaultWidespread', ['critical', 'warning mild'], ['cluster', 'fault']],
    ['SysctlWrong', ['critical', 'warning mild'], [...NODE, 'check']],
    ['StrictARPMisconfigured', ['critical', 'warning mild'], [...NODE, 'check']],
  ])('keeps %s', (short, forms, by) => {
    const own = rules.filter(({ alert }) => alert === `KubeProxy${short}`);
    expect(own.map(({ labels }) => [labels!.severity, labels!.degree].join(' ').trim())).toEqual(forms);
    for (const rule of own) expect(labelsOf(rule)[0]).toEqual(by);
  });

  it.each([
    ['node:kube_proxy_exporter_up:max', NODE],
    ['node:kube_proxy_exporter_up:unseen', NODE],
    ['cluster:kube_proxy_exporter_up:count', ['cluster']],
    ['node_check:kube_proxy_check_failing:held', [...NODE, 'check', 'reason', 'severity']],
    ['node_service:kube_proxy_dataplane_drifted_service:held', [...NODE, 'service_name', 'problem']],
    ['node:kube_proxy_sync_proxy_rules_last_queued_timestamp_seconds:sum', NODE],
  ])('keeps the series %s', (name, by) => {
    expect(labelsOf(rules.find(({ record }) => record === name)!)).toContainEqual(by);
  });
});
