import { AnnotationQueryBuilder, type Dashboard } from '@grafana/grafana-foundation-sdk/dashboard';
import { CHECKS } from '../../src/checks/all.ts';
import { nodeAuditRow } from './audit.ts';
import { arpRow, conntrackRow, ipvsRow } from './node-kernel.ts';
import { resourcesRow, syncRow } from './node-kube-proxy.ts';
import { page, type Row, UIDS } from './page.ts';
import { DATASOURCE, stat, timeline } from './panels.ts';
import * as q from './queries.ts';
import { table } from './tables.ts';
import { nodeTrafficRow } from './traffic.ts';

const NOT_SCRAPED = 'This node is not scraped';

const checksRow = (): Row => [
  'Checks',
  [
    stat({
      title: 'State',
      description: 'Healthy only when every critical and warning check was decided, and none fails.',
      empty: NOT_SCRAPED,
      width: 6,
      values: Object.values(q.STATES),
      queries: { State: q.NODE_STATE },
    }),
    stat({
      title: 'Mode and version',
      description: 'What kube-proxy last reported.',
      width: 6,
      show: 'name',
      queries: { '{{mode}} {{version}}': q.gauge('kube_proxy_info', 'mode', 'version') },
    }),
    stat({
      title: "kube-proxy's own probe",
      description: 'Its /livez. It stays at 200 through many faults, so it does not count toward the state.',
      width: 6,
      values: [
        { code: 0, text: 'Failing', color: 'red' },
        { code: 1, text: 'Passing', color: 'text' },
      ],
      queries: { Probe: q.gauge('kube_proxy_live') },
    }),
    stat({
      title: 'kube-proxy uptime',
      description: 'Measured on the node.',
      width: 6,
      unit: 's',
      queries: { Uptime: q.gauge('kube_proxy_process_uptime_seconds') },
    }),
    timeline({
      title: 'Check timeline',
      description:
        'The node, and then each check. A check that does not apply shows as healthy. A gap means no scrape.',
      empty: NOT_SCRAPED,
      width: 24,
      height: 2 + Math.ceil(CHECKS.length * 0.6),
      values: Object.values(q.STATES),
      queries: { 'whole node': q.NODE_STATE, '{{check}}': q.checkStates() },
    }),
    table({
      title: 'Failing now',
      description: "The exporter's status page and `check` give what was observed, and the fix.",
      empty: 'None among the checks that could be decided',
      width: 16,
      height: 6,
      labels: { severity: 'Severity', check: 'Check', reason: 'Reason' },
      columns: [{ query: `max by (severity, check, reason) (${q.select('kube_proxy_check_reason')})` }],
      sortBy: 'Severity',
    }),
    table({
      title: 'Sources',
      description:
        'What the exporter could read, the failures first. Its log says why. Collectors that are off are left out.',
      width: 8,
      height: 6,
      labels: { collector: 'Collector' },
      columns: [
        {
          heading: 'Read',
          query: `1 - min by (collector) (${q.select('kube_proxy_exporter_collector_success')})`,
          values: [
            { code: 0, text: 'Yes', color: 'green' },
            { code: 1, text: 'No', color: 'red' },
          ],
        },
      ],
      sortBy: 'Read',
    }),
  ],
];

function annotation(name: string, color: string, title: string, query: string): AnnotationQueryBuilder {
  return new AnnotationQueryBuilder().name(name).datasource(DATASOURCE).iconColor(color).titleFormat(title).expr(query);
}

/** By uptime, since a start time is by the node's clock, and a counter's reset is missed after a long gap. */
function justStarted(uptime: string): string {
  return `${q.perNode(`min_over_time(${q.select(uptime)}[$__rate_interval])`)} < 90`;
}

/** An alert need not keep the job and instance labels, so those choices apply through `up`. */
const FIRING = `max by (alertname, severity) (
  ALERTS{alertname=~"KubeProxy.+", alertstate="firing", cluster=~"$cluster", node=~"$node"}
  and on (cluster, node) ${q.select('up')})`;

export function nodeDashboard(): Dashboard {
  return page({
    uid: UIDS.node,
    title: 'kube-proxy / Node',
    description: "One node's checks, syncs and kernel tables.",
    scope: 'one node',
    rows: [
      checksRow(),
      syncRow(),
      nodeTrafficRow(),
      nodeAuditRow(),
      conntrackRow(),
      arpRow(),
      ipvsRow(),
      resourcesRow(),
    ],
    annotations: [
      annotation('Alerts', 'red', '{{alertname}}', FIRING).tagKeys('severity'),
      annotation('kube-proxy restarts', 'blue', 'kube-proxy started', justStarted('kube_proxy_process_uptime_seconds')),
      annotation(
        'Exporter restarts',
        'gray',
        'The exporter started',
        justStarted('kube_proxy_exporter_uptime_seconds'),
      ),
    ],
  });
}
