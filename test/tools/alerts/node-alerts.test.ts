import { describe, expect, it } from 'vitest';
import { ALERTS } from '../../../alerts/src/pack.ts';
import { NODE_CASES, type NodeCase, queued } from './node-cases.ts';
import { check, during, type Labels, type Page, Simulation } from './promtool.ts';

const OLD = { node: 'n1', instance: '192.0.2.11:10349', pod: 'old' };
const NEW = { node: 'n1', instance: '192.0.2.99:10349', pod: 'new' };
const HELD = ' This is the last that was seen: the node cannot be judged at present.';

/** Every history is a cluster of its own, with the same node names and addresses as the others. */
function simulate({ alert, sick, healthy, peers, at, lingers = 0, labels, description }: NodeCase): Simulation {
  const alertname = `KubeProxy${alert}`;
  const [change, end] = [at + 1, at + 22 + lingers];
  const simulation = new Simulation(end);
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
  simulation.target({ ...rollout, ...NEW }, sick, change + 6).expectOnePage(at, end, { ...rollout, alertname });
  // The two overlap, and differ only in their address.
  const overlap = sickUntil('overlap', change + 2);
  simulation
    .target({ ...overlap, ...NEW, pod: OLD.pod }, sick, change)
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
      description.replace('NODE', 'n1'),
    ]),
    [{ ...bare, ...labels }, description.replace('NODE', bare.instance)],
  ]);
}

describe.concurrent('fires with its cause, holds as one page, resolves, and keeps clusters apart', () => {
  it.for(NODE_CASES)('$alert', (nodeCase) => simulate(nodeCase).run());

  it('has a case for every alert that cluster-alerts.test.ts does not cover', () => {
    const uncovered = ALERTS.map(({ name }) => name.replace('KubeProxy', '')).filter(
      (name) => !NODE_CASES.some(({ alert }) => alert === name),
    );
    expect(uncovered).toEqual(['ExporterAbsent', 'ExporterMissing', 'LoadBalancerStuckDeleting', 'FaultWidespread']);
  });
});

describe.concurrent('a node that gets sicker', () => {
  /** Each state lasts up to its minute. */
  const states =
    (...steps: [until: number, state: string][]) =>
    (minute: number) =>
      steps.find(([until]) => minute < until)?.[1] ?? 'ok';
  const descriptionOf = (name: string) =>
    NODE_CASES.find(({ alert }) => alert === name)!.description.replace('NODE', 'n1');

  it('keeps its newest cause through unknown and a brief pass, and resolves 4 minutes after it is ok', () => {
    const alertname = 'KubeProxySyncStale';
    const stale = states([6, 'work_waiting'], [8, 'first_sync'], [20, 'unknown'], [22, 'ok'], [50, 'unknown']);
    const description =
      "On n1, the first sync since kube-proxy started has not ended. Traffic may go to pods that are gone. Look for a hanging or failing tool in kube-proxy's log.";
    const held: [Labels, string] = [{ node: 'n1', check: 'sync_stale' }, description + HELD];
    return new Simulation(54)
      .target(OLD, check('sync_stale', stale))
      .expectOnePage(4, 53, { alertname })
      .expectAlerts(19, alertname, [held])
      .expectAlerts(49, alertname, [held])
      .expectResolved(54, {})
      .run();
  });

  it('has its cause fire before the effects and outlast them, though they recover later', () => {
    const between = (from: number, to: number, reason: string) => states([from, 'ok'], [to, reason]);
    return new Simulation(25)
      .target(OLD, {
        ...check('sync_failing', between(1, 20, 'nft')),
        ...check('sync_stale', between(3, 20, 'work_waiting')),
        ...check('dataplane_drift', between(2, 21, 'stale_backend')),
      })
      .expectOnePage(4, 24, { alertname: 'KubeProxySyncFailing' })
      .expectOnePage(7, 23, { alertname: 'KubeProxySyncStale' })
      .expectOnePage(7, 23, { alertname: 'KubeProxyDataplaneDrift' })
      .expectResolved(24, { check: 'dataplane_drift' })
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

  it('names its drifted Services, and still does once the audit is blind', () => {
    const drifted = (service: string, problem: string): Page =>
      during(0, 7, { [`kube_proxy_dataplane_drifted_service{service_name="${service}", problem="${problem}"}`]: 1 });
    const page = check('dataplane_drift', states([7, 'no_backends'], [99, 'unknown']));
    const advice =
      ' on n1. Connections from this node to those Services can fail, reach the wrong pods or get past source ranges.';
    const expected = (suffix: string): [Labels, string][] => [
      [{ cluster: 'a', node: 'n1', check: 'dataplane_drift' }, `default/web has no backends${advice}${suffix}`],
      [{ node: 'n1', check: 'dataplane_drift' }, `a/api lacks a backend, b/db is not programmed${advice}${suffix}`],
    ];
    return new Simulation(20)
      .target({ ...OLD, cluster: 'a' }, { ...page, ...drifted('default/web', 'no_backends') })
      .target(OLD, { ...page, ...drifted('b/db', 'missing_frontend'), ...drifted('a/api', 'missing_backend') })
      .expectAlerts(6, 'KubeProxyDataplaneDrift', expected(''))
      .expectAlerts(20, 'KubeProxyDataplaneDrift', expected(HELD))
      .run();
  });

  it('names the blocked Services, the origin and the rule, and still does once the traces fail', () => {
    const obstacle = 'filter FORWARD: policy DROP (iptables-nft): no rule accepts it.';
    const blocked = during(0, 7, {
      [`kube_proxy_service_path_blocked_services{origin="pod", services="shop/a", obstacle="${obstacle}"}`]: 1,
    });
    const page = check('service_path_blocked', states([7, 'firewall'], [99, 'unknown']));
    const description = [
      'On n1, a firewall rule or policy drops connections to Services.',
      `shop/a cannot be reached from the node's pods. ${obstacle}`,
      'New connections on that path fail. Restarting kube-proxy does not remove what others have put there.',
    ].join(' ');
    const labels = { node: 'n1', check: 'service_path_blocked' };
    return new Simulation(20)
      .target(OLD, { ...page, ...blocked })
      .expectAlerts(6, 'KubeProxyServicePathBlocked', [[labels, description]])
      .expectAlerts(20, 'KubeProxyServicePathBlocked', [[labels, description + HELD]])
      .run();
  });

  it('keeps a threshold alert while its collector fails, without making up a figure', () => {
    const { sick } = NODE_CASES.find(({ alert }) => alert === 'ConntrackFillingUp')!;
    const success = { 'kube_proxy_exporter_collector_success{collector="conntrack"}': (m: number) => Number(m < 7) };
    const description = descriptionOf('ConntrackFillingUp').replace(/ It is at .*/, HELD);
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

  it('for a node whose last scrape, as it shut down, found kube-proxy gone', () =>
    new Simulation(25)
      .target(
        OLD,
        check('kube_proxy_down', (m) => (m < 4 ? 'ok' : 'not_listening')),
        0,
        5,
      )
      .target({ node: 'n2', instance: 'n2' }, {})
      .expectSilence({})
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
