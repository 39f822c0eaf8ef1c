import { describe, expect, it } from 'vitest';
import { ALERTS } from '../../../alerts/src/pack.ts';
import { NODE_CASES, type NodeCase, queued, sickPage } from './node-cases.ts';
import { check, during, type Labels, NEXT, type Page, Simulation, states } from './promtool.ts';

const OLD = { node: 'n1', instance: '192.0.2.11:10349', pod: 'old' };
const NEW = { node: 'n1', instance: '192.0.2.99:10349', pod: 'new' };
const HELD = ' This is the last known state.';
const ON_N1 = ` ${NEXT} --node=n1`;

/** Every history is a cluster of its own, with the same node names and addresses as the others. */
function simulate(nodeCase: NodeCase): Simulation {
  const { alert, healthy, peers, at, lingers = 0, labels, description } = nodeCase;
  const sick = sickPage(nodeCase);
  const alertname = `KubeProxy${alert}`;
  const [change, end] = [at + 1, at + 24 + lingers];
  const simulation = new Simulation(end, {}, { only: nodeCase.alone ? [alertname] : undefined });
  const addCluster = (cluster: Labels) => {
    if (peers) for (const node of ['n2', 'n3']) simulation.target({ ...cluster, node, instance: node }, peers);
    return cluster;
  };
  const sickUntil = (name: string, minute: number) => {
    const cluster = addCluster({ cluster: name });
    simulation.target({ ...cluster, ...OLD }, sick, 0, minute);
    return cluster;
  };

  healthy.forEach((page, index) => {
    const cluster = addCluster({ cluster: `healthy-${index}` });
    simulation.target({ ...cluster, ...OLD }, page).expectSilence(cluster);
  });

  // Its exporter is away for 6 minutes, and a new one then sees the same fault.
  const rollout = sickUntil('rollout', change);
  simulation
    .target({ ...rollout, ...NEW }, sickPage(nodeCase, change + 6), change + 6)
    .expectOnePage(at, end, { ...rollout, alertname });
  // The two overlap, and differ only in their address.
  const overlap = sickUntil('overlap', change + 2);
  simulation
    .target({ ...overlap, ...NEW, pod: OLD.pod }, sickPage(nodeCase, change), change)
    .expectOnePage(at, end, { ...overlap, alertname });
  const dark = sickUntil('dark', change);
  simulation.target({ ...dark, ...NEW }, { up: 0 }, change).expectOnePage(at, end, { ...dark, alertname });

  const repaired = sickUntil('repaired', change);
  simulation.target({ ...repaired, ...NEW }, healthy[0]!, change);
  for (const cluster of [repaired, sickUntil('gone', change)])
    simulation.expectResolved(end, { ...cluster, alertname });
  const clusters = ['rollout', 'overlap', 'dark', 'repaired', 'gone'];

  const bare = { instance: OLD.instance };
  simulation.target({ ...addCluster({}), ...bare }, sick);
  return simulation.expectAlerts(at, alertname, [
    ...clusters.map((cluster): [Labels, string] => [
      { cluster, node: 'n1', ...labels },
      description.replace('NODE', 'n1') + ON_N1,
    ]),
    [{ ...bare, ...labels }, `${description.replace('NODE', bare.instance)} ${NEXT}`],
  ]);
}

describe.concurrent('fires with its cause, holds as one page, resolves, and keeps clusters apart', () => {
  it.for(NODE_CASES)('$alert', (nodeCase) => simulate(nodeCase).run());

  it('has a case for every alert that no other file covers', () => {
    const uncovered = ALERTS.map(({ name }) => name.replace('KubeProxy', '')).filter(
      (name) => !NODE_CASES.some(({ alert }) => alert === name),
    );
    expect(uncovered).toEqual([
      'FaultRecurring',
      'ExporterAbsent',
      'ExporterMissing',
      'LoadBalancerStuckDeleting',
      'FaultWidespread',
    ]);
  });
});

