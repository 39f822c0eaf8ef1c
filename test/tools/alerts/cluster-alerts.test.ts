import { describe, it } from 'vitest';
import { ruleGroups, toYaml } from '../../../alerts/src/rules.ts';
import { type Overrides, withDefaults } from '../../../alerts/src/settings.ts';
import { check, during, type Labels, type Page, promtool, Simulation } from './promtool.ts';

const at = (cluster: string, node: string): Labels => ({
  ...(cluster && { cluster }),
  node,
  instance: `${node}:10349`,
});

describe.concurrent('KubeProxyExporterAbsent', () => {
  const alertname = 'KubeProxyExporterAbsent';
  const text = (where: string) =>
    `Prometheus has no exporter target in ${where}, so no node is watched. The DaemonSet or its monitor is gone, or the job selector does not match.`;

  it('fires when the selector has never matched', () =>
    new Simulation(10)
      .target({ ...at('a', 'n1'), job: 'other' }, {})
      .expectAlerts(10, alertname, [[{}, text('the cluster')]])
      .run());

  it('fires for each cluster that lost its targets, and not for a gap', () =>
    new Simulation(40)
      .target(at('lost', 'n1'), {}, 0, 5)
      .target(at('', 'n1'), {}, 0, 5)
      .target(at('gap', 'n1'), {}, 0, 5)
      .target(at('gap', 'n2'), {}, 14)
      .expectAlerts(40, alertname, [
        [{ cluster: 'lost' }, text('cluster lost')],
        [{}, text('the cluster')],
      ])
      .expectSilence({ cluster: 'gap' })
      .run());
});

it.concurrent(
  'KubeProxyExporterMissing names a Ready node that could run the exporter, and holds when it is not Ready',
  () => {
    const READY = 'kube_node_status_condition{condition="Ready", status="true"}';
    const simulation = new Simulation(30);
    for (const cluster of ['a', '']) {
      const addNode = (node: string, page: Page = {}) => simulation.add(at(cluster, node), { [READY]: 1, ...page });
      simulation.target(at(cluster, 'watched'), {});
      addNode('watched');
      addNode('bare', { [READY]: (minute) => Number(minute < 20) });
      addNode('young', { [READY]: (minute) => Number(minute > 20) });
      addNode('windows', { 'kube_node_info{os_image="Windows Server 2022 Datacenter"}': 1 });
      addNode('fargate-ip-10-0-0-1', { kube_node_info: 1 });
      addNode('serverless', { 'kube_node_spec_taint{key="virtual-kubelet.io/provider"}': 1 });
    }
    const description = 'bare could run the exporter, but Prometheus has no target there, so its faults go unseen.';
    return simulation
      .target(at('b', 'bare'), {})
      .add(at('b', 'bare'), { [READY]: 1 })
      .target({ cluster: 'unlabelled', instance: '192.0.2.11:10349' }, {})
      .add(at('unlabelled', 'n1'), { [READY]: 1 })
      .expectOnePage(15, 30, { cluster: 'a' })
      .expectAlerts(30, 'KubeProxyExporterMissing', [
        [{ cluster: 'a', node: 'bare' }, description],
        [{ node: 'bare' }, description],
      ])
      .run();
  },
);

it.concurrent('KubeProxyLoadBalancerStuckDeleting is one alert a cluster, which names the oldest Service', () => {
  const deleting = (service: string, seconds: number): Page => ({
    [`kube_proxy_load_balancer_deleting_seconds{service_name="${service}"}`]: seconds,
  });
  const stuck = { ...during(0, 10, deleting('default/web', 3600)), ...during(0, 15, deleting('default/api', 900)) };
  const audit = { 'kube_proxy_exporter_collector_success{collector="audit"}': (m: number) => Number(m < 15 || m > 22) };
  const text = (where: string) =>
    `In ${where}, default/web is stuck on the load-balancer-cleanup finalizer, and stays programmed on every node. It was deleted 1h 0m 0s ago.`;
  const simulation = new Simulation(27);
  for (const node of ['n1', 'n2']) {
    simulation.target(at('a', node), { ...stuck, ...audit }).target(at('', node), stuck);
    simulation.target(at('b', node), deleting('default/web', 590));
  }
  return simulation
    .expectAlerts(5, 'KubeProxyLoadBalancerStuckDeleting', [
      [{ cluster: 'a' }, text('cluster a')],
      [{}, text('the cluster')],
    ])
    .expectOnePage(5, 25, { cluster: 'a' })
    .expectResolved(27, {})
    .expectSilence({ cluster: 'b' })
    .run();
});

