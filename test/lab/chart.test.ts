// The chart and the plain manifests against a real API server. The tests build on each other.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { CHART } from '../../deploy/src/helm.ts';
import { releasedChart } from '../support/chart.ts';
import { ApiClient, type KubeObject, Lab, objects, REPO, waitFor } from './harness/index.ts';
import { OPERATOR_KINDS, only, podSpecOf } from './image/rendered.ts';

let lab: Lab;
let env: Record<string, string>;
const OPERATOR = 'monitoring.coreos.com';
const KINDS = [...OPERATOR_KINDS, 'AlertmanagerConfig'];
const plural = (kind: string) => (kind === 'Prometheus' ? 'prometheuses' : `${kind.toLowerCase()}s`);

beforeAll(async () => {
  lab = await Lab.start();
  env = { KUBECONFIG: lab.cluster.kubeconfig() };
  await lab.api.create(objects.namespace('monitoring'));
});
afterAll(() => lab?.stop());

const kubectl = (...args: string[]) => lab.kernel.run(['kubectl', ...args], { env });
const helm = (...args: string[]) => lab.kernel.run(['helm', '--namespace=monitoring', ...args], { env });
const upgrade = (...settings: string[]) =>
  helm('upgrade', '--reset-values', 'edge', CHART, ...settings.map((each) => `--set=${each}`));

let kinds = [
  'daemonsets',
  'serviceaccounts',
  'services',
  'secrets',
  'configmaps',
  'clusterroles',
  'clusterrolebindings',
  'roles',
  'rolebindings',
];
async function installed(): Promise<KubeObject[]> {
  return JSON.parse(
    await kubectl('get', kinds.join(','), '-A', '-l', 'app.kubernetes.io/name=kube-proxy-exporter', '-o', 'json'),
  ).items;
}
const kindsOf = (all: KubeObject[]) => [...new Set(all.map(({ kind }) => kind))].sort();

