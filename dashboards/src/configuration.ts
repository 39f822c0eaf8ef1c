import { failingChecks } from './incident.ts';
import type { Row } from './page.ts';
import { stat } from './panels.ts';
import * as q from './queries.ts';
import { withCheckRunbook } from './runbooks.ts';
import { checkStates, STATES } from './states.ts';
import { NODE_COLUMNS, table } from './tables.ts';

const SETTINGS = q.gauge('kube_proxy_config_info', 'setting', 'value');
const SETTING = `${q.CLUSTER}, setting`;
const NODES_BY_VALUE = `count by (${SETTING}, value) (${SETTINGS})`;
const MAJORITY = `(${NODES_BY_VALUE} > on (${SETTING}) group_left () count by (${SETTING}) (${SETTINGS}) / 2)`;

const MIGRATION = 'check="nftables_migration_blocked"';

export const fleetConfigurationRow = (): Row => ({
  title: 'Configuration',
  panels: [
    table({
      title: 'Modes and versions',
      description: 'What kube-proxy last reported. Two rows for a cluster mean a rollout, or a node left behind.',
      width: 12,
      labels: { cluster: 'Cluster', mode: 'Mode', version: 'Version' },
      columns: [
        {
          heading: 'Nodes',
          query: `count by (${q.CLUSTER}, mode, version) (${q.gauge('kube_proxy_info', 'mode', 'version')})`,
        },
      ],
      sortBy: 'Nodes',
    }),
    table({
      title: 'Settings',
      description: "kube-proxy's settings that affect traffic, and how many nodes have each value.",
      width: 12,
      labels: { cluster: 'Cluster', setting: 'Setting', value: 'Set to' },
      columns: [{ heading: 'Nodes', query: NODES_BY_VALUE }],
      sortBy: 'Setting',
    }),
    table({
      title: 'Nodes whose settings differ',
      description:
        'Nodes with a value that most of the chosen nodes of their cluster do not share. Node pools may differ on purpose.',
      empty: 'None among the nodes that could be read',
      width: 12,
      labels: { ...NODE_COLUMNS, setting: 'Setting', value: 'Set to' },
      columns: [{ query: `${SETTINGS} unless on (${SETTING}, value) ${MAJORITY}` }],
      sortBy: 'Setting',
    }),
    table({
      title: 'What blocks nftables mode',
      description: 'What would stop working if kube-proxy were switched to nftables mode. Nothing is broken today.',
      empty: 'Nothing was seen on the nodes that could be read',
      width: 12,
      labels: { cluster: 'Cluster', reason: 'Reason', cause: 'Cause', runbook: 'Runbook' },
      columns: [
        {
          heading: 'Nodes',
          query: withCheckRunbook(`count by (${q.CLUSTER}, check, reason, cause) (${failingChecks(MIGRATION)})`),
        },
      ],
      sortBy: 'Nodes',
    }),
  ],
});

export const nodeConfigurationRow = (): Row => ({
  title: 'Configuration',
  panels: [
    table({
      title: 'Settings',
      description: "kube-proxy's settings that affect traffic. The fleet dashboard compares them between nodes.",
      width: 16,
      labels: { setting: 'Setting', value: 'Set to' },
      columns: [{ query: SETTINGS }],
      sortBy: 'Setting',
    }),
    stat({
      title: 'Switch to nftables mode',
      description: 'Whether something in use here would stop working in nftables mode. "Failing now" says what.',
      width: 8,
      height: 9,
      values: [
        { code: STATES.healthy.code, text: 'Nothing is seen to block it', color: 'text' },
        STATES.unknown,
        { ...STATES.info, text: 'Blocked' },
      ],
      queries: { Switch: checkStates('now', MIGRATION) },
    }),
  ],
});
