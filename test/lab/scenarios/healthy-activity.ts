// Ordinary life on a node: nothing happening, a lot happening, restarts and upgrades.
import assert from 'node:assert/strict';
import { objects, sleep, waitFor } from '../harness/index.ts';
import type { HealthyState } from './scenario.ts';
import { minutes } from './stage.ts';
import { holdConnections } from './traffic.ts';

const MODES = ['iptables', 'nftables', 'ipvs'] as const;
// A guest's usual threshold would outlast the scenario.
const SHORTER_THAN_SCENARIO = ['--sync.stale-after=1m'];
const audited = { exporter: { api: true } };

const idle = MODES.map<HealthyState>((mode) => ({
  id: 'H1',
  variant: mode,
  title: 'Idle for longer than every threshold',
  async play(stage) {
    const node = await stage.addNode({
      mode,
      exporter: { api: true, args: mode === 'ipvs' ? SHORTER_THAN_SCENARIO : [] },
    });
    await node.kubeProxy.waitUntilIdle();
    const before = await node.kubeProxy.lastSync();
    await sleep(minutes(3));
    assert.equal(await node.kubeProxy.lastSync(), before, 'the last sync should stand still');
  },
}));

const churn: HealthyState = {
  id: 'H2',
  title: 'Constant endpoint churn',
  async play(stage) {
    const node = await stage.addNode(audited);
    await stage.addNode({ mode: 'nftables', version: '1.32.3', ...audited });
    stage.churn(300);
    const workIsQueued = async () => {
      const metrics = await node.kubeProxy.metrics();
      const stamp = (kind: string) => metrics.sum(`kubeproxy_sync_proxy_rules_${kind}_seconds`, { ip_family: 'IPv4' });
      return stamp('last_queued_timestamp') > stamp('last_timestamp');
    };
    await waitFor('work to be queued', workIsQueued);
  },
};

const restarts: HealthyState = {
  id: 'H3',
  title: 'A node boots; kube-proxy and the exporter restart',
  tolerates: ['kube_proxy_down'],
  async play(stage) {
    const node = await stage.addNode({ start: false, ...audited });
    for (let round = 0; round < 2; round++) {
      await node.kubeProxy.stop();
      await sleep(minutes(0.5));
      await node.kubeProxy.start();
      await sleep(minutes(2));
      await node.exporter.start();
      await sleep(minutes(2));
    }
  },
};

const beingDeleted: HealthyState = {
  id: 'H4',
  title: 'The node is being deleted',
  async play(stage) {
    const node = await stage.addNode();
    const object = objects.node(node.name, []);
    await stage.lab.api.patch(object, { metadata: { finalizers: ['example.com/hold'] } });
    await stage.lab.api.delete(object);
    await waitFor(
      '/healthz to turn 503',
      async () => (await node.get('http://127.0.0.1:10256/healthz')).status === 503,
    );
  },
};

const ipv6HalfFails = (['1.32.3', '1.34.3'] as const).map<HealthyState>((version) => ({
  id: 'H6',
  variant: version,
  title: 'An IPv4-only cluster whose IPv6 half fails',
  async play(stage) {
    const node = await stage.addNode({ version, start: false, exporter: false });
    node.tools.break('ip6tables-restore');
    await node.kubeProxy.start();
    await stage.startExporter(node);
    const failures = 'kubeproxy_sync_proxy_rules_iptables_restore_failures_total';
    await waitFor('failures to be counted', async () => (await node.kubeProxy.metrics()).sum(failures) > 0);
    const stopChurn = stage.churn();
    await sleep(minutes(4));
    await stopChurn();
  },
}));

const draining: HealthyState = {
  id: 'H9',
  title: 'IPVS real servers draining at weight 0',
  async play(stage) {
    const node = await stage.addNode({ mode: 'ipvs', ...audited });
    const [leaving, staying] = stage.backends;
    const weightAndActive = async () =>
      new RegExp(`${leaving}:8080 +Masq +(\\d+) +(\\d+)`)
        .exec(await node.sh('ipvsadm -Ln'))
        ?.slice(1)
        .map(Number) ?? [];
    holdConnections(node, stage.web.clusterIP, 80, 4);
    await waitFor('connections to the backend', async () => (await weightAndActive())[1], { interval: 1000 });
    await stage.web.setEndpoints([staying]);
    await waitFor('the backend to drain', async () => (await weightAndActive())[0] === 0, { interval: 1000 });
  },
};

const clockOff: HealthyState = {
  id: 'H12',
  title: "The node's clock is minutes off Prometheus's",
  async play(stage) {
    const node = await stage.addNode({ ownKernel: true, start: false, exporter: false });
    const setSkew = (seconds: number) => node.run(['date', '--set', `@${Math.round(Date.now() / 1000) + seconds}`]);
    assert(node.kernel.isGuest, "only a guest's clock may be set");
    await setSkew(420);
    await node.kubeProxy.start();
    await stage.startExporter(node, { args: SHORTER_THAN_SCENARIO });
    stage.churn(minutes(1));
    await sleep(minutes(8));
    // Only now, since at start kube-proxy would have found the API server's certificate not yet valid.
    await setSkew(-420);
    await waitFor('a sync in the past', async () => (await node.kubeProxy.lastSync()) < Date.now() / 1000 - 300);
  },
};

const upgrade: HealthyState = {
  id: 'H13',
  title: 'A rolling upgrade, each first sync taking 4 minutes',
  // The checks are right to say so. It must wake nobody.
  tolerates: ['kube_proxy_down', 'sync_stale'],
  async play(stage) {
    for (let count = 0; count < 3; count++) await stage.addNode({ version: '1.32.3' });
    for (const node of stage.nodes) {
      node.tools.break('iptables-restore', 'hang');
      await node.kubeProxy.launch({ version: '1.34.3' });
      // Counted from the launch, since start-up is not sped up and would otherwise add minutes of its own.
      const fourMinutes = sleep(minutes(4));
      await sleep(minutes(2.5));
      assert.equal(await node.kubeProxy.lastSync(), 0, 'the first sync should still be running');
      assert(await node.connect(stage.web.clusterIP), 'the old rules should carry traffic meanwhile');
      await fourMinutes;
      node.tools.repair();
      await node.kubeProxy.waitForSync();
    }
  },
};

const briefOutage: HealthyState = {
  id: 'H20',
  title: 'kube-proxy is down for 4 minutes and comes back',
  // The check is right to say so. It must wake nobody.
  tolerates: ['kube_proxy_down'],
  async play(stage) {
    const node = await stage.addNode();
    await sleep(minutes(1));
    await node.kubeProxy.stop();
    // With start-up, which is not sped up, nine scrapes fail, and the first and the last are 4 minutes apart.
    const outage = sleep(minutes(4.45));
    await node.exporter.waitForCheck('kube_proxy_down', 'failing');
    await outage;
    await node.kubeProxy.start();
  },
};

export const healthyActivity = [
  ...idle,
  churn,
  restarts,
  beingDeleted,
  ...ipv6HalfFails,
  draining,
  clockOff,
  upgrade,
  briefOutage,
];
