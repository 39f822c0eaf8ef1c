import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { inhibitRules } from '../../alerts/src/inhibitions.ts';
import { generatedFiles } from '../../deploy/src/chart-files.ts';
import { CHART, REPO } from '../../deploy/src/helm.ts';
import { manifestFiles } from '../../deploy/src/manifests.ts';
import { only, podSpecOf, render, WITH_OPERATOR } from '../lab/image/rendered.ts';
import { WITH_ALERTMANAGER_CONFIG } from '../support/chart.ts';
import { schemaProblems } from './operator-schemas/index.ts';

const read = (path: string) => readFileSync(join(REPO, path), 'utf8');
const containerOf = (values: object) => podSpecOf(render(values)).containers[0];
const login = { username: { name: 'login', key: 'user' }, password: { name: 'login', key: 'password' } };

test('the generated files are up to date (npm run generate:deploy)', () => {
  const expected = { ...generatedFiles(), ...manifestFiles() };
  for (const [path, text] of Object.entries(expected)) expect(read(path), path).toBe(text);
  for (const folder of ['deploy/manifests', 'deploy/helm/kube-proxy-exporter/files/dashboards']) {
    const entries = readdirSync(join(REPO, folder), { recursive: true, encoding: 'utf8' }).filter((name) =>
      name.includes('.'),
    );
    expect(Object.keys(expected)).toEqual(expect.arrayContaining(entries.map((name) => `${folder}/${name}`)));
  }
});

test("the chart passes Helm's lint and has the package's version", () => {
  execFileSync('helm', ['lint', '--strict', CHART], { stdio: 'pipe' });
  const { version } = JSON.parse(read('package.json'));
  expect(parse(readFileSync(join(CHART, 'Chart.yaml'), 'utf8'))).toMatchObject({ version, appVersion: version });
});

describe('the pod', () => {
  test.each([{}, { unprivileged: true }, { audit: { enabled: false } }])(
    'takes nothing of the host but its network: %j',
    (values) => {
      const pod = podSpecOf(render(values));
      expect(pod).toMatchObject({
        hostNetwork: true,
        nodeSelector: { 'kubernetes.io/os': 'linux' },
        tolerations: [{ operator: 'Exists' }],
      });
      expect(pod.containers[0].securityContext).toMatchObject({
        readOnlyRootFilesystem: true,
        allowPrivilegeEscalation: false,
      });
      expect(JSON.stringify(pod)).not.toMatch(/"(hostPID|hostIPC|hostPath|privileged)"/);
    },
  );

  test.each([
    { tlsSecret: { enabled: true } },
    { webConfig: { basic_auth_users: { a: 'hash' } } },
    { webConfigSecret: 'mine' },
    { extraArgs: ['--web.config.file=/mine'] },
    { env: { KUBE_PROXY_EXPORTER_WEB_CONFIG_FILE: '/mine' } },
  ])('is probed over TCP with %j', (values) => {
    const { livenessProbe, readinessProbe } = containerOf(values);
    for (const probe of [livenessProbe, readinessProbe])
      expect([probe.tcpSocket, probe.httpGet]).toEqual([{ port: 'metrics' }, undefined]);
  });

  test.each<[object, object]>([
    [{ image: { registry: 'r.example', repository: 'a/b', tag: '1' } }, { image: 'r.example/a/b:1' }],
    [
      { image: { registry: 'r.example', tag: '1' }, global: { imageRegistry: 'g.example', other: 1 } },
      { image: 'g.example/kube-proxy-exporter:1' },
    ],
    [
      { service: { port: 9999, listenOnAllInterfaces: true } },
      { args: expect.arrayContaining(['--web.listen-address=:9999']), ports: [{ containerPort: 9999 }] },
    ],
    [{ kubeProxy: { expected: false } }, { args: expect.arrayContaining(['--kube-proxy.expected=no']) }],
    [
      { audit: { apiServer: '[fd00::1]:6443' } },
      { args: expect.arrayContaining(['--kubernetes.api-server=[fd00::1]:6443']) },
    ],
    [{ resources: { limits: { memory: '1Gi' } } }, { resources: { limits: { memory: '1Gi' } } }],
    [{ kubeProxy: { expected: 'Off' } }, { args: expect.arrayContaining(['--kube-proxy.expected=Off']) }],
    [
      { audit: { grace: '1d', memoryBudget: '128MB' } },
      { args: expect.arrayContaining(['--audit.grace=1d', '--audit.memory-budget=128MB']) },
    ],
    [{ image: { registry: 'r.example/team/', tag: '1' } }, { image: 'r.example/team/kube-proxy-exporter:1' }],
    [
      { prometheusRule: { runbookUrl: 'https://wiki.example/' } },
      { args: expect.arrayContaining(['--web.runbook-url=https://wiki.example/{name}.md']) },
    ],
    [
      { prometheusRule: { runbookUrl: 'runbooks' } },
      { args: expect.not.arrayContaining([expect.stringContaining('runbook-url')]) },
    ],
    [
      { audit: { memoryBudget: '1GB' }, resources: { limits: { memory: '1.5Gi' } } },
      { args: expect.arrayContaining(['--audit.memory-budget=1GB']) },
    ],
    [{ env: { A: 12345678 } }, { env: expect.arrayContaining([{ name: 'A', value: '12345678' }]) }],
  ])('follows %j', (values, expected) => {
    expect(containerOf(values)).toMatchObject(expected);
  });

  test('tlsSecret with an authority requires client certificates', () => {
    const { data } = only(render({ tlsSecret: { enabled: true, caItem: 'ca.crt' } }), 'Secret');
    expect(parse(atob(data['web-config.yaml'])).tls_server_config).toMatchObject({
      client_auth_type: 'RequireAndVerifyClientCert',
      client_ca_file: '/etc/kube-proxy-exporter/tls/ca.crt',
    });
  });
});

