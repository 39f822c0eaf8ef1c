// From the pack to rules with placeholders. The chart is given these, and fills them in as rules.ts does.
import { type Alert, WIDESPREAD } from './alert.ts';
import { conditionRecordings, conditionTrue, type Degree, held, TRUE, UNKNOWN, withSettingsOf } from './conditions.ts';
import { ALERTS, TOPICS } from './pack.ts';
import { block, lines } from './promql.ts';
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

const GROUP = 'kube-proxy-exporter';
/** Mimir and Grafana Cloud refuse a larger group. */
const MOST_RULES_IN_A_GROUP = 20;
const KEEP_FIRING_FOR = '1m';

function rulesOfDegree(alert: Alert, condition: string, degree: Degree): Rule[] {
  const { name, scope, except } = alert;
  // Alertmanager can tie a node's alert to the widespread one only by a label that both have.
  const labels = { ...(name !== WIDESPREAD && { fault: name }), ...(degree && { degree }) };
  const expr = scope === 'monitoring' ? condition : held(alert, condition, degree);
  const rule: Rule = {
    alert: name,
    expr: except ? lines(block(expr), except) : expr,
    for: alert.for,
    keep_firing_for: alert.keepFiringFor ?? KEEP_FIRING_FOR,
    labels: { severity: degree ? 'warning' : alert.severity, ...labels },
    annotations: { summary: alert.summary, description: alert.description },
  };
  if (scope === 'monitoring') return [rule];
  return [rule, { record: TRUE, expr: withSettingsOf(name, conditionTrue(condition, degree)), labels }];
}

function rulesOf(alert: Alert): Rule[] {
  const { name, expr, mildExpr, unknownWhile } = alert;
  return [
    ...rulesOfDegree(alert, expr, ''),
    ...(mildExpr ? rulesOfDegree(alert, mildExpr, 'mild') : []),
    ...(unknownWhile ? [{ record: UNKNOWN, expr: withSettingsOf(name, unknownWhile), labels: { fault: name } }] : []),
  ];
}

/** An alert's rules stay in one group, where they are evaluated at the same moments and so see the same scrapes. */
function groupsOf(topic: string, alerts: readonly Alert[]): RuleGroup[] {
  const parts: Rule[][] = [];
  for (const rules of alerts.map(rulesOf)) {
    const last = parts.at(-1);
    if (last && last.length + rules.length <= MOST_RULES_IN_A_GROUP) last.push(...rules);
    else parts.push(rules);
  }
  return parts.map((rules, index) => ({ name: `${GROUP}-${topic}${index > 0 ? `-${index + 1}` : ''}`, rules }));
}

const shared = [...RECORDINGS, ...conditionRecordings(ALERTS)].map(({ record, expr }) => ({ record, expr }));

/** Rules with placeholders. */
export const TEMPLATE: readonly RuleGroup[] = [
  ...Object.entries(TOPICS).flatMap(([topic, alerts]) => groupsOf(topic, alerts)),
  { name: GROUP, rules: [...shared, ...ALERTS.filter(({ name }) => name === WIDESPREAD).flatMap(rulesOf)] },
];
