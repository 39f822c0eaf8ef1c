// The example configuration in a real Alertmanager. Each incident is a cluster of its own.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { ruleGroups } from '../../../alerts/src/rules.ts';
import { withDefaults } from '../../../alerts/src/settings.ts';
import { Webhook } from '../../lab/harness/alertmanager.ts';
import { waitFor } from '../../lab/harness/wait.ts';
import { ALERTS_FOLDER, exampleAlertmanager, fastAlertmanager } from '../../support/alerting.ts';
import { type LocalAlertmanager, startAlertmanager } from './local-alertmanager.ts';

type Labels = Record<string, string>;

const RULES = ruleGroups(withDefaults({ runbookUrl: 'https://wiki.example' })).flatMap(({ rules }) => rules);
const webhook = new Webhook();
let alertmanager: LocalAlertmanager;

beforeAll(async () => {
  await webhook.start();
  const config: any = fastAlertmanager(40, webhook.url, { text: true });
  const [{ routing_key_file: _, ...pagerDuty }] = exampleAlertmanager().receivers[0].pagerduty_configs;
  config.receivers[0].pagerduty_configs = [{ ...pagerDuty, routing_key: 'test', url: `${webhook.url}/pagerduty` }];
  alertmanager = await startAlertmanager(config);
});

afterAll(async () => {
  await alertmanager?.stop();
  webhook.stop();
});

/** An alert with the labels that its rule gives it. */
function alert(name: string, labels: Labels) {
  const { alert: alertname, labels: own, annotations } = RULES.find((rule) => rule.alert === `KubeProxy${name}`)!;
  return {
    labels: { alertname, fault: own!.fault, severity: own!.severity, ...labels },
    annotations: { ...annotations, summary: `${name} in short.`, description: `The cause of ${name}.` },
  };
}
type Posted = ReturnType<typeof alert>;

const on = (node: string, names: string, labels = {}) =>
  names.split(' ').map((name) => alert(name, { node, ...labels }));
const widespread = (name: string, labels = {}) => alert('FaultWidespread', { fault: `KubeProxy${name}`, ...labels });
const fleet = (names: string) => Array.from({ length: 200 }, (_, index) => on(`n${index}`, names)).flat();

const post = (cluster: string, alerts: Posted[], endsAt?: Date): Promise<void> =>
  alertmanager.post(alerts.map((each) => ({ ...each, endsAt, labels: { ...each.labels, cluster } })));

function received(cluster: string): string[] {
  return webhook.notifications
    .filter(({ groupLabels }) => groupLabels && (groupLabels.cluster ?? '') === cluster)
    .map(({ receiver, status, groupLabels: { node, instance }, alerts }) => {
      const faults = alerts.map(({ labels }) => labels.fault!.replace('KubeProxy', '')).toSorted();
      return `${receiver} ${status} ${node ?? instance ?? 'cluster'} ${faults.join()}`;
    });
}

/** An alert that is posted later is notified later, so once it has arrived nothing more is on its way. */
async function notifications(cluster: string, alerts: Posted[]): Promise<string[]> {
  await post(cluster, alerts);
  for (const marker of [`after-${cluster}`, `long-after-${cluster}`]) {
    await post(marker, on('marker', 'SyncSlow'));
    await waitFor('the marker', () => received(marker).length);
  }
  return received(cluster).toSorted();
}

