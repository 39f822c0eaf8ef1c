// From the pack to rules, in two steps. The chart is given the result of the first, and takes the second itself.
import { stringify } from 'yaml';
import type { Severity } from '../../src/model/check.ts';
import { type Alert, type AlertSettings, WIDESPREAD } from './alert.ts';
import { ALERTS } from './pack.ts';
import { RECORDINGS } from './records.ts';
import { type Settings, SEVERITIES } from './settings.ts';

export interface Rule {
  readonly record?: string;
  readonly alert?: string;
  readonly expr: string;
  readonly for?: string;
  readonly keep_firing_for?: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
}

export interface RuleGroup {
  readonly name: string;
  readonly rules: readonly Rule[];
}

// Prometheus removes a label whose template comes out empty, after the annotations have been given it.
const TEXT_ONLY = '{{/* only in the description */}}';

// A restarted exporter or kube-proxy passes some checks for up to 2 minutes before it knows better.
const KEEP_FIRING_FOR = '3m';

function rulesOf(alert: Alert): Rule[] {
  const rule = (expr: string, severity: Severity, labels = {}): Rule => ({
    alert: alert.name,
    expr,
    for: alert.for,
    keep_firing_for: alert.keepFiringFor ?? KEEP_FIRING_FOR,
    labels: {
      severity,
      // Alertmanager can tie a node's alert to the widespread one only by a label that both have.
      ...(alert.name !== WIDESPREAD && { fault: alert.name }),
      ...labels,
      ...Object.fromEntries((alert.textOnly ?? []).map((label) => [label, TEXT_ONLY])),
    },
    annotations: {
      summary: alert.summary,
      description: alert.description,
      runbook_url: `__RUNBOOK_URL__/${alert.name}.md`,
    },
  });
  const mild = alert.mildExpr ? [rule(alert.mildExpr, 'warning', { degree: 'mild' })] : [];
  return [rule(alert.expr, alert.severity), ...mild];
}

/** Rules with placeholders. They are one group because each reads what those before it have just written. */
export const TEMPLATE: readonly RuleGroup[] = [
  {
    name: 'kube-proxy-exporter',
    rules: [...RECORDINGS.map(({ record, expr }) => ({ record, expr })), ...ALERTS.flatMap(rulesOf)],
  },
];

function fill(text: string, settings: Settings, own?: AlertSettings): string {
  const values: Record<string, string | number | undefined> = {
    SELECTOR: settings.selector,
    KUBE_STATE_METRICS_SELECTOR: settings.kubeStateMetricsSelector,
    CLUSTER_LABEL: settings.clusterLabel,
    RUNBOOK_URL: settings.runbookUrl.replace(/\/$/, ''),
    THRESHOLD: own?.threshold,
    NODES: own?.nodes,
  };
  return text
    .replaceAll(', __KUBE_STATE_METRICS_SELECTOR__', (token) => (settings.kubeStateMetricsSelector ? token : ''))
    .replace(/__([A-Z][A-Z_]*?)__/g, (token, name: string) => {
      if (values[name] === undefined) throw new Error(`no setting stands for ${token}`);
      return String(values[name]);
    });
}

function configure(rule: Rule, settings: Settings): Rule[] {
  const own = settings.alerts[rule.alert ?? ''];
  const expr = fill(rule.expr, settings, own);
  if (!own) return [{ ...rule, expr }];
  if (!own.enabled) return [];
  const limits = [own.severity, settings.maxSeverity, rule.labels?.degree ? 'warning' : 'critical'];
  const severity = SEVERITIES.find((candidate) => limits.includes(candidate)) ?? own.severity;
  const annotations = Object.entries(rule.annotations ?? {}).map(([key, text]) => [key, fill(text, settings, own)]);
  return [
    {
      ...rule,
      expr,
      for: own.for,
      labels: { ...settings.labels, ...rule.labels, severity },
      annotations: Object.fromEntries(annotations) as Rule['annotations'],
    },
  ];
}

export function ruleGroups(settings: Settings): RuleGroup[] {
  return TEMPLATE.map(({ name, rules }) => ({ name, rules: rules.flatMap((rule) => configure(rule, settings)) }));
}

export function toYaml(content: object): string {
  const header = '# Generated from alerts/src: do not edit. docs/alerts.md shows how to change a setting.\n';
  return header + stringify(content, { lineWidth: 0, aliasDuplicateObjects: false });
}