/** Stands in for the operator's CRDs. test/tools/chart.test.ts checks the objects against the real schemas. */
async function addOperatorKinds(): Promise<void> {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  for (const kind of KINDS) {
    await lab.api.create({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${plural(kind)}.${OPERATOR}` },
      spec: {
        group: OPERATOR,
        scope: 'Namespaced',
        names: { kind, plural: plural(kind) },
        versions: [{ name: kind === 'AlertmanagerConfig' ? 'v1alpha1' : 'v1', served: true, storage: true, schema }],
      },
    });
  }
  kinds = [...kinds, ...KINDS.map(plural)];
  await waitFor('the new kinds to be served', installed);
}

function addPrometheus(release: string) {
  const selector = { matchLabels: { release } };
  const spec = { podMonitorSelector: selector, serviceMonitorSelector: selector, ruleSelector: selector };
  return lab.api.create({ apiVersion: `${OPERATOR}/v1`, kind: 'Prometheus', metadata: { name: release }, spec });
}

test.each<[installedWith: string[], upgradedWith: string[], whyOff?: string]>([
  [[], []],
  [['--set=podLabels.a=b'], ['--reset-then-reuse-values']],
  [[], ['--reuse-values'], '--reuse-values keeps false'],
  [[], ['--reuse-values', '--set=audit.enabled=auto']],
  [['--set=audit.enabled=true'], ['--reuse-values']],
  [['--set=audit.enabled=false'], [], 'audit.enabled is false'],
  [['--set=audit.enabled=false'], ['--reuse-values'], 'audit.enabled is false'],
  [['--set=audit.enabled=false'], ['--reset-then-reuse-values'], 'audit.enabled is false'],
  [['--set=unprivileged=true'], [], 'unprivileged is true'],
])('0.2.0, installed with %j, upgrades with %j', async (installedWith, upgradedWith, whyOff) => {
  await helm('install', 'old', releasedChart('0.2.0'), ...installedWith);
  onTestFinished(async () => {
    await helm('uninstall', 'old');
  });
  const notes = await helm('upgrade', 'old', CHART, ...upgradedWith);
  const all = await installed();
  expect({
    collector: !podSpecOf(all).containers[0].args.includes('--no-collector.audit'),
    role: kindsOf(all).includes('ClusterRole'),
    note: /The audit is off.*\n.*/.exec(notes)?.[0],
  }).toEqual({ collector: !whyOff, role: !whyOff, note: whyOff && expect.stringContaining(whyOff) });
});

test("installs with its defaults, the audit included, on a cluster without the operator's CRDs", async () => {
  expect(await helm('install', 'edge', CHART)).toContain('nothing scrapes it yet');
  const all = await installed();
  expect(kindsOf(all)).toEqual([
    'ClusterRole',
    'ClusterRoleBinding',
    'ConfigMap',
    'DaemonSet',
    'Role',
    'RoleBinding',
    'ServiceAccount',
  ]);
  expect(podSpecOf(all).automountServiceAccountToken).toBe(true);
});

test('an upgrade adds the monitor and the rules, with the label that the Prometheus there selects', async () => {
  await addOperatorKinds();
  await addPrometheus('my-stack');
  await upgrade();
  const all = await installed();
  for (const kind of ['PodMonitor', 'PrometheusRule']) {
    expect(only(all, kind).metadata.labels).toMatchObject({ release: 'my-stack' });
  }
});

test("the audit's ServiceAccount can read Services and their endpoints, and nothing more", async () => {
  const token = await lab.cluster.serviceAccountToken('monitoring', 'edge-kube-proxy-exporter');
  const api = new ApiClient(lab.cluster.url, readFileSync(lab.cluster.caPath, 'utf8'), token);
  for (const path of ['/api/v1/services', '/api/v1/nodes', '/apis/discovery.k8s.io/v1/endpointslices']) {
    await waitFor(`the right to read ${path}`, () => api.call('GET', path));
  }
  for (const path of ['/api/v1/secrets', '/api/v1/pods', '/api/v1/configmaps', '/api/v1/nodes/absent/proxy']) {
    await expect(api.call('GET', path)).rejects.toThrow('403');
  }
  await expect(api.call('DELETE', '/api/v1/namespaces/default/services/absent')).rejects.toThrow('403');
  api.disconnect();
});

test('with two Prometheus releases it asks which, and an upgrade removes what is turned off', async () => {
  await addPrometheus('other-stack');
  await expect(upgrade()).rejects.toThrow('several Prometheus releases (my-stack, other-stack)');
  await upgrade('prometheus.release=other-stack', 'prometheus.monitor.enabled=true', 'unprivileged=true');
  const all = await installed();
  expect(kindsOf(all)).toEqual([
    'AlertmanagerConfig',
    'ConfigMap',
    'DaemonSet',
    'PrometheusRule',
    'Service',
    'ServiceAccount',
    'ServiceMonitor',
  ]);
  expect(only(all, 'ServiceMonitor').metadata.labels).toMatchObject({ release: 'other-stack' });
  expect(podSpecOf(all).containers[0].securityContext.capabilities).toEqual({ drop: ['ALL'] });
});

test('Pod Security admits its pods only at the privileged level, as the docs say', async () => {
  const pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'exporter', namespace: 'monitoring' },
    spec: podSpecOf(await installed()),
  };
  const createAt = async (level: string) => {
    await kubectl('label', '--overwrite', 'namespace', 'monitoring', `pod-security.kubernetes.io/enforce=${level}`);
    return () =>
      lab.api.call('POST', '/api/v1/namespaces/monitoring/pods?dryRun=All', pod).then(() => 'admitted', String);
  };
  await expect.poll(await createAt('baseline'), { timeout: 20_000 }).toContain('hostNetwork=true');
  await expect.poll(await createAt('privileged'), { timeout: 20_000 }).toBe('admitted');
});

test("the inhibitions follow the alerts' namespace label, if that namespace exists", async () => {
  const labelled = async (namespace: string) => {
    const notes = await upgrade('prometheus.release=my-stack', `prometheusRule.labels.namespace=${namespace}`);
    return [only(await installed(), 'AlertmanagerConfig').metadata.namespace, notes];
  };
  expect(await labelled('default')).toEqual(['default', expect.stringContaining('lets a cause hide its effects')]);
  expect(await labelled('absent')).toEqual(['monitoring', expect.stringContaining('applies it to none of them')]);
});

test('an upgrade adds a pool, and the roles that only the pool needs', async () => {
  const pool = ['pools.ingress.events.enabled=true', 'pools.ingress.nodeCondition.enabled=true'];
  await upgrade('prometheus.release=my-stack', 'poolLabel=example.com/pool', ...pool);
  const names = (await installed())
    .filter(({ kind }) => /^(DaemonSet|(Cluster)?Role)$/.test(kind))
    .map(({ kind, metadata }) => `${kind} ${metadata.name.replace('edge-kube-proxy-exporter', '')}`.trim());
  expect(names).toEqual([
    'DaemonSet',
    'DaemonSet -ingress',
    'ClusterRole',
    'ClusterRole -node-condition',
    'Role -events',
    'Role -leases',
  ]);
});

test('uninstalls without a trace', async () => {
  await helm('uninstall', 'edge');
  expect(await installed()).toEqual([]);
});

test('the plain manifests apply through their kustomizations', async () => {
  const apply = (folder: string) => kubectl('apply', '--validate=strict', '-k', join(REPO, 'deploy/manifests', folder));
  await apply('without-audit');
  expect(kindsOf(await installed())).toEqual(['DaemonSet', 'ServiceAccount']);
  for (const folder of ['', 'with-audit']) {
    await apply(folder);
    expect(podSpecOf(await installed()).containers[0].args).not.toContain('--no-collector.audit');
    expect(kindsOf(await installed())).toContain('ClusterRoleBinding');
  }
  for (const folder of ['operator', 'alertmanager']) await apply(folder);
  expect(kindsOf(await installed())).toEqual([
    'AlertmanagerConfig',
    'ClusterRole',
    'ClusterRoleBinding',
    'DaemonSet',
    'PodMonitor',
    'PrometheusRule',
    'Role',
    'RoleBinding',
    'ServiceAccount',
  ]);
});

test("the scrape config with node labels gives a target its node's pool and zone", async () => {
  const labels = { 'eks.amazonaws.com/nodegroup': 'ingress', 'topology.kubernetes.io/zone': 'a' };
  await lab.api.create({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'n9', labels } });
  const { metadata, spec } = only(await installed(), 'DaemonSet').spec.template;
  await lab.api.create({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { ...metadata, name: 'exporter', namespace: 'kube-system' },
    spec: { ...spec, nodeName: 'n9' },
  });
  const status = JSON.stringify({ status: { podIP: '127.0.0.1', podIPs: [{ ip: '127.0.0.1' }] } });
  await kubectl('--namespace=kube-system', 'patch', 'pod/exporter', '--subresource=status', `--patch=${status}`);

  const config = parse(readFileSync(join(REPO, 'deploy/prometheus/scrape-config-node-labels.yaml'), 'utf8'));
  config.scrape_configs[0].kubernetes_sd_configs[0].kubeconfig_file = env.KUBECONFIG;
  const prometheus = await lab.startPrometheus({ program: 'prometheus3', scrapeConfigYaml: JSON.stringify(config) });
  await expect
    .poll(async () => (await prometheus.api('targets')).activeTargets, { timeout: 30_000 })
    .toMatchObject([{ labels: { job: 'kube-proxy-exporter', node: 'n9', pool: 'ingress', zone: 'a' } }]);
});