it.concurrent('KubeProxyFaultWidespread fires with the first of many nodes, and no more severely than they do', () => {
  const alertname = 'KubeProxyFaultWidespread';
  const simulation = new Simulation(12);
  const addCluster = (cluster: string, size: number, sick: number, page: (index: number) => Page) => {
    for (let index = 0; index < size; index++)
      simulation.target(at(cluster, `n${index}`), index < sick ? page(index) : {});
  };
  const failing = () => check('sync_failing', 'nft');
  addCluster('most', 5, 3, (index) => check('sync_failing', (minute) => (minute < index ? 'ok' : 'nft')));
  addCluster('', 3, 3, failing);
  addCluster('many', 50, 20, failing);
  addCluster('half', 6, 3, failing);
  addCluster('tiny', 2, 2, failing);
  addCluster('passing', 3, 3, () => check('sync_failing', (minute) => (minute < 3 ? 'nft' : 'ok')));
  // One node has long been broken when a rollout passes over the rest.
  addCluster('rollout', 4, 4, (index) =>
    check('sync_failing', (m) => (index === 0 || m === 9 || m === 10 ? 'nft' : 'ok')),
  );
  addCluster('warned', 3, 3, () => check('mode_leftovers', 'ipvs', 'warning'));

  const fault = 'KubeProxySyncFailing';
  const advice = 'Look for what they share, such as a rollout.';
  const text = (count: number, where: string) =>
    `${count} nodes in ${where} have ${fault}, among them n0. kube-proxy's syncs fail. The commonest cause: the nft transaction fails. ${advice}`;
  const critical: [Labels, string][] = [
    [{ cluster: 'most', fault }, text(3, 'cluster most')],
    [{ cluster: 'many', fault }, text(20, 'cluster many')],
    [{ fault }, text(3, 'the cluster')],
  ];
  return simulation
    .expectAlerts(2, alertname, [])
    .expectAlerts(3, alertname, critical)
    .expectAlerts(12, alertname, [
      ...critical,
      [
        { cluster: 'warned', fault: 'KubeProxyModeLeftovers', severity: 'warning', degree: 'mild' },
        `3 nodes in cluster warned have KubeProxyModeLeftovers, among them n0. Rules of another proxy mode are still live. The commonest cause: ipvs mode left live rules behind. ${advice}`,
      ],
    ])
    .run();
});

describe.concurrent('settings', () => {
  const overrides: Overrides = {
    selector: 'job="mine"',
    kubeStateMetricsSelector: 'node!~"gpu-.*"',
    clusterLabel: 'site',
    labels: { team: 'network' },
    maxSeverity: 'warning',
    alerts: {
      KubeProxyConntrackFillingUp: { threshold: 0.5, for: '1m' },
      KubeProxySyncStale: { enabled: false },
    },
  };

  it.for([{}, overrides])('give rules that promtool finds no fault with: %#', (settings) =>
    promtool(['check', 'rules', '--lint-fatal', 'rules.yaml'], {
      'rules.yaml': toYaml({ groups: ruleGroups(withDefaults(settings)) }),
    }),
  );

  it('take effect', () => {
    const page = {
      ...check('sync_stale', 'work_waiting'),
      ...check('rules_missing', (minute) => (minute < 4 ? 'services' : 'unknown')),
      kube_proxy_conntrack_entries: 60,
      kube_proxy_conntrack_entries_limit: 100,
    };
    return new Simulation(16, overrides)
      .target({ job: 'mine', site: 'a', node: 'n1', instance: 'n1' }, page)
      .target({ site: 'b', node: 'n1', instance: 'n1' }, page)
      .add({ site: 'a', node: 'gpu-1' }, { 'kube_node_status_condition{condition="Ready", status="true"}': 1 })
      .expectOnePage(1, 16, { alertname: 'KubeProxyConntrackFillingUp', site: 'a', team: 'network' })
      .expectOnePage(2, 16, { alertname: 'KubeProxyRulesMissing', site: 'a', severity: 'warning' })
      .expectSilence({ alertname: 'KubeProxySyncStale' })
      .expectSilence({ site: 'b' })
      .expectSilence({ node: 'gpu-1' })
      .run();
  });
});
