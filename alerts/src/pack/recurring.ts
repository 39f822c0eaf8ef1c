// A fault that heals before its own alert fires, again and again.
import { kubeProxyDown } from '../../../src/checks/kube-proxy-down.ts';
import { rulesMissing } from '../../../src/checks/rules-missing.ts';
import type { Check } from '../../../src/model/check.ts';
import type { Alert } from '../alert.ts';
import { LASTED } from '../conditions.ts';
import { lines, NODE, oneOf, perNode, series, TARGET, THRESHOLD } from '../promql.ts';
import { CHECK_THE_NODE, measured, ROUNDED, THE_CAUSE, THE_NODE } from '../wording.ts';
import { FOLLOWED_CHECKS } from './checks.ts';

const NAME = 'KubeProxyFaultRecurring';
const WINDOW = '30m';

// KubeProxyRestarting covers restarts. The tables' checks are not followed: they hover at their warning thresholds.
const WATCHED = FOLLOWED_CHECKS.filter((check) => check.severity !== 'info' && check !== kubeProxyDown);

/** The checks in ranks, each after all that can cause it. */
function causesFirst(checks: readonly Check[]): Check[][] {
  if (checks.length === 0) return [];
  const effects = checks.filter(({ causedBy }) => checks.some(({ id }) => causedBy.includes(id)));
  return [checks.filter((check) => !effects.includes(check)), ...causesFirst(effects)];
}

// A wipe also makes kube-proxy's next partial sync fail.
const RANKS = [[rulesMissing], ...causesFirst(WATCHED.filter((check) => check !== rulesMissing))];

function recurring(checks: readonly Check[]): string {
  const ids = checks.map(({ id }) => id);
  // increase() extrapolates.
  return `floor(increase(${series('kube_proxy_check_failures_total', oneOf('check', ids))}[${WINDOW}])) >= ${THRESHOLD}`;
}

const ofChecks = `check!="", fault!~"${NAME}|KubeProxyCheckUndecided"`;

export const faultRecurring: Alert = {
  name: NAME,
  severity: 'warning',
  // Long enough for the fault's own alert to fire, if this time it stays.
  for: '6m',
  threshold: 3,
  unit: 'count',
  firesWhen:
    'a check has started to fail as many times as the threshold in 30 minutes, and its own alert has not fired. Of a cause and its effects, only the cause counts',
  summary: 'A fault keeps coming back.',
  description:
    `On ${THE_NODE}, a brief fault keeps coming back. ${THE_CAUSE}Traffic can fail each time. ` +
    `${measured(`It began ${ROUNDED} times in 30 minutes.`)} ${CHECK_THE_NODE}`,
  expr: perNode(RANKS.map(recurring).join(`\nor on (${TARGET}) `), 'check'),
  per: 'check',
  except: lines(
    `unless on (${NODE}, check) max_over_time(${LASTED}{${ofChecks}}[${WINDOW}]) == 1`,
    `unless on (${NODE}) ${LASTED}{${ofChecks}, severity="critical"} == 1`,
  ),
};
