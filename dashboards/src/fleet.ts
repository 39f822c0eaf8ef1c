import { GraphDrawStyle, StackingConfigBuilder, StackingMode } from '@grafana/grafana-foundation-sdk/common';
import type { Dashboard } from '@grafana/grafana-foundation-sdk/dashboard';
import { fleetAuditRow } from './audit.ts';
import { fleetConfigurationRow } from './configuration.ts';
import { affectedServices, failingChecks, failingNow, firingAlerts, NONE_FAILS, recentEvents } from './incident.ts';
import { page, type Row, UIDS } from './page.ts';
import { graph, IPVS_ONLY, stat } from './panels.ts';
import * as q from './queries.ts';
import { withCheckRunbook } from './runbooks.ts';
import { failedInStep, nodeStates, NOT_INFO, type State, STATES } from './states.ts';
import { STRICT_ARP, VERDICTS, YES_NO } from './strict-arp.ts';
import { NODE_COLUMNS, table, USAGE, worstNodes } from './tables.ts';
import { fleetTrafficRow } from './traffic.ts';

const NO_TARGETS = 'Prometheus has no exporter to scrape';

const COUNTED: [State, string][] = [
  [STATES.healthy, 'Nodes with no alert, on which every critical and warning check was decided and none fails.'],
  [STATES.critical, 'Nodes with a critical alert or a failing critical check. Traffic is broken, or about to be.'],
  [STATES.warning, 'Nodes with a warning alert or a failing warning check, and nothing critical.'],
  [STATES.unknown, 'Nodes on which nothing is seen to fail, but a critical or warning check could not be decided.'],
  [STATES.down, 'Nodes whose exporter does not answer Prometheus, and that have no critical alert.'],
];

const REACHABLE = q.gauge('up');

const overview = (): Row => ({
  title: 'Now',
  panels: [
    stat({
      title: 'Exporters',
      description:
        "If none can be scraped, the error is on Prometheus's Targets page. The usual cause is a firewall or security group that closes port 10349 on the nodes.",
      empty: NO_TARGETS,
      width: 6,
      values: [
        { code: 0, text: 'The exporters are unreachable', color: 'red' },
        { code: 1, text: 'Some are unreachable', color: 'orange' },
        { code: 2, text: 'All are scraped', color: 'text' },
      ],
      queries: { Exporters: `max(${REACHABLE}) + min(${REACHABLE})` },
    }),
    stat({
      title: 'Nodes',
      description: 'Nodes that have a target or an alert. Each is in one of the five counts beside this.',
      empty: NO_TARGETS,
      width: 3,
      queries: { Nodes: `count(${nodeStates()})` },
    }),
    ...COUNTED.map(([{ code, text, color }, description]) =>
      stat({
        title: text,
        description,
        empty: NO_TARGETS,
        width: 3,
        color,
        queries: { [text]: `sum((${nodeStates()}) == bool ${code})` },
      }),
    ),
    firingAlerts('fleet'),
    affectedServices('fleet'),
    recentEvents('fleet'),
  ],
});

/** These graphs read every check of every node, and Prometheus refuses a query that holds 50 million samples. */
const POINTS = 200;

function statesOverTime(): ReturnType<typeof graph> {
  const panel = graph({
    title: 'Nodes by state',
    description: 'The counts above, over time. Each point counts a node in its worst state since the point before.',
    empty: NO_TARGETS,
    width: 12,
    height: 9,
    unit: 'none',
    queries: { '{{state}}': `count_values("state", ${nodeStates('step')})` },
  });
  for (const { code, text, color } of Object.values(STATES)) {
    panel.overrideByName(String(code), [
      { id: 'color', value: { mode: 'fixed', fixedColor: color } },
      { id: 'displayName', value: text },
    ]);
  }
  return panel
    .maxDataPoints(POINTS)
    .decimals(0)
    .fillOpacity(60)
    .stacking(new StackingConfigBuilder().mode(StackingMode.Normal));
}

