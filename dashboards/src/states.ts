// The state of each node and of each check, as a number that a panel can colour.
import { CHECKS } from '../../src/checks/all.ts';
import type { Severity } from '../../src/model/check.ts';
import { alertedNodes } from './alerts.ts';
import { gauge, perNode, select } from './queries.ts';

/** A node's highest code wins. `unknown` must be 1 and `healthy` 0, the values of kube_proxy_check_unknown. */
export const STATES = {
  healthy: { code: 0, text: 'Healthy', color: 'green' },
  unknown: { code: 1, text: 'Unknown', color: 'purple' },
  brief: { code: 1.5, text: 'Failed briefly', color: 'super-light-red' },
  down: { code: 2, text: 'Exporter down', color: 'orange' },
  warning: { code: 3, text: 'Warning', color: 'yellow' },
  critical: { code: 4, text: 'Critical', color: 'red' },
  info: { code: 5, text: 'Info', color: 'blue' },
} as const;
export type State = (typeof STATES)[keyof typeof STATES];

const INFO_CHECKS = CHECKS.filter(({ severity }) => severity === 'info').map(({ id }) => id);
export const NOT_INFO = `check!~"${INFO_CHECKS.join('|')}"`;

/** A graph has one point for each step, and a step can be hours long. `step` shows the worst since the last point. */
type Span = 'now' | 'step';

const worst = (selector: string, span: Span): string =>
  span === 'now' ? selector : `max_over_time(${selector}[$__rate_interval])`;

/** The duration stays while a failing check is unknown. */
function failingAs(severity: Severity, span: Span, matchers: string[], ...labels: string[]): string {
  const failing = worst(
    select('kube_proxy_check_failing_duration_seconds', `severity="${severity}"`, ...matchers),
    span,
  );
  return `${perNode(failing, ...labels)} * 0 + ${STATES[severity].code}`;
}

/** The exporter counts a fault that begins and ends between two scrapes. */
export function failedInStep(matchers: string[], ...labels: string[]): string {
  const seconds = select('kube_proxy_check_failing_seconds_total', ...matchers);
  return perNode(`increase(${seconds}[$__rate_interval]) > 0`, ...labels);
}

const briefly = (span: Span, matchers: string[], ...labels: string[]): string[] =>
  span === 'now' ? [] : [`${failedInStep(matchers, ...labels)} * 0 + ${STATES.brief.code}`];

/** One state code for every node. */
export function nodeStates(span: Span = 'now'): string {
  const up = span === 'now' ? gauge('up') : perNode(`min_over_time(${select('up')}[$__rate_interval])`);
  const { critical, warning, unknown, down } = STATES;
  // `or` keeps the first three, because each has a label of its own. Of the others, it keeps the first that has the node.
  const signs = [
    alertedNodes({ critical: critical.code, warning: warning.code, unknown: unknown.code }),
    failingAs('critical', span, [], 'severity'),
    failingAs('warning', span, [], 'severity'),
    `(${up} == 0) + ${down.code}`,
    ...briefly(span, [NOT_INFO]),
    perNode(select('kube_proxy_check_unknown', NOT_INFO)),
  ];
  // An exporter that answers with no checks is unknown.
  return `${perNode(signs.join('\nor '))}\nor ${gauge('up')}`;
}

/** One state code for each check of each node. */
export function checkStates(span: Span, ...matchers: string[]): string {
  return [
    ...(['critical', 'warning', 'info'] as const).map((severity) => failingAs(severity, span, matchers, 'check')),
    ...briefly(span, matchers, 'check'),
    perNode(worst(select('kube_proxy_check_unknown', ...matchers), span), 'check'),
  ].join('\nor ');
}
