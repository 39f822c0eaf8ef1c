// Alerts that follow the exporter's checks, made from what each check declares. A cause fires before its effects and
// resolves after them, or they would notify in the moments when it does not inhibit them.
import { CHECKS } from '../../../src/checks/all.ts';
import { dataplaneDrift } from '../../../src/checks/dataplane-drift.ts';
import { kubeProxyDown } from '../../../src/checks/kube-proxy-down.ts';
import type { Problem } from '../../../src/model/audit-facts.ts';
import type { Check, CheckAlert } from '../../../src/model/check.ts';
import type { Alert } from '../alert.ts';
import { block, FOR_SECONDS, lines, minutes, oneOf, perNode, series, TARGET } from '../promql.ts';
import { CHECK_THE_NODE, LAST_KNOWN, THE_CAUSE, THE_NODE } from '../wording.ts';

export type FollowedCheck = Check & { readonly alert: CheckAlert };

/** The checks whose alert is made here. */
export const FOLLOWED_CHECKS = CHECKS.filter((check): check is FollowedCheck => !('hasThreshold' in check.alert));

const reason = (...matchers: string[]): string => series('kube_proxy_check_reason', ...matchers);
const duration = (...matchers: string[]): string => series('kube_proxy_check_failing_duration_seconds', ...matchers);

/** 1 while the check fails. 0 while it is unknown, if it had failed for long enough: a brief fault is not held. */
const failing = (matchers: string[], lasted = FOR_SECONDS): string =>
  lines(reason(...matchers), `or 0 * (${duration(...matchers)} >= ${lasted})`);

/**
 * A crash loop answers for moments, each of which would start `for` again, so its pauses count as down. The pause after
 * a single outage does not, or `for` would run out when kube-proxy is already back.
 */
function downOrLooping(matchers: string[]): string {
  const resets = `resets(${series('kube_proxy_check_failing', `check="${kubeProxyDown.id}"`)}[8m])`;
  return lines(failing(matchers), `or max_over_time(${reason(...matchers)}[90s]) and on (${TARGET}) ${resets} >= 2`);
}

const DEAD: readonly Problem[] = ['no_backends', 'missing_frontend'];
const DRIFT = `check="${dataplaneDrift.id}"`;
/** With the alert's own `for`, this is as long as the slowest of its causes takes to fire. */
const DRIFT_PATIENCE = minutes(4.5);
const youngDrift = `${duration(DRIFT)} < ${DRIFT_PATIENCE}`;

/** Drift waits for its causes to fire, unless a Service is dead and nothing points to one of them. */
function deadOrLasting(matchers: string[]): string {
  const mayWait = block(
    reason(DRIFT, `reason!~"${DEAD.join('|')}"`),
    `or max_over_time(${reason(oneOf('check', dataplaneDrift.causedBy), 'severity="critical"')}[90s])`,
    `or ${series('kube_proxy_sync_wait_seconds')} > ${minutes(0.5)}`,
    `or increase(${series('kube_proxy_api_requests_total', 'outcome!~"success|client_error"')}[2m]) > 0`,
  );
  return lines(
    `${reason(...matchers)} unless on (${TARGET}) (${youngDrift} and on (${TARGET}) ${mayWait})`,
    `or 0 * (${duration(...matchers)} >= ${DRIFT_PATIENCE})`,
  );
}

interface Particulars {
  readonly condition: (matchers: string[]) => string;
  readonly firesWhen: string;
  readonly unknownWhile?: string;
}

const USUAL: Particulars = { condition: failing, firesWhen: '' };
const PARTICULARS: Readonly<Record<string, Particulars>> = {
  [kubeProxyDown.id]: { condition: downOrLooping, firesWhen: ', or keeps failing with pauses under 90 s' },
  [dataplaneDrift.id]: {
    condition: deadOrLasting,
    firesWhen: '. It waits 4.5 minutes more, unless a Service is dead and kube-proxy shows no trouble',
    // A new exporter starts the wait again.
    unknownWhile: perNode(youngDrift),
  },
};

/** One alert for the checks that share its name. The first of them gives its severity and its times. */
function following(first: FollowedCheck, others: readonly FollowedCheck[]): Alert {
  const { name, for: wait, keepFiringFor, summary } = first.alert;
  const { condition, firesWhen, unknownWhile } = PARTICULARS[first.id] ?? USUAL;
  const ids = [first, ...others].map(({ id }) => id);
  const whileFailing = (...severity: string[]): string =>
    perNode(condition([oneOf('check', ids), ...severity]), 'check');
  const inFull = { critical: ['severity="critical"'], warning: ['severity!="info"'], info: [] }[first.severity];
  const impact = others.reduce(
    (rest, { id, alert }) => `{{ if eq $labels.check "${id}" }}${alert.impact}{{ else }}${rest}{{ end }}`,
    first.alert.impact,
  );
  return {
    name,
    for: wait,
    keepFiringFor,
    summary,
    severity: first.severity,
    firesWhen: `${ids.map((id) => `\`${id}\``).join(' or ')} fails${firesWhen}`,
    description: `On ${THE_NODE}: ${THE_CAUSE}${impact} {{ if le $value 0.0 }}${LAST_KNOWN} {{ end }}${CHECK_THE_NODE}`,
    expr: whileFailing(...inFull),
    // Any critical check may judge a case to be only a warning, which must never page.
    mildExpr: first.severity === 'critical' ? whileFailing('severity="warning"') : undefined,
    per: 'check',
    unknownWhile,
  };
}

const criticalFirst = FOLLOWED_CHECKS.toSorted(
  (a, b) => Number(b.severity === 'critical') - Number(a.severity === 'critical'),
);

export const checkAlerts: readonly Alert[] = criticalFirst.flatMap((check) => {
  const [first, ...others] = criticalFirst.filter(({ alert }) => alert.name === check.alert.name);
  return check === first ? following(check, others) : [];
});