const checks = (): Row => ({
  title: 'Checks',
  panels: [
    statesOverTime(),
    graph({
      title: 'Nodes failing each check',
      description: 'When the recent events happened. A fault counts however short it was.',
      empty: 'No failure was counted in this time range on the nodes that could be read',
      width: 12,
      height: 9,
      unit: 'none',
      queries: { '{{check}}': `count by (check) (${failedInStep([NOT_INFO], 'check')})` },
    })
      .maxDataPoints(POINTS)
      .decimals(0)
      // A line cannot show a single point.
      .drawStyle(GraphDrawStyle.Bars)
      .fillOpacity(60),
    table({
      title: 'Causes',
      description: 'How many nodes fail each check, and why. A fault on many nodes is one row here.',
      empty: NONE_FAILS,
      width: 14,
      labels: { cluster: 'Cluster', severity: 'Severity', check: 'Check', reason: 'Reason', runbook: 'Runbook' },
      columns: [
        {
          heading: 'Nodes',
          query: withCheckRunbook(`count by (${q.CLUSTER}, severity, check, reason) (${failingChecks(NOT_INFO)})`),
        },
      ],
      sortBy: 'Nodes',
    }),
    table({
      title: 'Nodes that cannot be judged',
      description: 'Nodes counted as unknown or as exporter down. They may be broken.',
      empty: 'None among the scraped nodes',
      width: 10,
      labels: NODE_COLUMNS,
      columns: [
        {
          heading: 'State',
          query: `(${nodeStates()}) >= ${STATES.unknown.code} <= ${STATES.down.code}`,
          values: Object.values(STATES),
        },
      ],
      sortBy: 'State',
    }),
    failingNow('fleet'),
  ],
});

const worst = (): Row => ({
  title: 'Worst 20 nodes',
  panels: [
    worstNodes({
      title: 'Sync wait',
      description: 'How long the oldest unserved change has waited. 0 on an idle node, however old its last sync.',
      width: 8,
      heading: 'Waiting',
      unit: 's',
      bar: { warning: 30, critical: 120, max: 120 },
      query: q.gauge('kube_proxy_sync_wait_seconds'),
    }),
    worstNodes({
      ...USAGE,
      title: 'Conntrack use',
      width: 8,
      description: 'Flows against nf_conntrack_max. A full table drops new connections.',
      query: q.usage('kube_proxy_conntrack_entries'),
    }),
    worstNodes({
      ...USAGE,
      title: 'Neighbour table use',
      width: 8,
      description: "The fuller of each node's two tables against gc_thresh3. A full one refuses new neighbours.",
      labels: { ip_family: 'Family' },
      query: `topk by (${q.NODE}) (1, ${q.usage('kube_proxy_neighbour_entries', 'ip_family')})`,
    }),
  ],
});

const ipvs = (): Row => ({
  title: 'ipsets and strict ARP',
  onlyFor: 'in IPVS mode',
  panels: [
    worstNodes({
      ...USAGE,
      title: 'ipset use',
      description: "Each node's fullest set against its maxelem. With a full set, new Services do not work.",
      width: 24,
      empty: IPVS_ONLY,
      labels: { set: 'Set' },
      query: q.inMode('ipvs', `topk by (${q.NODE}) (1, ${q.usage('kube_proxy_ipset_entries', 'set')})`),
    }),
    stat({
      title: 'IPVS nodes with strict ARP',
      description: 'On how many IPVS nodes it is needed, set in kube-proxy, and in force in the kernel.',
      empty: IPVS_ONLY,
      width: 6,
      height: 9,
      show: 'both',
      queries: {
        'IPVS nodes': `count(${q.nodesInMode('ipvs')})`,
        ...Object.fromEntries(
          (['Needed', 'Configured', 'Effective'] as const).map((name) => [
            name,
            q.countNodes(`(${STRICT_ARP[name]}) == 1`, q.nodesInMode('ipvs')),
          ]),
        ),
      },
    }),
    table({
      title: 'Strict ARP by node',
      description:
        'IPVS nodes, the wrong ones first. Needed but not effective makes every node answer for a load balancer address.',
      empty: IPVS_ONLY,
      width: 18,
      labels: NODE_COLUMNS,
      columns: Object.entries(STRICT_ARP).map(([heading, query]) => ({
        heading,
        query,
        values: heading === 'Verdict' ? VERDICTS : YES_NO,
      })),
      sortBy: 'Verdict',
    }),
  ],
});

export function fleetDashboard(): Dashboard {
  return page({
    uid: UIDS.fleet,
    title: 'kube-proxy / Fleet',
    description: "On which nodes kube-proxy's dataplane is wrong, and why.",
    scope: 'many nodes',
    rows: [overview(), checks(), fleetTrafficRow(), worst(), fleetConfigurationRow(), ipvs(), fleetAuditRow()],
  });
}