describe.concurrent('a node that gets sicker', () => {
  const descriptionOf = (name: string) =>
    NODE_CASES.find(({ alert }) => alert === name)!.description.replace('NODE', 'n1');

  it('keeps its newest cause through unknown and the brief pass of a restart, and resolves once it is ok', () => {
    const alertname = 'KubeProxySyncStale';
    const stale = states([6, 'work_waiting'], [8, 'first_sync'], [20, 'unknown'], [22, 'ok'], [50, 'unknown']);
    const description = descriptionOf('SyncStale').replace('periodic_overdue', 'first_sync');
    const held: [Labels, string] = [{ node: 'n1', check: 'sync_stale' }, description + HELD + ON_N1];
    return new Simulation(56, {}, { only: [alertname] })
      .target(OLD, check('sync_stale', stale))
      .expectOnePage(4, 53, { alertname })
      .expectAlerts(19, alertname, [held])
      .expectAlerts(49, alertname, [held])
      .expectResolved(56, {})
      .run();
  });

  it('has its cause fire before the effects and outlast them, though they recover later', () => {
    const between = (from: number, to: number, reason: string) => states([from, 'ok'], [to, reason]);
    return new Simulation(25)
      .target(OLD, {
        ...check('sync_failing', between(1, 20, 'nft')),
        ...check('sync_stale', between(3, 20, 'work_waiting')),
        ...check('dataplane_drift', between(2, 21, 'no_backends')),
      })
      .expectOnePage(3, 23, { alertname: 'KubeProxySyncFailing' })
      .expectOnePage(7, 22, { alertname: 'KubeProxySyncStale' })
      .expectOnePage(8, 22, { alertname: 'KubeProxyDataplaneDrift' })
      .expectResolved(7, { check: 'dataplane_drift' })
      .expectQuery(23, 'ALERTS unless on () ALERTS{check="sync_failing"}', [])
      .expectQuery(24, 'ALERTS unless on () ALERTS{check="sync_failing"}', [])
      .expectResolved(25, {})
      .run();
  });

  it('pages at once for a dead Service, unless kube-proxy shows trouble that may be the cause', () => {
    const dead = check('dataplane_drift', 'no_backends');
    const waiting = {
      down: check('kube_proxy_down', 'not_listening'),
      behind: { 'kube_proxy_sync_wait_seconds{ip_family="IPv4"}': 70 },
      refused: { 'kube_proxy_api_requests_total{outcome="connection_error"}': (minute: number) => 2 * minute },
    };
    const simulation = new Simulation(6, {}, { step: 0.5, only: ['KubeProxyDataplaneDrift'] });
    for (const [cluster, page] of Object.entries(waiting)) {
      simulation.target({ ...OLD, cluster }, { ...dead, ...page });
      simulation.expectResolved(4.5, { cluster }).expectOnePage(5, 6, { cluster });
    }
    // The operator restarts kube-proxy in answer to the page.
    const restart = check('kube_proxy_down', states([1, 'ok'], [2, 'not_listening']));
    return simulation
      .target({ ...OLD, cluster: 'dead' }, { ...dead, ...restart })
      .expectOnePage(0.5, 6, { cluster: 'dead' })
      .run();
  });

  it('stays one page without keep_firing_for, and still resolves', () => {
    const loop = check('kube_proxy_down', (m) => (m % 2 ? 'ok' : 'not_listening'));
    const flaps = check('sync_failing', states([5, 'nft'], [6, 'ok'], [10, 'nft'], [14, 'unknown'], [20, 'nft']));
    return new Simulation(24, { keepFiringFor: false })
      .target({ ...OLD, cluster: 'loop' }, loop)
      .target({ ...OLD, cluster: 'flaps' }, flaps)
      .target({ ...OLD, cluster: 'rollout' }, check('rules_missing', 'services'), 0, 4)
      .target({ ...NEW, cluster: 'rollout' }, check('rules_missing', states([12, 'unknown'], [99, 'services'])), 10)
      .expectOnePage(7, 24, { cluster: 'loop' })
      .expectOnePage(2, 20, { cluster: 'flaps' })
      .expectResolved(22, { cluster: 'flaps' })
      .expectOnePage(1, 24, { cluster: 'rollout', check: 'rules_missing' })
      .run();
  });

  it('is one page while kube-proxy is in a crash loop', () =>
    new Simulation(40)
      .target(
        { ...OLD, cluster: 'fast' },
        check('kube_proxy_down', (m) => (m % 2 ? 'ok' : 'not_listening')),
      )
      .target(
        { ...OLD, cluster: 'slow' },
        check('kube_proxy_down', (m) => (m % 9 > 5 ? 'ok' : 'not_listening')),
      )
      .target(
        { ...OLD, cluster: 'backing-off' },
        check('kube_proxy_down', (m) => (m % 5 === 4 ? 'ok' : 'not_listening')),
      )
      .expectOnePage(7, 40, { cluster: 'fast' })
      .expectOnePage(10, 40, { cluster: 'backing-off' })
      .expectOnePage(5, 40, { cluster: 'slow' })
      .run());

  it('keeps its last reason and drifted Services in the recorded series, until the check passes', () => {
    const drifted = (service: string, until: number): Page =>
      during(0, until, {
        [`kube_proxy_dataplane_drifted_service{service_name="${service}", problem="no_backends"}`]: 1,
      });
    const history = states([2, 'stale_backend'], [5, 'no_backends'], [15, 'unknown'], [18, 'ok'], [99, 'unknown']);
    const [failing, services] = [
      'node_check:kube_proxy_check_failing:held',
      'node_service:kube_proxy_dataplane_drifted_service:held',
    ];
    const verdict = {
      __name__: failing,
      node: 'n1',
      check: 'dataplane_drift',
      reason: 'no_backends',
      severity: 'critical',
    };
    const web = { __name__: services, node: 'n1', service_name: 'default/web', problem: 'no_backends' };
    return new Simulation(22, {}, { only: [] })
      .target(OLD, { ...check('dataplane_drift', history), ...drifted('a/mended', 3), ...drifted('default/web', 5) })
      .expectQuery(4, failing, [[verdict, 1]])
      .expectQuery(4, services, [[web, 1]])
      .expectQuery(14, failing, [[verdict, 0]])
      .expectQuery(14, services, [[web, 1]])
      .expectQuery(22, `${failing} or ${services}`, [])
      .run();
  });

  it('keeps a threshold alert while its collector fails, without making up a figure', () => {
    const sick = sickPage(NODE_CASES.find(({ alert }) => alert === 'ConntrackFillingUp')!);
    const success = { 'kube_proxy_exporter_collector_success{collector="conntrack"}': (m: number) => Number(m < 7) };
    const description = descriptionOf('ConntrackFillingUp').replace(/ It is at .*/, HELD + ON_N1);
    return new Simulation(30)
      .target(OLD, { ...during(0, 7, sick), ...success })
      .expectAlerts(30, 'KubeProxyConntrackFillingUp', [[{ node: 'n1' }, description]])
      .run();
  });
});