describe('the audit', () => {
  const partsOf = (values: object, flags: string[] = []) => {
    const objects = render(values, flags);
    const { automountServiceAccountToken, containers } = podSpecOf(objects);
    return {
      collector: !containers[0].args.includes('--no-collector.audit'),
      token: automountServiceAccountToken,
      role: objects.some(({ kind }) => kind === 'ClusterRole'),
    };
  };
  const OFF = { collector: false, token: false, role: false };

  test.each([
    {},
    { audit: { enabled: true } },
    { kubeProxy: { expected: 'auto' } },
    { resources: { limits: { memory: '128Mi' } } },
    { resources: { requests: { memory: '64Mi' } } },
    { audit: { enabled: true }, kubeProxy: { expected: 'no' }, resources: { limits: { memory: '120Mi' } } },
  ])('is on with %j', (values) => expect(partsOf(values)).toEqual({ collector: true, token: true, role: true }));

  test.each([
    { audit: { enabled: false } },
    { unprivileged: true },
    { kubeProxy: { expected: false } },
    { kubeProxy: { expected: 'No' } },
    { rbac: { create: false } },
    { resources: { limits: { memory: '100Mi' } } },
  ])('is off with %j', (values) => expect(partsOf(values)).toEqual(OFF));

  test('is off before Kubernetes 1.22', () => {
    expect(partsOf({}, ['--kube-version=v1.21.14-eks-18ef993'])).toEqual(OFF);
    expect(partsOf({}, ['--kube-version=v1.22.0-gke.1']).collector).toBe(true);
  });

  test('can run with a role that the user made', () => {
    const values = { audit: { enabled: true }, rbac: { create: false } };
    expect(partsOf(values)).toEqual({ collector: true, token: true, role: false });
  });

  test('sets the default resources', () => {
    expect(containerOf({}).resources.limits).toEqual({ memory: '320Mi' });
    expect(containerOf({ unprivileged: true }).resources.limits).toEqual({ memory: '192Mi' });
  });
});

