import { AnnotationQueryBuilder, type Dashboard } from '@grafana/grafana-foundation-sdk/dashboard';
import { CHECKS } from '../../src/checks/all.ts';
import { CHOSEN_FIRING } from './alerts.ts';
import { nodeAuditRow } from './audit.ts';
import { nodeConfigurationRow } from './configuration.ts';
import { affectedServices, failingNow, firingAlerts, recentEvents } from './incident.ts';
import { conntrackRow, ipvsRow, neighboursRow } from './node-kernel.ts';
import { resourcesRow, syncRow } from './node-kube-proxy.ts';
import { page, type Row, UIDS } from './page.ts';
import { DATASOURCE, stat, timeline } from './panels.ts';
import { nodeProbesRow } from './probes.ts';
import * as q from './queries.ts';
import { checkStates, nodeStates, STATES } from './states.ts';
import { table } from './tables.ts';
import { nodeTrafficRow } from './traffic.ts';

const NOT_SCRAPED = 'This node is not scraped';

const overviewRow = (): Row => ({
  title: 'Now',
  panels: [
    stat({
      title: 'State',
      description:
        'Healthy only when the node has no alert, and every critical and warning check was decided and passes.',
      empty: NOT_SCRAPED,
      width: 6,
      values: Object.values(STATES),
      queries: { State: nodeStates() },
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
    firingAlerts('node'),
    affectedServices('node'),
    failingNow('node'),
    recentEvents('node'),
  ],
});

const CHECKS_HEIGHT = 2 + Math.ceil(CHECKS.length * 0.6);

const checksRow = (): Row => ({
  title: 'Checks',
  panels: [
    timeline({
      title: 'Check timeline',
      description:
        'The node and then each check, in its worst state since the point before. A check that does not apply shows as healthy. A gap means no scrape.',
      empty: NOT_SCRAPED,
      width: 18,
      height: CHECKS_HEIGHT,
      values: Object.values(STATES),
      queries: { 'whole node': nodeStates('step'), '{{check}}': checkStates('step') },
    }),
    table({
      title: 'Sources',
      description:
        'What the exporter could read, the failures first. Its log says why. Collectors that are off are left out.',
      width: 6,
      height: CHECKS_HEIGHT,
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
});

function annotation(name: string, color: string, title: string, query: string): AnnotationQueryBuilder {
  return new AnnotationQueryBuilder().name(name).datasource(DATASOURCE).iconColor(color).titleFormat(title).expr(query);
}

/** By uptime, since a start time is by the node's clock, and a counter's reset is missed after a long gap. */
function justStarted(uptime: string): string {
  return `${q.perNode(`min_over_time(${q.select(uptime)}[$__rate_interval])`)} < 90`;
}

const FIRING = `max by (alertname, severity) (max_over_time(${CHOSEN_FIRING}[$__rate_interval]))`;

export function nodeDashboard(): Dashboard {
  return page({
    uid: UIDS.node,
    title: 'kube-proxy / Node',
    description: "One node's checks, syncs and kernel tables.",
    scope: 'one node',
    rows: [
      overviewRow(),
      checksRow(),
      syncRow(),
      nodeTrafficRow(),
      nodeProbesRow(),
      conntrackRow(),
      neighboursRow(),
      nodeConfigurationRow(),
      resourcesRow(),
      ipvsRow(),
      nodeAuditRow(),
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
