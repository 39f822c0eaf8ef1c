import { readdirSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { WIDESPREAD } from '../../../alerts/src/alert.ts';
import { ALERTS } from '../../../alerts/src/pack.ts';
import { ruleGroups } from '../../../alerts/src/rules.ts';
import { withDefaults } from '../../../alerts/src/settings.ts';
import { CHECKS } from '../../../src/checks/all.ts';
import { seriesNames } from '../../../src/commands/catalogue.ts';
import { exampleAlertmanager, fastRules } from '../../support/alerting.ts';
import { outlineQuery } from '../../support/promql.ts';
import { commandsIn, confirmingCommands, runbook, RUNBOOKS } from '../../support/runbooks.ts';

const settings = withDefaults({ selector: 'job="mine"', clusterLabel: 'site' });
const rules = ruleGroups(settings).flatMap((group) => group.rules);
const names = ALERTS.map(({ name }) => name);
const exported = new Map([...seriesNames(), ['up', []]]);
const foreign = new Map([
  ['ALERTS', ['alertname', 'alertstate', 'fault', 'severity', 'degree']],
  ['kube_node_status_condition', ['condition', 'status']],
  ['kube_node_info', ['os_image']],
  ['kube_node_spec_taint', ['key', 'value']],
]);

function labelsOf(metric: string): readonly string[] | undefined {
  const recording = rules.find(({ record }) => record === metric);
  return recording ? outlineQuery(recording.expr).labels : (exported.get(metric) ?? foreign.get(metric));
}

describe.each(rules.map((rule) => [rule.alert ?? rule.record, rule] as const))('%s', (_, rule) => {
  const { errors, selectors, groupings } = outlineQuery(rule.expr);
  const targetLabels = ['site', 'node', 'instance', 'job'];

  it('names only metrics and labels that exist, and selects the job', () => {
    expect(errors).toEqual([]);
    for (const { metric = '', matchers } of selectors) {
      expect(labelsOf(metric), metric).toBeDefined();
      for (const { label } of matchers) expect([...targetLabels, ...labelsOf(metric)!], metric).toContain(label);
      if (exported.has(metric)) expect(matchers).toContainEqual({ label: 'job', operator: '=', value: 'mine' });
    }
    const available = [...targetLabels, ...selectors.flatMap(({ metric = '' }) => labelsOf(metric)!)];
    for (const label of groupings.flatMap(({ labels }) => labels)) expect(available).toContain(label);
  });

  it('keeps the cluster label', () => {
    // One match only narrows what a later one compares, and the other asks whether there is any cluster at all.
    const exceptions = [rule.record?.includes('check_failing') && 'on check', rule.alert?.endsWith('Absent') && 'on '];
    const losing = groupings
      .filter(({ keyword, labels }) => ['by', 'on'].includes(keyword) && !labels.includes('site'))
      .map(({ keyword, labels }) => `${keyword} ${labels.join()}`);
    expect(losing).toEqual(exceptions.filter(Boolean));
    expect(JSON.stringify(rule)).not.toMatch(/labels\.cluster|cluster=|__[A-Z]/);
  });

  it("uses neither Prometheus's clock nor a bucket bound, which Prometheus 3 spells differently", () => {
    expect(rule.expr).not.toMatch(/\btime(stamp)?\(|\ble\s*[=!]/);
  });
});

it('has an alert for every check', () => {
  const matched = rules.flatMap(({ expr }) =>
    [...expr.matchAll(/check=~?"([^"]+)"/g)].flatMap(([, ids]) => ids!.split('|')),
  );
  expect(new Set(matched)).toEqual(new Set(CHECKS.map(({ id }) => id)));
});

it('has a check behind every critical alert about a node', () => {
  const critical = ALERTS.filter(({ name, severity }) => severity === 'critical' && name !== WIDESPREAD);
  const ofChecks = CHECKS.filter(({ severity }) => severity === 'critical').map(({ alert }) => alert.name);
  expect(new Set(critical.map(({ name }) => name))).toEqual(new Set(ofChecks));
});

it.each(['KubeProxyDataplaneDrift', 'KubeProxyRulesMissing'])('%s advises no restart, which may not help', (name) => {
  expect(ALERTS.find((alert) => alert.name === name)!.description).not.toMatch(/restart/i);
});

it("takes neither of kubernetes-mixin's names", () => {
  expect(names.filter((name) => ['KubeProxyDown', 'KubeProxyInstanceUnreachable'].includes(name))).toEqual([]);
});

it('leaves no duration at full length in the rules that the lab runs', () => {
  expect(fastRules(12)).not.toMatch(/(\[|offset |for: )\d+[smh](?!s)|\* 60\)/);
});

it('names only alerts that exist in the Alertmanager example', () => {
  const mentions = [...JSON.stringify(exampleAlertmanager()).matchAll(/(KubeProxy\w*)(?:\(([\w|]+)\)|\\")/g)];
  const mentioned = mentions.flatMap(([, stem, endings = '']) => endings.split('|').map((ending) => stem + ending));
  expect(mentioned).toContain('KubeProxyConntrackWillFill');
  expect(names).toEqual(expect.arrayContaining(mentioned));
});

describe('runbooks', () => {
  it('are one an alert', () => {
    expect(readdirSync(RUNBOOKS).toSorted()).toEqual([...names, 'README'].map((name) => `${name}.md`).toSorted());
  });

  it.each(names)('%s gives meaning, impact, confirmation, fix and risk, with kubectl alone', (name) => {
    const text = runbook(name);
    expect(text.match(/^#+ \w+$|^\*\*Risk\.\*\*/gm)?.join()).toBe(
      `# ${name},## Meaning,## Impact,## Confirm,## Fix,**Risk.**`,
    );
    expect(confirmingCommands(name)).not.toEqual([]);
    for (const { line } of commandsIn(text)) expect(line).toMatch(/^kubectl /);
    for (const { line } of confirmingCommands(name)) expect(line).not.toMatch(/sysadmin| (delete|edit|drain|-w) /);
  });
});
