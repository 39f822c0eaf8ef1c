// From the pack to rules with placeholders. The chart is given these, and fills them in as rules.ts does.
import type { Severity } from '../../src/model/check.ts';
import { type Alert, WIDESPREAD } from './alert.ts';
import { ALERTS } from './pack.ts';
import { RECORDINGS } from './records.ts';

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