describe.concurrent('stays quiet', () => {
  it('for a kube-proxy that is down for 4 minutes and comes back', () => {
    const simulation = new Simulation(25);
    const outages = { once: [10, 11, 12, 13, 14], 'after-a-restart': [2, 10, 11, 12, 13, 14] };
    for (const [cluster, minutes] of Object.entries(outages)) {
      simulation.target(
        { ...OLD, cluster },
        check('kube_proxy_down', (m) => (minutes.includes(m) ? 'not_listening' : 'ok')),
      );
    }
    return simulation.expectSilence({}).run();
  });

  it.for([1, 0.5] as const)('for a node whose last scrape, as it shut down, failed: every %d minutes', (step) => {
    const lastScrape = (id: string, reason: string) => check(id, states([4, 'ok'], [99, reason]));
    const page = {
      ...lastScrape('kube_proxy_down', 'not_listening'),
      ...lastScrape('rules_missing', 'services'),
      ...lastScrape('service_path_blocked', 'route'),
    };
    return new Simulation(11, {}, { step })
      .target(OLD, page, 0, 4 + step)
      .target({ node: 'n2', instance: 'n2' }, {})
      .expectSilence({})
      .run();
  });

  it('for a node that was repaired and then rebooted', () =>
    new Simulation(20)
      .target(OLD, check('rules_missing', states([4, 'services'], [10, 'ok'], [99, 'services'])), 0, 11)
      .expectOnePage(1, 5, { check: 'rules_missing' })
      .expectQuery(20, 'count_over_time(ALERTS{check="rules_missing", alertstate="firing"}[11m])', [])
      .run());

  it('for an idle node whose peers are idle, few, restarting, or in another cluster', () => {
    const busy = queued((minute) => minute);
    const restarting = { ...busy, kube_proxy_process_uptime_seconds: 600 };
    const clusters = {
      idle: [queued(7), queued(7)],
      minority: [busy, busy, queued(7), queued(7), queued(7)],
      pair: [busy],
      restarting: [restarting, restarting],
    };
    const simulation = new Simulation(30);
    for (const [cluster, peers] of Object.entries(clusters)) {
      [queued(7), ...peers].forEach((page, n) =>
        simulation.target({ cluster, node: `n${n}`, instance: `n${n}` }, page),
      );
    }
    for (const node of ['a', 'b', 'c']) simulation.target({ cluster: 'busy', node, instance: node }, busy);
    return simulation.expectSilence({}).run();
  });
});