describe('the probes', () => {
  const LEASES = { apiGroups: ['coordination.k8s.io'], resources: ['leases'], verbs: ['get'] };
  const inPool = (pool: object) => ({ poolLabel: 'pool', pools: { edge: pool } });

  test.each<[values: object, sending: boolean[], mayGetLeases: boolean]>([
    [{}, [true], true],
    [{ probes: { enabled: false } }, [false], false],
    [{ audit: { enabled: false } }, [true], false],
    [{ audit: { enabled: true }, rbac: { create: false } }, [true], false],
    [inPool({ probes: { enabled: false } }), [true, false], true],
    [{ probes: { enabled: false }, ...inPool({ probes: { enabled: true } }) }, [false, true], true],
    [
      { probes: { enabled: false }, ...inPool({ probes: { enabled: true }, audit: { enabled: false } }) },
      [false, true],
      false,
    ],
  ])('with %j are sent by %j, and Leases may be read: %s', (values, sending, mayGetLeases) => {
    const objects = render(values);
    const pods = objects.filter(({ kind }) => kind === 'DaemonSet').map(({ spec }) => spec.template.spec);
    expect(pods.map(({ containers }) => !containers[0].args.includes('--no-collector.probes'))).toEqual(sending);
    const roles = objects.filter(({ rules }) => JSON.stringify(rules ?? []).includes('leases'));
    const role = { kind: 'Role', metadata: { namespace: 'kube-node-lease' }, rules: [LEASES] };
    expect(roles).toMatchObject(mayGetLeases ? [role] : []);
  });

  test("bind the role in kube-node-lease to the pod's ServiceAccount", () => {
    const objects = render();
    expect(only(objects, 'RoleBinding')).toMatchObject({
      metadata: { namespace: 'kube-node-lease' },
      roleRef: { kind: 'Role', name: only(objects, 'Role').metadata.name },
      subjects: [{ name: podSpecOf(objects).serviceAccountName, namespace: 'kube-system' }],
    });
  });
});

test.each<[object, string]>([
  [{ audit: { enable: true } }, 'enable'],
  [{ probes: { enabled: 'false' } }, 'enabled'],
  [{ audit: { enabled: 'false' } }, 'enabled'],
  [{ hostPID: true }, 'hostPID'],
  [{ service: { port: 70000 } }, 'port'],
  [{ audit: { grace: 'soon' } }, 'grace'],
  [{ kubeProxy: { expected: 'maybe' } }, 'expected'],
  [{ webConfig: { rate_limit: {} } }, 'rate_limit'],
  [{ unprivileged: true, audit: { enabled: true } }, 'cannot be combined with unprivileged'],
  [{ audit: { memoryBudget: '64 megabytes' } }, 'must be a size such as 64MiB'],
  [{ audit: { memoryBudget: '512MiB' } }, 'budget of 512MiB does not fit the memory limit of 320Mi'],
  [{ audit: { memoryBudget: '1GiB' }, resources: { limits: { memory: 1e9 } } }, 'does not fit'],
  [{ audit: { memoryBudget: '8MiB' }, extraArgs: ['--audit.memory-budget=1g'] }, 'budget of 1g'],
  [{ env: { KUBE_PROXY_EXPORTER_AUDIT_MEMORY_BUDGET: '1g' } }, 'budget of 1g'],
  [{ tlsSecret: { enabled: true }, webConfigSecret: 'mine' }, 'set only one'],
  [{ tlsSecret: { enabled: true } }, 'the monitor needs tlsConfig'],
  [{ webConfig: { basic_auth_users: { a: 'hash' } } }, 'the monitor needs basicAuth'],
  [{ prometheus: { monitor: { enabled: true }, podMonitor: { enabled: true } } }, 'scrape every node twice'],
])('refuses %j', (values, cause) => {
  expect(() => render(values, WITH_OPERATOR)).toThrow(cause);
});

