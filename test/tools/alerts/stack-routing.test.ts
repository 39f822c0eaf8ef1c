// The chart's alerts and inhibitions in a real Alertmanager, configured as kube-prometheus-stack and its operator would.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import type { InhibitRule } from '../../../alerts/src/inhibitions.ts';
import type { Rule } from '../../../alerts/src/template.ts';
import { REPO } from '../../../deploy/src/helm.ts';
import { Webhook } from '../../lab/harness/alertmanager.ts';
import { waitFor } from '../../lab/harness/wait.ts';
import { only, render } from '../../lab/image/rendered.ts';
import { WITH_ALERTMANAGER_CONFIG } from '../../support/chart.ts';
import { schemaProblems } from '../operator-schemas/index.ts';
import { startAlertmanager } from './local-alertmanager.ts';

type Labels = Record<string, string>;

const objects = render({}, WITH_ALERTMANAGER_CONFIG);
const RULES: Rule[] = only(objects, 'PrometheusRule').spec.groups.flatMap(({ rules }: any) => rules);
const INHIBITIONS = only(objects, 'AlertmanagerConfig');

const DOCS = readFileSync(join(REPO, 'docs/routing.md'), 'utf8');
const documented = (part: string) =>
  parse([...DOCS.matchAll(/```yaml\n(.*?)```/gs)].find(([, block]) => block!.includes(part))![1]!);
const ROUTE = documented('kind: AlertmanagerConfig');

const STOCK_INHIBITIONS = [
  {
    source_matchers: ['severity = critical'],
    target_matchers: ['severity =~ warning|info'],
    equal: ['namespace', 'alertname'],
  },
  { source_matchers: ['severity = warning'], target_matchers: ['severity = info'], equal: ['namespace', 'alertname'] },
  { source_matchers: ['alertname = InfoInhibitor'], target_matchers: ['severity = info'], equal: ['namespace'] },
  { target_matchers: ['alertname = InfoInhibitor'] },
];

/** The operator confines each part of an AlertmanagerConfig to the object's own namespace. */
const confined = (matchers: InhibitRule['sourceMatch'], { namespace }: { namespace?: string }): string[] => [
  ...matchers.map(({ name, matchType, value }) => `${name}${matchType}"${value}"`),
  `namespace="${namespace}"`,
];
const OUR_INHIBITIONS = INHIBITIONS.spec.inhibitRules.map(({ sourceMatch, targetMatch, equal }: InhibitRule) => ({
  source_matchers: confined(sourceMatch, INHIBITIONS.metadata),
  target_matchers: confined(targetMatch, INHIBITIONS.metadata),
  equal,
}));

/** The stock route, with the route of the docs before its own, and a shorter wait. */
function stackConfig(url: string, inhibitions: object[]): object {
  const { matchers, groupBy } = ROUTE.spec.route;
  const ours = { receiver: 'team', matchers: confined(matchers, ROUTE.metadata), group_by: groupBy, continue: true };
  return {
    inhibit_rules: inhibitions,
    route: {
      receiver: 'null',
      group_by: ['namespace'],
      group_wait: '1s',
      routes: [ours, { receiver: 'null', matchers: ['alertname = "Watchdog"'] }],
    },
    receivers: [{ name: 'null' }, { name: 'team', webhook_configs: [{ url }] }],
  };
}

/** With the labels that the chart's rule gives it. */
function alert(name: string, labels: Labels, degree?: 'mild'): Labels {
  const rule = RULES.find((each) => each.alert === `KubeProxy${name}` && each.labels!.degree === degree)!;
  return { alertname: rule.alert!, ...rule.labels, ...labels };
}
const on = (node: string, names: string) => names.split(' ').map((name) => alert(name, { node }));

const webhook = new Webhook();
beforeAll(() => webhook.start());
afterAll(() => webhook.stop());

let runs = 0;
async function notified(inhibitions: object[], alerts: Labels[]): Promise<string[]> {
  const path = `/${++runs}`;
  const received = () =>
    webhook.notifications
      .filter((each) => each.path === path)
      .flatMap((each) =>
        each.alerts.map(({ labels }) => `${labels.node ?? 'cluster'} ${labels.fault!.replace('KubeProxy', '')}`),
      );
  const alertmanager = await startAlertmanager(stackConfig(`${webhook.url}${path}`, inhibitions));
  try {
    await alertmanager.post(alerts.map((labels) => ({ labels })));
    // An alert that is posted later is notified later, so once it has arrived nothing more is on its way.
    for (const marker of ['marker-1', 'marker-2']) {
      await alertmanager.post([{ labels: alert('IPSetFillingUp', { node: marker }) }]);
      await waitFor('the marker', () => received().some((each) => each.startsWith(marker)));
    }
  } finally {
    await alertmanager.stop();
  }
  return received()
    .filter((each) => !each.startsWith('marker'))
    .sort();
}

describe.concurrent("with the stack's stock configuration", () => {
  const installed = [...STOCK_INHIBITIONS, ...OUR_INHIBITIONS];
  const incident = [...on('n1', 'SyncStale DataplaneDrift SyncSlow SyncFailing'), ...on('n2', 'SyncStale')];

  it("the cause is notified, none of its effects, and another node's fault", async () => {
    expect(await notified(installed, incident)).toEqual(['n1 SyncFailing', 'n2 SyncStale']);
  });

  it("every effect is notified without the chart's inhibitions", async () => {
    expect(await notified(STOCK_INHIBITIONS, incident)).toHaveLength(incident.length);
  });

  it('a fault on many nodes is one alert', async () => {
    const nodes = ['n1', 'n2', 'n3'].flatMap((node) => on(node, 'SyncStale SyncFailing'));
    const widespread = ['SyncStale', 'SyncFailing'].map((name) =>
      alert('FaultWidespread', { fault: `KubeProxy${name}` }),
    );
    expect(await notified(installed, [...nodes, ...widespread])).toEqual(['cluster SyncFailing']);
  });

  const twoDegrees = [alert('RulesMissing', { node: 'n1' }), alert('RulesMissing', { node: 'n2' }, 'mild')];

  it("one node's critical alert hides another's warning of that name, as the docs warn", async () => {
    expect(await notified(installed, twoDegrees)).toEqual(['n1 RulesMissing']);
  });

  it('but not with the values that the docs give', async () => {
    const corrected = documented('inhibit_rules').alertmanager.config.inhibit_rules;
    expect(await notified([...corrected, ...OUR_INHIBITIONS], twoDegrees)).toEqual([
      'n1 RulesMissing',
      'n2 RulesMissing',
    ]);
  });
});

it("the route of the docs fits the operator's schema", async () => {
  expect(await schemaProblems(ROUTE)).toEqual([]);
});
