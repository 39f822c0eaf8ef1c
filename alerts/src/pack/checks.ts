// Alerts that follow the exporter's checks, made from what each check declares. A cause fires before its effects and
// resolves after them, or they would notify in the moments when it does not inhibit them.
import { CHECKS } from '../../../src/checks/all.ts';
import type { Check, CheckAlert } from '../../../src/model/check.ts';
import { kubeProxyDown } from '../../../src/checks/kube-proxy-down.ts';
import type { Alert } from '../alert.ts';
import { block, FAILING, firing, lines, NODE, perNode, series } from '../promql.ts';
import { choose, UNCONFIRMED } from '../wording.ts';
import { describeCheck } from './check-wording.ts';

export type FollowedCheck = Check & { readonly alert: CheckAlert };

/** The checks whose alert is made here. */
export const FOLLOWED_CHECKS = CHECKS.filter((check): check is FollowedCheck => !('hasThreshold' in check.alert));

/** Only an alert that already fires is held: one failing scrape as a node shuts down must not become a page. */
function whileFailing(alert: string, matchers: readonly string[], degree: '' | 'mild'): string {
  const failing = `${FAILING}{${matchers.join(', ')}}`;
  return lines(`${failing} == 1`, `or ${block(failing, `and on (${NODE}) ${firing(alert, `degree="${degree}"`)}`)}`);
}

/** One alert for the checks that share its name. The first of them gives its severity and its times. */
function following(first: FollowedCheck, others: readonly FollowedCheck[]): Alert {
  const { name, for: wait, keepFiringFor, summary } = first.alert;
  const ids = [first, ...others].map(({ id }) => id);
  const anyOf = `check${others.length > 0 ? '=~' : '='}"${ids.join('|')}"`;
  const milder = { critical: ['severity!~"warning|info"'], warning: ['severity!="info"'], info: [] }[first.severity];
  const byCheck = Object.fromEntries(others.map((check) => [check.id, describeCheck(check)]));
  const description = others.length > 0 ? choose('$labels.check', byCheck, describeCheck(first)) : describeCheck(first);
  return {
    name,
    for: wait,
    keepFiringFor,
    summary,
    severity: first.severity,
    firesWhen: `${ids.map((id) => `\`${id}\``).join(' or ')} fails`,
    description: `${description}{{ if eq $value 0.0 }} ${UNCONFIRMED}{{ end }}`,
    expr: whileFailing(name, [anyOf, ...milder], ''),
    // Any critical check may judge a case to be only a warning, which must never page.
    mildExpr: first.severity === 'critical' ? whileFailing(name, [anyOf, 'severity="warning"'], 'mild') : undefined,
    textOnly: ['reason'],
  };
}

/**
 * A crash loop answers for moments, each of which would start `for` again, so its pauses count as down. The pause after
 * a single outage does not, or `for` would run out when kube-proxy is already back.
 */
function throughCrashLoop(alert: Alert): Alert {
  const down = `check="${kubeProxyDown.id}"`;
  const looping = block(
    `topk by (${NODE}) (1, max_over_time(${FAILING}{${down}, severity!~"warning|info"}[90s]) == 1)`,
    `and on (${NODE}) ${perNode(`resets(${series('kube_proxy_check_failing', down)}[8m]) >= 2`)}`,
  );
  return {
    ...alert,
    firesWhen: `${alert.firesWhen}, or keeps failing with pauses under 90 s`,
    expr: lines(alert.expr, `or on (${NODE}) ${looping}`),
  };
}

const criticalFirst = FOLLOWED_CHECKS.toSorted(
  (a, b) => Number(b.severity === 'critical') - Number(a.severity === 'critical'),
);

export const checkAlerts: readonly Alert[] = criticalFirst.flatMap((check) => {
  const [first, ...others] = criticalFirst.filter(({ alert }) => alert.name === check.alert.name);
  if (check !== first) return [];
  const alert = following(check, others);
  return check === kubeProxyDown ? throughCrashLoop(alert) : alert;
});