const incidents: [string, Posted[], string[]][] = [
  [
    'kube-proxy down, over stale',
    on('n1', 'SyncStale DataplaneDrift Restarting NotResponding'),
    ['pager firing n1 NotResponding'],
  ],
  [
    'failing, over stale and drift',
    on('n1', 'SyncStale DataplaneDrift ConntrackStaleUDP SyncFailing'),
    ['pager firing n1 SyncFailing'],
  ],
  [
    'a full conntrack table, over its side effects',
    on(
      'n1',
      'ConntrackFillingUp ConntrackWillFill ConntrackInsertsFailing NotResponding ExporterDown ConntrackTableFull',
    ),
    ['pager firing n1 ConntrackTableFull'],
  ],
  [
    'a full neighbour table, over its warning in that family alone',
    [
      ...on('n1', 'NeighbourTableFillingUp NeighbourTableFull', { ip_family: 'IPv4' }),
      ...on('n1', 'NeighbourTableFillingUp', { ip_family: 'IPv6' }),
    ],
    ['pager firing n1 NeighbourTableFull', 'queue firing n1 NeighbourTableFillingUp'],
  ],
  ['a full ipset', on('n1', 'IPSetFillingUp DataplaneDrift IPSetFull'), ['pager firing n1 IPSetFull']],
  ['a wrong ipset', on('n1', 'SyncStale RulesMissing IPSetWrongType'), ['pager firing n1 IPSetWrongType']],
  [
    'a captured address',
    on('n1', 'APIUnreachable MissingChanges AddressCaptured'),
    ['pager firing n1 AddressCaptured'],
  ],
  ['a wrong node name', on('n1', 'DataplaneDrift NodeNameMismatch'), ['pager firing n1 NodeNameMismatch']],
  [
    'a mild cause, which hides a warning and no page',
    [...on('n1', 'APIUnreachable', { severity: 'warning', degree: 'mild' }), ...on('n1', 'SyncSlow SyncStale')],
    ['pager firing n1 SyncStale', 'queue firing n1 APIUnreachable'],
  ],
  ['a dead watch', on('n1', 'MissingChanges DataplaneDrift'), ['pager firing n1 DataplaneDrift']],
  ['a blind exporter', on('n1', 'CheckUndecided ExporterBlind'), ['queue firing n1 ExporterBlind']],
  [
    'a cause and its effect on 200 nodes',
    [...fleet('SyncStale SyncFailing'), widespread('SyncStale'), widespread('SyncFailing')],
    ['pager firing cluster SyncFailing'],
  ],
  [
    'a widespread warning, which hides no page',
    [
      ...fleet('ModeLeftovers'),
      ...['ModeLeftovers', 'StrictARPMisconfigured'].map((name) => widespread(name, { severity: 'warning' })),
      ...on('n7', 'StrictARPMisconfigured'),
    ],
    [
      'pager firing n7 StrictARPMisconfigured',
      'queue firing cluster ModeLeftovers',
      'queue firing cluster StrictARPMisconfigured',
    ],
  ],
  [
    'a cause on one node, which hides nothing on another',
    [...on('n1', 'NotResponding'), ...on('n2', 'SyncStale')],
    ['pager firing n1 NotResponding', 'pager firing n2 SyncStale'],
  ],
  ['the same node name in a cluster that has no cause', on('n1', 'SyncStale'), ['pager firing n1 SyncStale']],
  ['unrelated faults on one node', on('n1', 'SysctlWrong RulesMissing'), ['pager firing n1 RulesMissing,SysctlWrong']],
  ['information', on('n1', 'ConntrackInvalidUnprotected'), []],
];

it('accepts the example as it is shipped', () => {
  expect(String(execFileSync('amtool', ['check-config', join(ALERTS_FOLDER, 'alertmanager.yaml')]))).toContain(
    'SUCCESS',
  );
});

describe.concurrent('one incident is one notification', () => {
  it.for(incidents)('%s', async ([cluster, alerts, expected]) => {
    expect(await notifications(cluster, alerts)).toEqual(expected);
  });

  it('with neither a cluster nor a node label', async () => {
    const alerts = [
      ...on('', 'SyncStale SyncFailing', { instance: 'a:1' }),
      ...on('', 'SyncStale', { instance: 'b:1' }),
    ];
    expect(await notifications('', alerts)).toEqual(['pager firing a:1 SyncFailing', 'pager firing b:1 SyncStale']);
  });

  it('and is written for people, and resolved under the same key', async () => {
    const alerts = on('n3', 'RulesMissing SysctlWrong');
    const sent = (path: string): any[] =>
      webhook.notifications.filter((each) => each.path === path && JSON.stringify(each).includes('n3 in prod'));
    await post('prod', alerts);
    await waitFor('the page', () => sent('/pagerduty').length);
    await post('prod', alerts, new Date());
    await waitFor('its resolution', () => sent('/pagerduty').length === 2 && sent('/text').length === 2);

    const [opened, closed] = sent('/pagerduty');
    expect(closed).toMatchObject({ event_action: 'resolve', dedup_key: opened.dedup_key });
    const title = '[FIRING] KubeProxyRulesMissing and 1 more on n3 in prod';
    const text = `CRITICAL: RulesMissing in short.
The cause of RulesMissing.
Runbook: https://wiki.example/KubeProxyRulesMissing.md
CRITICAL: SysctlWrong in short.
The cause of SysctlWrong.
Runbook: https://wiki.example/KubeProxySysctlWrong.md
`;
    expect(opened.payload).toMatchObject({ summary: title, custom_details: { firing: text } });
    expect(sent('/text').map(({ attachments }) => attachments[0])).toMatchObject([
      { title, text },
      {
        title: title.replace('FIRING', 'RESOLVED'),
        text: expect.stringContaining('Resolved: KubeProxyRulesMissing no longer fires.'),
      },
    ]);
  });
});
