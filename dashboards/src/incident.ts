// The panels at the top of both dashboards: what is firing, what fails and why, and what failed earlier.
import type { PanelBuilder as TableBuilder } from '@grafana/grafana-foundation-sdk/table';
import { CHOSEN_FIRING } from './alerts.ts';
import * as q from './queries.ts';
import { withAlertRunbook, withCheckRunbook } from './runbooks.ts';
import { NOT_INFO } from './states.ts';
import { NODE_COLUMNS, table } from './tables.ts';

type Scope = 'fleet' | 'node';

const CHECK = `${q.NODE}, check`;

export const NONE_FAILS = 'None among the checks that could be decided';

const nodeColumns = (scope: Scope): Record<string, string> => (scope === 'fleet' ? NODE_COLUMNS : {});

/** One series for each check of a node. Two exporter pods, or two moments, can word a cause differently. */
const oneCause = (causes: string): string => `topk by (${CHECK}) (1, ${q.perNode(causes, 'check', 'reason', 'cause')})`;

/** Adds the reason and the cause to the rows that have one. */
function withCause(rows: string, causes: string): string {
  return `(${rows}) + on (${CHECK}) group_left (reason, cause) 0 * ${oneCause(causes)}
or on (${CHECK}) (${rows})`;
}

/** Each check whose last decided result is a failure, at its worst severity, with the seconds for which it has failed. */
export function failingChecks(...matchers: string[]): string {
  const at = (severity: string): string =>
    q.perNode(
      q.select('kube_proxy_check_failing_duration_seconds', `severity="${severity}"`, ...matchers),
      'check',
      'severity',
    );
  const timed = ['critical', 'warning', 'info'].map(at).join(` or on (${CHECK}) `);
  return withCause(timed, q.select('kube_proxy_check_cause', ...matchers));
}

export function firingAlerts(scope: Scope): TableBuilder {
  return table({
    title: 'Firing alerts',
    description:
      'What Prometheus says is firing, including alerts that Alertmanager inhibits or silences. A row with no node is about the whole cluster.',
    empty: 'None is firing, or this data source does not have the alert rules',
    width: 12,
    height: 8,
    labels: { severity: 'Severity', alertname: 'Alert', ...nodeColumns(scope), runbook: 'Runbook' },
    columns: [{ query: withAlertRunbook(CHOSEN_FIRING) }],
    sortBy: 'Severity',
  });
}

function affected(): string {
  const columns = (query: string, service: string, problem: string): string =>
    q.relabel(q.relabel(query, 'service_name', service, 'services'), 'problem', '$1', problem);
  const blocked = q.gauge('kube_proxy_service_path_blocked_services', 'services', 'obstacle');
  const named = `${q.gauge('kube_proxy_dataplane_drifted_service', 'service_name', 'problem')}
or ${q.perNode(columns(blocked, '$1', 'obstacle'), 'service_name', 'problem')}`;
  const critical = q.perNode(q.select('kube_proxy_check_failing_duration_seconds', 'severity="critical"'), 'check');
  const unnamed = q.perNode(columns(critical, 'Not named', 'check'), 'service_name', 'problem');
  return `${named}\nor on (${q.NODE}) ${unnamed}`;
}

export function affectedServices(scope: Scope): TableBuilder {
  const labels = { service_name: 'Service', problem: 'Problem' };
  return table({
    title: 'Affected Services',
    description:
      'Services that have drifted or whose path is blocked. A node names only its worst. "Not named" is a critical fault that can affect any Service on the node.',
    empty: 'None is named by the nodes that could be read',
    width: 12,
    height: 8,
    ...(scope === 'fleet'
      ? {
          labels: { cluster: 'Cluster', ...labels },
          columns: [{ heading: 'Nodes', query: `count by (${q.CLUSTER}, service_name, problem) (${affected()})` }],
          sortBy: 'Nodes',
        }
      : { labels, columns: [{ query: affected() }], sortBy: 'Service' }),
  });
}

export function failingNow(scope: Scope): TableBuilder {
  const failing = scope === 'fleet' ? failingChecks(NOT_INFO) : failingChecks();
  return table({
    title: scope === 'fleet' ? 'Failing checks by node' : 'Failing now',
    description:
      'A check stays here until it is seen to pass, even if it can no longer be decided. The `check` command gives what was observed, and the fix.',
    empty: NONE_FAILS,
    width: 24,
    height: 7,
    labels: {
      ...nodeColumns(scope),
      severity: 'Severity',
      check: 'Check',
      reason: 'Reason',
      cause: 'Cause',
      runbook: 'Runbook',
    },
    columns: [
      {
        heading: 'Failing for',
        unit: 's',
        query: withCheckRunbook(failing),
      },
    ],
    sortBy: 'Severity',
  });
}

export function recentEvents(scope: Scope): TableBuilder {
  const inRange = (counter: string): string => q.perNode(`increase(${q.select(counter, NOT_INFO)}[$__range])`, 'check');
  const failures = inRange('kube_proxy_check_failures_total');
  const seconds = inRange('kube_proxy_check_failing_seconds_total');
  const failed = `${seconds} > 0`;
  const causes = `count_over_time(${q.select('kube_proxy_check_cause')}[$__range])`;
  return table({
    title: 'Recent events',
    description:
      'The checks that failed in this time range, even between two scrapes, and the cause that was scraped most often. The numbers are estimates. The `check` command gives the time and cause of each event.',
    empty: 'No failure was counted in this time range on the nodes that could be read',
    width: 24,
    height: 7,
    labels: { ...nodeColumns(scope), check: 'Check', cause: 'Cause', runbook: 'Runbook' },
    columns: [
      { heading: 'New failures', query: `round(${failures}) and ${failed}` },
      { heading: 'Time failing', unit: 's', query: withCheckRunbook(withCause(failed, causes)) },
    ],
    sortBy: 'Time failing',
  });
}
