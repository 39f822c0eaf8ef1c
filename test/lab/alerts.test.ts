// From a broken kube-proxy, through the exporter, the shipped rules, Prometheus and Alertmanager, to a webhook.
import { afterAll, beforeAll, expect, it } from 'vitest';
import { fastAlertmanager, fastRules } from '../support/alerting.ts';
import {
  type Alertmanager,
  FULL,
  Lab,
  type LabNode,
  objects,
  type Prometheus,
  sleep,
  waitFor,
  type Webhook,
} from './harness/index.ts';
import { type EngineOptions, rulesOf, startPrometheus3, startVictoriaMetrics } from './rule-engines.ts';
import { setArpSysctls, STRICT_ARP } from './scenarios/arp-faults.ts';
import { tryRunbooks } from './scenarios/runbooks.ts';

const SPEED_UP = 30;

let lab: Lab;
let webhook: Webhook;
let alertmanager: Alertmanager;
let prometheus: Prometheus;

beforeAll(async () => {
  lab = await Lab.start();
  webhook = await lab.startWebhook();
  alertmanager = await lab.startAlertmanager(fastAlertmanager(SPEED_UP, webhook.url));
  prometheus = await lab.startPrometheus({ rules: [fastRules(SPEED_UP)], alertmanager, interval: '1s' });
});
afterAll(() => lab?.stop());

async function watch(node: LabNode, args: string[] = []): Promise<void> {
  await node.startExporter({ args });
  prometheus.addNode(node, { pod: 'first' });
  await prometheus.waitForQuery(`kube_proxy_up{node="${node.name}"} == 1`);
}

const pagesAbout = (node: LabNode) =>
  webhook.notifications
    .filter(({ path, groupLabels }) => path === '/pager' && groupLabels.node === node.name)
    .map(({ status, alerts }) => `${status} ${alerts.map(({ labels }) => labels.alertname).join()}`);

it.concurrent('pages once for a stale sync, though the exporter is replaced meanwhile, and resolves', async () => {
  const alertname = 'KubeProxySyncStale';
  const args = ['--sync.stale-after=6s'];
  const node = await lab.addNode('stale', { relay: await lab.addRelay('stale'), syncPeriod: '2s' });
  await watch(node, args);

  node.tools.break('iptables-restore', 'hang');
  await lab.api.create(objects.service('web', { namespace: 'stale' }));
  const { annotations } = await webhook.waitForAlert({ alertname, node: 'stale' });
  expect(annotations.description).toContain('On stale: Service changes are waiting');
  await tryRunbooks([alertname], node);

  // Away for longer than an alert outlasts its fault, and then back at another address with another pod label.
  prometheus.removeTarget(node.exporter.target);
  await node.exporter.stop();
  await prometheus.waitForQuery('absent_over_time(up{node="stale"}[10s])');
  const [held] = (await prometheus.alerts()).filter(({ labels }) => labels.alertname === alertname);
  expect(held?.annotations.description).toMatch(/Service changes are waiting.*last known state/);
  prometheus.addTarget((await node.startExporter({ args, port: 10350 })).target, { node: 'stale', pod: 'second' });
  await prometheus.waitForQuery('kube_proxy_check_failing{check="sync_stale", pod="second"} == 1');

  node.tools.repair();
  await webhook.waitForAlert({ alertname, node: 'stale' }, 'resolved');
  expect(pagesAbout(node)).toEqual([`firing ${alertname}`, `resolved ${alertname}`]);
});

it.concurrent('pages once for strict ARP that was reset, and resolves', async () => {
  const alertname = 'KubeProxyStrictARPMisconfigured';
  const [guest, relay] = await Promise.all([lab.bootGuest(), lab.addRelay('arp')]);
  const node = await lab.addNode('arp', { guest, relay, mode: 'ipvs', args: STRICT_ARP });
  await watch(node);

  await setArpSysctls(node, 0, 0);
  const { annotations } = await webhook.waitForAlert({ alertname, node: 'arp', severity: 'critical' });
  expect(annotations.description).toMatch(/^On arp: .*ARP.* --node=arp$/);
  await tryRunbooks([alertname], node);

  await setArpSysctls(node, 1, 2);
  await waitFor('the resolution', () => pagesAbout(node).length > 1, { timeout: 120_000 });
  expect(pagesAbout(node)).toEqual([`firing ${alertname}`, `resolved ${alertname}`]);
});

