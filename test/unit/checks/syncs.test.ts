import { describe, expect, test } from 'vitest';
import { SimulatedNode } from '../../support/simulated-node.ts';

const BUILDS = [
  '1.29.4-iptables',
  '1.32.3-iptables',
  '1.34.3-iptables',
  '1.34.3-ipvs',
  '1.34.3-nftables',
  '1.36-nftables',
];

describe.each(BUILDS)('%s', (build) => {
  test('is healthy while idle for an hour', () => {
    const node = new SimulatedNode(build);
    node.pass(3600, () => expect(node.doubts()).toEqual([]));
  });

  test('is healthy under churn that has work queued at every sample', () => {
    const node = new SimulatedNode(build);
    node.pass(600, () => {
      node.sync();
      node.queue();
      expect(node.doubts()).toEqual([]);
    });
  });

  test('is stale once one change has waited past the limit, until a sync serves it', () => {
    const node = new SimulatedNode(build);
    node.pass(1800);
    node.queue();
    node.pass(115);
    expect(node.verdict('sync_stale')).toBe('ok');
    node.pass(10);
    expect(node.verdict('sync_stale')).toBe('failing work_waiting');
    node.sync();
    expect(node.doubts()).toEqual([]);
  });

  test('is stale and failing under churn, which keeps the queued time fresh', () => {
    const node = new SimulatedNode(build);
    node.pass(130, () => {
      node.queue();
      node.fail();
    });
    expect(node.doubts()).toEqual(['sync_failing failing', 'sync_stale failing']);
    node.sync();
    expect(node.doubts()).toEqual([]);
  });

  test('is unknown during the first sync, and stale when that never ends', () => {
    const node = new SimulatedNode(build);
    node.pass(10);
    node.restartKubeProxy();
    node.pass(60);
    expect(node.verdict('sync_stale')).toBe('unknown starting');
    node.pass(65);
    expect(node.verdict('sync_stale')).toBe('failing first_sync');
  });

  test('is never called healthy by a new exporter while it is stuck under churn', () => {
    const node = new SimulatedNode(build);
    node.pass(600, () => node.queue());
    node.liveness = { live: false, families: node.page.perFamily ? { IPv4: false } : {} };
    node.restartExporter();
    node.pass(130, () => {
      node.queue();
      expect(node.verdict('sync_stale')).not.toBe('ok');
    });
    expect(node.verdict('sync_stale')).toBe('failing work_waiting');
  });
});

describe('the periodic sync', () => {
  test.each([
    ['1.32.3-ipvs', 30, 170],
    ['1.17.5-iptables', 3700, 1000],
    ['1.34.3-nftables', 3700, 1000],
  ])('of %s may take %i s', (build, normal, further) => {
    const node = new SimulatedNode(build);
    node.pass(normal);
    expect(node.verdict('sync_stale')).toBe('ok');
    node.pass(further);
    expect(node.verdict('sync_stale')).toBe('failing periodic_overdue');
  });

  test('is not expected of the IPVS releases that lost it, or of an unknown mode', () => {
    for (const mode of ['ipvs', 'future']) {
      const node = Object.assign(new SimulatedNode('1.34.3-ipvs'), { mode });
      node.pass(10_000);
      expect(node.verdict('sync_stale')).toBe('ok');
    }
  });
});

describe('a kube-proxy with no queued time', () => {
  test.each(['1.15-iptables', '1.17.5-iptables'])('(%s) is judged by its health port', (build) => {
    const node = new SimulatedNode(build);
    node.pass(600);
    node.liveness = { live: false, families: {} };
    node.pass(70);
    expect(node.verdict('sync_stale')).toBe('failing work_waiting');
  });

  test('is unknown without that port', () => {
    const node = Object.assign(new SimulatedNode('1.17.5-iptables'), { liveness: undefined });
    node.pass(600);
    expect(node.verdict('sync_stale')).toBe('unknown no_queue_time');
  });
});

describe('an IPv6 half that fails', () => {
  const breakIpv6 = (node: SimulatedNode, each = () => {}) => {
    node.liveness = { live: false, families: node.page.perFamily ? { IPv4: true, IPv6: false } : {} };
    node.pass(600, () => {
      node.fail('IPv6');
      if (node.page.perFamily) node.queue('IPv6');
      node.queue();
      node.sync();
      each();
    });
  };

  test.each(['1.32.3-iptables', '1.34.3-iptables'])('raises nothing in an IPv4 cluster on %s', (build) => {
    const node = new SimulatedNode(build);
    breakIpv6(node, () => expect(node.doubts()).toEqual([]));
  });

  test('is not blamed on IPv4 because of one slow sync', () => {
    const node = new SimulatedNode('1.32.3-iptables');
    breakIpv6(node);
    node.queue();
    node.pass(20);
    node.sync();
    node.pass(600, () => expect(node.doubts()).toEqual([]));
  });

  test.each(['1.32.3-iptables', '1.34.3-iptables'])('counts in a dual-stack cluster on %s', (build) => {
    const node = new SimulatedNode(build);
    node.config.clusterCidrs.push('fd00:244::/64');
    node.kernel.network.uplinks[0]!.addresses.push({ address: '2001:db8::a', prefixLength: 64 });
    breakIpv6(node);
    expect(node.doubts()).toEqual(expect.arrayContaining(['sync_failing failing', 'sync_stale failing']));
  });
});