test('each dashboard is in a ConfigMap that the sidecar picks up', () => {
  const dashboards = readdirSync(join(REPO, 'dashboards')).filter((name) => name.endsWith('.json'));
  const configMaps = render().filter(({ kind }) => kind === 'ConfigMap');
  expect(dashboards).not.toEqual([]);
  expect(configMaps.flatMap(({ data }) => Object.values<string>(data).map((text) => JSON.parse(text)))).toEqual(
    dashboards.map((name) => JSON.parse(read(`dashboards/${name}`))),
  );
  for (const { metadata } of configMaps) expect(metadata.labels).toMatchObject({ grafana_dashboard: '1' });
});

test('the dashboards follow clusterLabel and runbookUrl', () => {
  const objects = render({ prometheusRule: { clusterLabel: 'site', runbookUrl: 'https://wiki.example' } });
  const constants = objects
    .filter(({ kind }) => kind === 'ConfigMap')
    .map(({ data }) =>
      JSON.parse(Object.values<string>(data)[0]!).templating.list.filter(({ type }: any) => type === 'constant'),
    );
  const expected = [
    { name: 'cluster_label', query: 'site' },
    { name: 'runbook_url', query: 'https://wiki.example/{name}.md' },
  ];
  expect(constants).toMatchObject([expected, expected]);
  expect(JSON.stringify(constants)).not.toMatch(/"cluster"|docs\/runbooks/);
});

test.each([
  ['nodeCondition', '--kubernetes.node-condition', 'ClusterRole', { resources: ['nodes/status'], verbs: ['patch'] }],
  ['events', '--kubernetes.events', 'Role', { resources: ['events'], verbs: ['create'] }],
])('%s gets a token and its one right without the audit', (feature, flag, kind, rule) => {
  const objects = render({ [feature]: { enabled: true }, audit: { enabled: false, apiServer: '192.0.2.1:6443' } });
  const { automountServiceAccountToken, containers } = podSpecOf(objects);
  expect(automountServiceAccountToken).toBe(true);
  expect(containers[0].args).toEqual(
    expect.arrayContaining([flag, '--no-collector.audit', '--kubernetes.api-server=192.0.2.1:6443']),
  );
  expect(objects.flatMap(({ rules }) => rules ?? [])).toEqual([{ apiGroups: [''], ...rule }]);
  expect(only(objects, `${kind}Binding`).roleRef).toMatchObject({ kind, name: only(objects, kind).metadata.name });
});

test('extraManifests takes maps and strings, and fills in their templates', () => {
  const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: '{{ .Release.Name }}' } };
  const objects = render({
    extraManifests: [quota, 'apiVersion: v1\nkind: LimitRange\nmetadata:\n  name: {{ .Release.Namespace }}'],
  });
  expect(only(objects, 'ResourceQuota').metadata).toEqual({ name: 'kube-proxy-exporter' });
  expect(only(objects, 'LimitRange').metadata).toEqual({ name: 'kube-system' });
});

