// What the rules remember of each alert's condition: since when it is true, and whether it was when last seen.
// Holding an alert and counting the nodes that have it both need that. No rule here reads its own result, and each
// allows for a series that another rule wrote one evaluation earlier, so the order of the rules does not matter.
import type { Alert } from './alert.ts';
import { block, CLUSTER, FOR_SECONDS, lines, MEMORY, NODE, NODE_LABELS, perNode, series } from './promql.ts';
import { type Recording, UNSEEN } from './records.ts';

export const TRUE = 'node_fault:kube_proxy_condition:true';
export const UNKNOWN = 'node_fault:kube_proxy_condition:unknown';
export const DUE_AT = 'node_fault:kube_proxy_condition:due_at';
export const LASTED = 'node_fault:kube_proxy_condition:lasted';

export type Degree = '' | 'mild';

/** A recording rule has no settings of its own, so it names the alert whose settings it takes. */
export const withSettingsOf = (alert: string, expr: string): string =>
  expr.replace(/__(SELECTOR|THRESHOLD|NODES|FOR_SECONDS|SEVERITY|ENABLED)__/g, `__${alert}.$1__`);

/** The expression of an alert's own share of TRUE. */
export function conditionTrue(condition: string, degree: Degree): string {
  const timed = block(`time() + ${FOR_SECONDS} + 0 * ${block(condition)},`, '"severity", "__SEVERITY__", "", ""');
  const graded = degree
    ? `label_replace(label_replace${timed}, "severity", "warning", "severity", "critical")`
    : `label_replace${timed}`;
  return `${graded} and on () vector(__ENABLED__) == 1`;
}

/** `min` because a second evaluator that has stopped would never write that the fault has ended. */
export const stillStanding = (labels: string, matchers: string, offset = ''): string =>
  `min by (${labels}) (last_over_time(${LASTED}{${matchers}}[${MEMORY}]${offset})) == 1`;

/** The condition, or -1 where it lasted for the alert's `for` and has not been seen to end. */
export function held({ name, scope, per }: Alert, condition: string, degree: Degree): string {
  const withPer = (labels: string): string => (per ? `${labels}, ${per}` : labels);
  const [identity, labels] = scope === 'cluster' ? [CLUSTER, CLUSTER] : [withPer(NODE), withPer(NODE_LABELS)];
  return lines(condition, `or on (${identity}) -(${stillStanding(labels, `fault="${name}", degree="${degree}"`)})`);
}

/** The rules that all alerts share. */
export function conditionRecordings(alerts: readonly Alert[]): Recording[] {
  const particulars = new Set(alerts.flatMap(({ per }) => per?.split(', ') ?? []));
  const labels = [NODE_LABELS, 'fault, severity, degree', ...particulars].join(', ');
  const began = `${TRUE} unless ${TRUE} offset 30s`;
  // A restarted exporter or kube-proxy passes some checks for up to 2 minutes before it knows better.
  const lately = (selector: string): string => `last_over_time(${selector}[200s])`;
  return [
    {
      record: UNKNOWN,
      meaning: "Present while a check is unknown, or while an alert's condition cannot be seen for another reason",
      expr: perNode(`${series('kube_proxy_check_unknown')} == 1`, 'check'),
    },
    {
      record: DUE_AT,
      meaning: 'When the condition has lasted, or will have lasted, for that `for`. It is 0 after an hour',
      expr: `min by (${labels}) ${block(`(${began})`, `or (max_over_time((${began})[1h:30s]) and ${TRUE})`, `or 0 * ${TRUE}`)}`,
    },
    {
      record: LASTED,
      meaning: '1 once it has, and 0 once it has been seen to end. The last value is the last known state',
      expr: lines(
        `(max by (${labels}) (timestamp(${TRUE})) >= bool min by (${labels}) (${DUE_AT})) == 1`,
        `or ${block(
          `0 * max by (${labels}) (last_over_time(${TRUE}[${MEMORY}]))`,
          `unless on (${labels}) last_over_time(${TRUE}[90s])`,
          `unless on (${NODE}) ${lately(UNSEEN)}`,
          `unless on (${NODE}, check) ${lately(`${UNKNOWN}{check!=""}`)}`,
          `unless on (${NODE}, fault) ${lately(`${UNKNOWN}{fault!=""}`)}`,
        )}`,
      ),
    },
  ];
}

export const TRUE_MEANING =
  "Present while the condition of the enabled alert in `fault` is true. The value is the time plus the alert's `for`";