/** VictoriaMetrics takes a second or two to show a sample, which leaves room for no greater speed. */
const engineOptions = (cluster: string, nodes: LabNode[]): EngineOptions => ({
  cluster,
  nodes,
  rules: fastRules(10),
  interval: '3s',
  alertmanager: alertmanager.target,
});

async function addWatchedNode(name: string): Promise<LabNode> {
  const node = await lab.addNode(name, { relay: await lab.addRelay(name), mode: 'nftables' });
  await node.startExporter();
  await node.exporter.waitForCheck('rules_missing', 'ok');
  return node;
}

// These two wait out several minutes of the rules' time.
const slow = it.runIf(FULL).concurrent;

slow('vmalert pages for one node, holds while its exporter is away, and then for many', async (context) => {
  const fault = 'KubeProxyRulesMissing';
  const nodes = await Promise.all(['vm1', 'vm2', 'vm3'].map(addWatchedNode));
  const [first, ...others] = nodes as [LabNode, ...LabNode[]];
  const url = await startVictoriaMetrics(lab, engineOptions('victoria', nodes), context);
  const wipe = (node: LabNode) => node.sh('nft delete table ip kube-proxy');

  await wipe(first);
  await webhook.waitForAlert({ alertname: fault, node: first.name });
  const description = async () =>
    (await rulesOf(url)).flatMap(({ alerts }) => alerts ?? []).find(({ labels }) => labels.fault === fault)?.annotations
      .description;
  // At this speed the recorded cause can reach the storage after the first notification has left.
  await context.expect
    .poll(description, { timeout: 20_000, interval: 1000 })
    .toMatch(/^On vm1: Something removed or edited kube-proxy's IPv4 rules.* --node=vm1$/);

  // For 4 minutes of the rules' time. Without the hold, the alert would resolve by then.
  await first.exporter.stop();
  await sleep(24_000);
  expect(await description()).toMatch(/Something removed.*last known state/);
  expect(pagesAbout(first)).toEqual([`firing ${fault}`]);

  await Promise.all([first.exporter.start(), ...others.map(wipe)]);
  const widespread = { alertname: 'KubeProxyFaultWidespread', cluster: 'victoria', fault };
  expect((await webhook.waitForAlert(widespread)).annotations.description).toMatch(/^3 nodes.*Something removed/);

  await Promise.all(nodes.map((node) => node.kubeProxy.start()));
  await webhook.waitForAlert(widespread, 'resolved');
  const firing = async () =>
    (await rulesOf(url)).flatMap(({ alerts }) => alerts ?? []).filter(({ state }) => state === 'firing');
  await context.expect.poll(firing, { timeout: 30_000, interval: 1000 }).toEqual([]);
  expect((await rulesOf(url)).filter(({ lastError }) => lastError)).toEqual([]);
});

slow('a firing alert survives a restart of Prometheus 3', async () => {
  const alertname = 'KubeProxyNotResponding';
  const node = await addWatchedNode('restart');
  const engine = await startPrometheus3(lab, engineOptions('restarted', [node]));
  const evaluated = async () =>
    (await rulesOf(engine.url)).find(
      ({ name, labels, health }) => name === alertname && labels?.severity === 'critical' && health === 'ok',
    );

  await node.kubeProxy.stop();
  await webhook.waitForAlert({ alertname, node: node.name });
  const { labels } = (await evaluated())!.alerts![0]!;

  await engine.restart();
  // The exporter has kept the count, so the alert does not wait anew.
  const { alerts } = await waitFor("the rule's first evaluation", evaluated, { interval: 100 });
  expect(alerts).toMatchObject([{ state: 'firing', labels }]);

  await node.kubeProxy.start();
  await webhook.waitForAlert({ alertname, node: node.name }, 'resolved');
  expect(pagesAbout(node)).toEqual([`firing ${alertname}`, `resolved ${alertname}`]);

  // KubeProxyFaultRecurring ignores this check, so a restart of kube-proxy must count against no other.
  const page = await node.exporter.metrics();
  const failed = (await node.exporter.findings()).checks.filter(
    ({ id, severity }) => severity !== 'info' && page.value('kube_proxy_check_failures_total', { check: id }) !== 0,
  );
  expect(failed.map(({ id }) => id)).toEqual(['kube_proxy_down']);
});
