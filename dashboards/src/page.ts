import type { Builder } from '@grafana/grafana-foundation-sdk/cog';
import * as dashboard from '@grafana/grafana-foundation-sdk/dashboard';
import { RELEASED_RUNBOOK_URL } from '../../alerts/src/links.ts';
import { DEFAULTS } from '../../alerts/src/settings.ts';
import { DATASOURCE } from './panels.ts';
import { CLUSTER } from './queries.ts';

/** Bookmarks and links hold these, so they never change. */
export const UIDS = { fleet: 'kube-proxy-exporter-fleet', node: 'kube-proxy-exporter-node' };

/** Grafana 10.0's, so that every later Grafana migrates the JSON forward. */
const SCHEMA_VERSION = 38;
const TAG = 'kube-proxy-exporter';

export interface Row {
  title: string;
  /** The clusters that it is for, if not all. Such a row starts collapsed, since Grafana 10 and 11 cannot hide one. */
  onlyFor?: string;
  panels: Builder<dashboard.Panel>[];
}

interface Page {
  uid: string;
  title: string;
  description: string;
  scope: 'many nodes' | 'one node';
  rows: Row[];
  annotations?: dashboard.AnnotationQueryBuilder[];
}

function variable(name: string, label: string, query: string): dashboard.QueryVariableBuilder {
  return new dashboard.QueryVariableBuilder(name)
    .label(label)
    .datasource(DATASOURCE)
    .query(query)
    .refresh(dashboard.VariableRefresh.OnTimeRangeChanged)
    .sort(dashboard.VariableSort.AlphabeticalAsc);
}

function withAll(builder: dashboard.QueryVariableBuilder): dashboard.QueryVariableBuilder {
  return builder.multi(true).includeAll(true).current({ selected: true, text: 'All', value: '$__all' });
}

/** An exporter that has never answered has only `up`, so its job is recognised by its name or by the default port. */
const JOBS = `query_result(count by (job) (${[
  'last_over_time(kube_proxy_exporter_build_info[$__range])',
  'up{job=~".*kube-proxy-exporter.*"}',
  'up{instance=~".+:10349"}',
].join(' or ')}))`;

function variables(scope: Page['scope']): Builder<dashboard.VariableModel>[] {
  // `.*` matches a label that is not there, as does the empty choice of a variable that has no values.
  const optional = (builder: dashboard.QueryVariableBuilder): dashboard.QueryVariableBuilder =>
    scope === 'many nodes' ? withAll(builder).allValue('.*') : builder;
  const inCluster = `job=~"$job", ${CLUSTER}=~"$cluster"`;
  return [
    new dashboard.DatasourceVariableBuilder('datasource')
      .label('Data source')
      .type('prometheus')
      // Grafana offers its default source only if both of these are the word "default".
      .current({ selected: true, text: 'default', value: 'default' }),
    // The chart replaces the `query` of these two.
    new dashboard.ConstantVariableBuilder('cluster_label').value(DEFAULTS.clusterLabel),
    new dashboard.ConstantVariableBuilder('runbook_url').value(RELEASED_RUNBOOK_URL),
    // "All" lists the jobs. With a pattern instead, `up` would count every target of Prometheus as a node.
    withAll(variable('job', 'Job', JOBS)).regex('/job="([^"]+)"/'),
    // From `up`, so that a node whose exporter is down can still be chosen.
    optional(variable('cluster', 'Cluster', `label_values(up{job=~"$job"}, ${CLUSTER})`)),
    optional(variable('node', 'Node', `label_values(up{${inCluster}}, node)`)),
    withAll(variable('instance', 'Instance', `label_values(up{${inCluster}, node=~"$node"}, instance)`)).allValue('.+'),
  ];
}

function addRow(builder: dashboard.DashboardBuilder, { title, onlyFor, panels }: Row): void {
  const row = new dashboard.RowBuilder(onlyFor ? `${title} (${onlyFor})` : title);
  // A row that holds its own panels is collapsed.
  if (onlyFor) for (const panel of panels) row.withPanel(panel);
  builder.withRow(row);
  if (!onlyFor) for (const panel of panels) builder.withPanel(panel);
}

/** The SDK sets this on every link and annotation, and Grafana 12 then hides them in a menu. */
const inPlainSight = <Control>(control: Control): Control => ({ ...control, placement: undefined });

export function page({ uid, title, description, scope, rows, annotations = [] }: Page): dashboard.Dashboard {
  const other = scope === 'one node' ? { title: 'Fleet', uid: UIDS.fleet } : { title: 'Node', uid: UIDS.node };
  const builder = new dashboard.DashboardBuilder(title)
    .uid(uid)
    .description(description)
    .tags([TAG, 'kubernetes'])
    .readonly()
    .time({ from: 'now-3h', to: 'now' })
    .refresh('1m')
    .tooltip(dashboard.DashboardCursorSync.Crosshair)
    .variables(variables(scope))
    .annotations(annotations)
    .link(
      new dashboard.DashboardLinkBuilder(other.title)
        .icon('dashboard')
        .url(`/d/${other.uid}?\${datasource:queryparam}&\${job:queryparam}&\${cluster:queryparam}`)
        .keepTime(true),
    );
  for (const row of rows) addRow(builder, row);
  const built = builder.build();
  const panels = built.panels?.flatMap((panel) => [panel, ...('panels' in panel ? panel.panels : [])]);
  for (const [index, panel] of panels?.entries() ?? []) panel.id = index + 1;
  return {
    ...built,
    schemaVersion: SCHEMA_VERSION,
    links: built.links?.map(inPlainSight),
    annotations: { list: built.annotations?.list?.map(inPlainSight) },
  };
}