test('an IPv6 half that keeps the shared timestamp fresh does not hide a stuck IPv4 half', () => {
  const node = new SimulatedNode('1.32.3-ipvs');
  node.page.syncDuration = {};
  node.pass(5);
  node.queue();
  node.pass(200, (elapsed) => {
    if (elapsed % 30 === 0) node.sync('IPv6');
    if (elapsed === 60) node.liveness = { live: false, families: {} };
  });
  expect(node.verdict('sync_stale')).toBe('failing work_waiting');
});

describe("a step of the node's clock", () => {
  test.each([-7200, 7200])('by %i s raises nothing, and hides no later stall', (step) => {
    const node = new SimulatedNode();
    node.pass(10);
    node.stepClock(step);
    node.pass(300, () => expect(node.doubts()).toEqual([]));
    node.queue();
    node.pass(135);
    expect(node.verdict('sync_stale')).toBe('failing work_waiting');
  });

  test('forwards, before the exporter started, does not make the periodic sync overdue', () => {
    const node = new SimulatedNode();
    node.stepClock(86_400);
    node.pass(300, () => expect(node.doubts()).toEqual([]));
  });

  test('backwards does not make an old request look unserved after the next sync', () => {
    const node = new SimulatedNode();
    node.pass(10);
    node.stepClock(-200);
    node.pass(10);
    node.sync();
    node.pass(600, () => expect(node.doubts()).toEqual([]));
  });
});

describe('kube_proxy_down', () => {
  test('does not advise a restart while a full table drops connections', () => {
    const node = new SimulatedNode();
    node.pass(5);
    node.gaps.kubeproxy = { state: 'timeout', why: 'test' };
    expect(node.finding('kube_proxy_down').remedy).toContain('restart');
    node.kernel.conntrack.entries = node.kernel.conntrack.limit;
    node.pass(10, () => node.kernel.conntrack_stats.drop!++);
    expect(node.finding('kube_proxy_down').remedy).toContain('conntrack_full');
    expect(node.finding('kube_proxy_down').remedy).not.toContain('restart');
  });

  test.each([
    ['absent', 'not_listening'],
    ['timeout', 'frozen'],
    ['failed', 'bad_answer'],
  ] as const)('fails when a kube-proxy that was seen is %s', (state, reason) => {
    const node = new SimulatedNode();
    expect(node.verdict('kube_proxy_down')).toBe('ok');
    node.gaps.kubeproxy = { state, why: 'test' };
    expect(node.verdict('kube_proxy_down')).toBe(`failing ${reason}`);
    expect(node.verdict('sync_stale')).toBe('unknown no_kube_proxy');
  });

  test.each([
    ['auto', true, 'failing not_listening'],
    ['auto', false, 'unknown never_seen'],
    ['yes', false, 'failing not_listening'],
    ['no', true, 'skipped not_expected'],
  ] as const)('with expected=%s and rules=%s is %s', (kubeProxyExpected, hasRules, verdict) => {
    const node = new SimulatedNode(undefined, { kubeProxyExpected });
    node.gaps.kubeproxy = { state: 'absent', why: 'test' };
    if (!hasRules) node.kernel.rules.sets = [];
    expect(node.verdict('kube_proxy_down')).toBe(verdict);
  });
});

test.for([
  [
    'is stale well before the limit if the drift came with the work, so that the page names the cause',
    0,
    'failing work_waiting',
  ],
  ['gives its usual time to the sync that repairs an older drift', 90, 'ok'],
] as const)('%s', ([, driftSeconds, verdict]) => {
  const node = new SimulatedNode();
  const drifted = [{ service: 'default/web', problem: 'no_backends', details: [] }];
  node.gaps = {};
  node.pass(60);
  const comparison = { services: { drifted: 1 }, drifted, oldestDifferenceAt: 60_000, graceMs: 60_000 };
  node.kernel.audit = { families: ['IPv4'], apiAddresses: [], comparison } as never;
  node.pass(driftSeconds);
  node.queue();
  node.pass(25);
  expect(node.verdict('sync_stale')).toBe('ok');
  node.pass(15);
  expect(node.verdict('sync_stale')).toBe(verdict);
});
