// Fills the settings into the rules. The chart does the same in _rules.tpl.
import { stringify } from 'yaml';
import type { AlertSettings } from './alert.ts';
import { type Settings, SEVERITIES } from './settings.ts';
import { type Rule, type RuleGroup, TEMPLATE } from './template.ts';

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