describe("the operator's resources", () => {
  const operatorObjects = (values: object) =>
    render(values, WITH_OPERATOR).filter(({ apiVersion }) => apiVersion === 'monitoring.coreos.com/v1');
  const everything = {
    enabled: true,
    namespace: 'monitoring',
    interval: '15s',
    scrapeTimeout: '10s',
    tlsConfig: { serverName: 'kube-proxy-exporter', ca: { secret: { name: 'tls', key: 'ca.crt' } } },
    basicAuth: login,
    relabelings: [{ targetLabel: 'cluster', replacement: 'one' }],
    metricRelabelings: [{ action: 'labeldrop', regex: 'pod' }],
    podTargetLabels: ['team'],
    attachMetadata: { node: true },
    sampleLimit: 2_000_000,
  };

  test.each<[string, object]>([
    ['PodMonitor', {}],
    ['PodMonitor', { podMonitor: everything }],
    ['ServiceMonitor', { monitor: { enabled: true } }],
    ['ServiceMonitor', { monitor: everything }],
  ])('fit their schemas: %s (%#)', async (kind, prometheus) => {
    const objects = operatorObjects({ prometheus, kubeProxy: { relay: { enabled: true } } });
    expect(objects.map((object) => object.kind).sort()).toEqual([kind, 'PrometheusRule'].sort());
    for (const object of objects) expect(await schemaProblems(object)).toEqual([]);
  });

  test.each([{}, { monitor: { enabled: true } }])("copy a Node's labels to its target: %j", async (monitor) => {
    const objects = operatorObjects({
      prometheus: { ...monitor, nodeLabels: { pool: 'cloud.google.com/gke-nodepool' } },
    });
    const object = objects.find(({ kind }) => kind.endsWith('Monitor'))!;
    expect(await schemaProblems(object)).toEqual([]);
    expect(object.spec.attachMetadata).toEqual({ node: true });
    expect((object.spec.podMetricsEndpoints ?? object.spec.endpoints)[0].relabelings).toContainEqual({
      action: 'replace',
      sourceLabels: ['__meta_kubernetes_node_label_cloud_google_com_gke_nodepool'],
      targetLabel: 'pool',
    });
  });

  const inhibitions = (values: object, flags = WITH_ALERTMANAGER_CONFIG) =>
    render(values, flags).filter(({ kind }) => kind === 'AlertmanagerConfig');

  test('include the inhibitions, for the cluster label', async () => {
    const [object] = inhibitions({ prometheusRule: { clusterLabel: 'site' } });
    expect(await schemaProblems(object!)).toEqual([]);
    expect(object!.spec).toEqual({ inhibitRules: inhibitRules('site') });
  });

  test('include no inhibitions without their CRD or the rules', () => {
    expect(inhibitions({}, WITH_OPERATOR)).toEqual([]);
    expect(inhibitions({ prometheusRule: { enabled: false } })).toEqual([]);
    expect(inhibitions({ alertmanagerConfig: { enabled: false } })).toEqual([]);
  });

  test.each<[object, string]>([
    [{ prometheusRule: { namespace: 'monitoring' } }, 'kube-system'],
    [{ prometheusRule: { alertNamespace: 'monitoring' } }, 'monitoring'],
    [{ prometheusRule: { labels: { namespace: 'network' } } }, 'network'],
    [{ prometheusRule: { labels: { namespace: 'Not a name' } } }, 'kube-system'],
    [{ alertmanagerConfig: { namespace: 'mine' } }, 'mine'],
  ])('with %j put the inhibitions in %s', (values, namespace) => {
    expect(inhibitions(values)).toMatchObject([{ metadata: { namespace } }]);
  });

  test('a wrong value and an unknown field would be noticed', async () => {
    const objects = operatorObjects({
      prometheus: { podMonitor: { relabelings: [{ action: 'mangle', target_label: 'x' }] } },
    });
    expect(await schemaProblems(only(objects, 'PodMonitor'))).toEqual([
      '/spec/podMetricsEndpoints/0/relabelings/2/action: enum',
      '/spec/podMetricsEndpoints/0/relabelings/2/target_label: unknown field',
    ]);
  });

  test.each<[object, string]>([
    [{}, 'kube-prometheus-stack'],
    [{ releaseLabel: true }, 'kube-proxy-exporter'],
    [{ prometheus: { release: 'mine' } }, 'mine'],
    [{ commonLabels: { release: 'common' } }, 'common'],
  ])('with %j carry release=%s', (values, release) => {
    expect(operatorObjects(values).map(({ metadata }) => metadata.labels)).toMatchObject([{ release }, { release }]);
  });
});
