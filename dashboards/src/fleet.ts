import { StackingConfigBuilder, StackingMode } from '@grafana/grafana-foundation-sdk/common';
import type { Dashboard } from '@grafana/grafana-foundation-sdk/dashboard';
import { fleetAuditRow } from './audit.ts';
import { page, type Row, UIDS } from './page.ts';
import { graph, IPVS_ONLY, stat } from './panels.ts';
import * as q from './queries.ts';
import { STRICT_ARP, VERDICTS, YES_NO } from './strict-arp.ts';
import { NODE_COLUMNS, table, USAGE, worstNodes } from './tables.ts';
import { fleetTrafficRow } from './traffic.ts';

const NO_TARGETS = 'No exporter is scraped';
const NONE_FAILS = 'None on the nodes that could be read';

const COUNTED: [q.State, string][] = [
  [q.STATES.healthy, 'Nodes on which every critical and warning check was decided, and none fails.'],
  [q.STATES.critical, 'Nodes on which a critical check fails: traffic is broken, or about to be.'],
  [q.STATES.warning, 'Nodes on which a warning check fails, and no critical one.'],
  [q.STATES.unknown, 'Nodes on which nothing is seen to fail, but a critical or warning check could not be decided.'],
  [q.STATES.down, 'Nodes whose exporter does not answer Prometheus. Nothing is known about them.'],
];

function statesOverTime(): ReturnType<typeof graph> {
  const panel = graph({
    title: 'Nodes by state',
    description: 'The counts above, over time.',
    empty: NO_TARGETS,
    width: 12,
    height: 9,
    unit: 'none',
    queries: { '{{state}}': `count_values("state", ${q.NODE_STATE})` },
  });
  for (const [{ code, text, color }] of COUNTED) {
    panel.overrideByName(String(code), [
      { id: 'color', value: { mode: 'fixed', fixedColor: color } },
      { id: 'displayName', value: text },
    ]);
  }
  return panel.decimals(0).fillOpacity(60).stacking(new StackingConfigBuilder().mode(StackingMode.Normal));
}

const health = (): Row => [
  'Health',
  [
    stat({
      title: 'Nodes',
      description: 'Exporters that Prometheus tries to scrape. Each is in one of the five counts beside this.',
      empty: NO_TARGETS,
      width: 4,
      queries: { Nodes: `count(${q.gauge('up')})` },
    }),
    ...COUNTED.map(([{ code, text, color }, description]) =>
      stat({
        title: text,
        description,
        empty: NO_TARGETS,
        width: 4,
        color,
        queries: { [text]: q.countNodes(`(${q.NODE_STATE}) == ${code}`) },
      }),
    ),
    statesOverTime(),
    table({
      title: 'Causes',
      description: 'How many nodes fail each check, and why. A fault on many nodes is one row here.',
      empty: NONE_FAILS,
      width: 12,
      labels: { cluster: 'Cluster', severity: 'Severity', check: 'Check', reason: 'Reason' },
      columns: [
        {
          heading: 'Nodes',
          query: `count by (cluster, severity, check, reason) (${q.perNode(q.FAILING_CHECKS, 'severity', 'check', 'reason')})`,
        },
      ],
      sortBy: 'Nodes',
    }),
    table({
      title: 'Failing checks by node',
      description: 'Critical and warning checks that fail now. Click a node for its page.',
      empty: NONE_FAILS,
      width: 24,
      labels: { ...NODE_COLUMNS, severity: 'Severity', check: 'Check', reason: 'Reason' },
      columns: [{ query: q.perNode(q.FAILING_CHECKS, 'severity', 'check', 'reason') }],
      sortBy: 'Severity',
    }),
    table({
      title: 'Nodes that cannot be judged',
      description: 'Nodes counted as unknown or as exporter down. They may be broken.',
      empty: 'None among the scraped nodes',
      width: 12,
      labels: NODE_COLUMNS,
      columns: [
        {
          heading: 'State',
          query: `(${q.NODE_STATE}) >= ${q.STATES.unknown.code} <= ${q.STATES.down.code}`,
          values: Object.values(q.STATES),
        },
      ],
      sortBy: 'State',
    }),
    table({
      title: 'Modes and versions',
      description: 'What kube-proxy last reported. Two rows for a cluster mean a rollout, or a node left behind.',
      width: 12,
      labels: { cluster: 'Cluster', mode: 'Mode', version: 'Version' },
      columns: [
        {
          heading: 'Nodes',
          query: `count by (cluster, mode, version) (${q.gauge('kube_proxy_info', 'mode', 'version')})`,
        },
      ],
      sortBy: 'Nodes',
    }),
  ],
];

const worst = (): Row => [
  'Worst 20 nodes',
  [
    worstNodes({
      title: 'Sync wait',
      description: 'How long the oldest unserved change has waited. 0 on an idle node, however old its last sync.',
      heading: 'Waiting',
      unit: 's',
      bar: { warning: 30, critical: 120, max: 120 },
      query: q.gauge('kube_proxy_sync_wait_seconds'),
    }),
    worstNodes({
      ...USAGE,
      title: 'Conntrack use',
      description: 'Flows against nf_conntrack_max. A full table drops new connections.',
      query: q.usage('kube_proxy_conntrack_entries'),
    }),
    worstNodes({
      ...USAGE,
      title: 'ipset use',
      description: "Each node's fullest set against its maxelem. With a full set, new Services do not work.",
      empty: IPVS_ONLY,
      labels: { set: 'Set' },
      query: q.inMode('ipvs', `topk by (${q.NODE}) (1, ${q.usage('kube_proxy_ipset_entries', 'set')})`),
    }),
    worstNodes({
      ...USAGE,
      title: 'Neighbour table use',
      description: "The fuller of each node's two tables against gc_thresh3. A full one refuses new neighbours.",
      labels: { ip_family: 'Family' },
      query: `topk by (${q.NODE}) (1, ${q.usage('kube_proxy_neighbour_entries', 'ip_family')})`,
    }),
  ],
];

const strictArp = (): Row => [
  'Strict ARP',
  [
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
];

export function fleetDashboard(): Dashboard {
  return page({
    uid: UIDS.fleet,
    title: 'kube-proxy / Fleet',
    description: "On which nodes kube-proxy's dataplane is wrong, and why.",
    scope: 'many nodes',
    rows: [health(), worst(), fleetTrafficRow(), strictArp(), fleetAuditRow()],
  });
}
