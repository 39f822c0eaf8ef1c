import { beforeAll, expect, test } from 'vitest';
import type { KubeObject } from '../lab/harness/api-client.ts';
import { only, render } from '../lab/image/rendered.ts';
import { WITH_ALERTMANAGER_CONFIG } from '../support/chart.ts';

const NAME = 'kube-proxy-exporter';
const POOL = 'example.com/pool';
const VALUES = {
  extraArgs: ['--log.level=warn'],
  env: { A: 'main', B: 'main' },
  resources: { requests: { cpu: 1 }, limits: { memory: 1_000_000_000 } },
  poolLabel: POOL,
  pools: {
    edge: {
      labelValues: ['edge-a', 'edge-b'],
      extraArgs: ['--strict-arp.expected=on'],
      env: { B: 'edge' },
      events: { enabled: true },
    },
    ebpf: { kubeProxy: { expected: false }, audit: { enabled: false }, resources: { limits: { memory: '200Mi' } } },
  },
};

let objects: KubeObject[];
beforeAll(() => void (objects = render(VALUES, WITH_ALERTMANAGER_CONFIG)));

const daemonSets = (all = objects) => all.filter(({ kind }) => kind === 'DaemonSet');
const named = (name: string) => daemonSets().find(({ metadata }) => metadata.name === name)!;
const podOf = (name: string) => named(name).spec.template.spec;

/** The DaemonSets whose required affinity a node with these labels meets. */
function runningOn(labels: Record<string, string>, all = objects): string[] {
  const meets = ({ key, operator, values }: any) => values.includes(labels[key]) === (operator === 'In');
  return daemonSets(all)
    .filter(({ spec }) =>
      spec.template.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms.some(
        (term: any) => term.matchExpressions.every(meets),
      ),
    )
    .map(({ metadata }) => metadata.name);
}

test.each<[Record<string, string>, string[]]>([
  [{}, [NAME]],
  [{ [POOL]: 'other' }, [NAME]],
  [{ [POOL]: 'edge' }, [NAME]],
  [{ [POOL]: 'edge-b' }, [`${NAME}-edge`]],
  [{ [POOL]: 'ebpf' }, [`${NAME}-ebpf`]],
  [{ [POOL]: 'ebpf', type: 'virtual-kubelet' }, []],
])('a node labelled %j runs %j', (labels, expected) => expect(runningOn(labels)).toEqual(expected));

const inZone = (zone: string) => ({ matchExpressions: [{ key: 'zone', operator: 'In', values: [zone] }] });
test.each([
  null,
  {
    nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [inZone('a'), inZone('b')] } },
  },
])('a node runs one pod with the affinity %j too', (affinity) => {
  const all = render({ ...VALUES, affinity });
  expect(runningOn({ zone: 'b', [POOL]: 'ebpf' }, all)).toEqual([`${NAME}-ebpf`]);
  expect(runningOn({ zone: 'b' }, all)).toEqual([NAME]);
});

test("a pool's settings are laid over the release's, and reach no other pool", () => {
  const [main, edge, ebpf] = [NAME, `${NAME}-edge`, `${NAME}-ebpf`].map((name) => podOf(name).containers[0]);
  expect(edge.args.slice(-2)).toEqual(['--log.level=warn', '--strict-arp.expected=on']);
  expect(edge.env.slice(-2)).toEqual([
    { name: 'A', value: 'main' },
    { name: 'B', value: 'edge' },
  ]);
  expect(edge.resources).toEqual(VALUES.resources);
  expect(ebpf.args).toEqual(expect.arrayContaining(['--kube-proxy.expected=no', '--no-collector.audit']));
  expect(ebpf.resources).toEqual({ limits: { memory: '200Mi' } });
  expect(podOf(`${NAME}-ebpf`).automountServiceAccountToken).toBe(false);
  const withoutPools = only(render({ ...VALUES, pools: {} }), 'DaemonSet');
  expect(main).toEqual(withoutPools.spec.template.spec.containers[0]);
  expect(named(NAME).spec.selector).toEqual(withoutPools.spec.selector);
});

test.each<[object, object, boolean[]]>([
  [{}, { unprivileged: true }, [true, false]],
  [{}, { kubeProxy: { expected: 'no' } }, [true, false]],
  [{}, { audit: { enabled: false } }, [true, false]],
  [{ unprivileged: true }, { unprivileged: false }, [false, true]],
  [{ audit: { enabled: false } }, {}, [false, false]],
  [{ audit: { enabled: false } }, { audit: { enabled: 'auto' } }, [false, true]],
])('a release with %j and its pool with %j have the audit on: %j', (release, pool, expected) => {
  const all = render({ ...release, poolLabel: POOL, pools: { a: pool } });
  const args = daemonSets(all).map(({ spec }) => spec.template.spec.containers[0].args);
  expect(args.map((each) => !each.includes('--no-collector.audit'))).toEqual(expected);
  expect(all.some(({ kind }) => kind === 'ClusterRole')).toBe(expected.includes(true));
});

test('one monitor finds the pods of every pool, and everything else is installed once', () => {
  const { matchLabels } = only(objects, 'PodMonitor').spec.selector;
  for (const { spec } of daemonSets()) {
    expect(spec.template.metadata.labels).toMatchObject({ ...matchLabels, ...spec.selector.matchLabels });
  }
  expect(
    objects
      .map(({ kind }) => kind)
      .sort()
      .join(' '),
  ).toBe(
    'AlertmanagerConfig ClusterRole ClusterRoleBinding ConfigMap ConfigMap DaemonSet DaemonSet DaemonSet PodMonitor PrometheusRule Role Role RoleBinding RoleBinding ServiceAccount',
  );
});

test.each<[object, string]>([
  [{ poolLabel: '' }, 'pools needs poolLabel'],
  [{ pools: { a: {}, b: { labelValues: ['a'] } } }, `the pools a and b both claim the nodes with ${POOL}=a`],
  [{ pools: { Edge_1: {} } }, 'Edge_1'],
  [{ pools: { a: { service: { port: 1 } } } }, 'service'],
  [{ pools: { a: { audit: { memoryBudget: '2GiB' } } } }, 'budget of 2GiB in the pool a'],
])('refuses %j', (values, cause) => expect(() => render({ ...VALUES, ...values })).toThrow(cause));
