// The Node condition and Events, under the chart's own role and the policy of docs/automation.md. The tests build on each other.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { CHART } from '../../deploy/src/helm.ts';
import { rulesMissing } from '../../src/checks/rules-missing.ts';
import { alertWaitMs } from '../../src/outputs/node-report/lasting-faults.ts';
import { ApiClient, FULL, Lab, type LabNode, Metrics, REPO, sleep, waitFor } from './harness/index.ts';

const NAME = 'kube-proxy-exporter';
const TYPE = 'KubeProxyUnhealthy';
const ARGS = [
  '--kubernetes.node-condition',
  '--kubernetes.events',
  '--collector.audit=false',
  '--audit.interval=2s',
  '--audit.grace=5s',
  '--sync.stale-after=10s',
];
const WAIT_MS = alertWaitMs(rulesMissing, 'critical');
const DOCS = readFileSync(join(REPO, 'docs/automation.md'), 'utf8');
const documented = (part: string): string =>
  [...DOCS.matchAll(/```\w+\n(.*?)```/gs)].map(([, block]) => block!).find((block) => block.includes(part))!;

let lab: Lab;
let node: LabNode;
/** Its exporter may only read. */
let refused: LabNode;
let asExporter: ApiClient;

const shell = (script: string, input?: string) =>
  lab.kernel.sh(script, { env: { KUBECONFIG: lab.cluster.kubeconfig() }, input });
const stored = (name = 'n1') => lab.api.call('GET', `/api/v1/nodes/${name}`);
const conditions = async (name?: string): Promise<Record<string, string>[]> =>
  (await stored(name)).status.conditions ?? [];
const condition = async (name?: string) => (await conditions(name)).find(({ type }) => type === TYPE);
const until = (status: string, timeout = 60_000) =>
  node.exporter.process.waitFor(
    `the condition to be ${status}`,
    async () => [await condition()].find((found) => found?.status === status),
    { timeout },
  );
const events = async (): Promise<Record<string, string>[]> =>
  (await lab.api.call('GET', `/api/v1/namespaces/default/events?fieldSelector=source=${NAME}`)).items;
const patchStatus = (api: ApiClient, name: string, patch: object) =>
  api.call('PATCH', `/api/v1/nodes/${name}/status?dryRun=All`, patch, 'application/strategic-merge-patch+json');

/** As the API server counts them. */
async function patches(): Promise<number> {
  const labels = { resource: 'nodes', subresource: 'status', verb: 'PATCH', code: '200', dry_run: '' };
  return new Metrics(await lab.api.call('GET', '/metrics')).sum('apiserver_request_total', labels);
}

/** A token as kubelet gives it to a pod, which names the pod's node. */
async function podToken(): Promise<string> {
  const { metadata } = await lab.api.create({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'exporter', namespace: 'kube-system' },
    spec: { nodeName: 'n1', serviceAccountName: NAME, containers: [{ name: 'exporter', image: NAME }] },
  });
  const spec = { boundObjectRef: { apiVersion: 'v1', kind: 'Pod', name: metadata.name } };
  return (await lab.api.call('POST', `/api/v1/namespaces/kube-system/serviceaccounts/${NAME}/token`, { spec })).status
    .token;
}

/** As in a pod: the token is mounted, and the environment names only the API server's ClusterIP. */
function startAsPod(token: string) {
  const folder = '/run/secrets/kubernetes.io/serviceaccount';
  const mount = `mount -t tmpfs none /run; mkdir -p ${folder}; cp ${lab.cluster.caPath} ${folder}/ca.crt; printf %s "$TOKEN" >${folder}/token`;
  return node.startExporter({
    args: ARGS,
    env: { KUBERNETES_SERVICE_HOST: '10.96.0.1', KUBERNETES_SERVICE_PORT: '443', TOKEN: token },
    wrapper: ['unshare', '--mount', 'sh', '-ec', `${mount}; exec "$@"`, 'sh'],
  });
}

let token: string;
let patchesBefore: number;
let otherConditions: Record<string, string>[];

beforeAll(async () => {
  lab = await Lab.start();
  await shell(
    `helm -n kube-system install ${NAME} ${CHART} --set nodeCondition.enabled=true --set events.enabled=true`,
  );
  await shell('kubectl apply -f -', documented('ValidatingAdmissionPolicy'));
  [node, refused] = await Promise.all([
    lab.addNode('n1', { mode: 'nftables' }),
    lab.addNode('n2', { mode: 'nftables' }),
  ]);
  otherConditions = await conditions();
  token = await podToken();
  asExporter = new ApiClient(lab.cluster.url, readFileSync(lab.cluster.caPath, 'utf8'), token);
  await waitFor('the policy to act', () => patchStatus(asExporter, 'n2', {}).then(() => false, String));
  patchesBefore = await patches();
});
afterAll(async () => {
  asExporter?.disconnect();
  await lab?.stop();
});

test.runIf(FULL)('the policy allows the one condition on the own node, and nothing else', async () => {
  const setting = (type: string) => ({ status: { conditions: [{ type, status: 'False' }] } });
  await patchStatus(asExporter, 'n1', setting(TYPE));
  await expect(patchStatus(asExporter, 'n2', setting(TYPE))).rejects.toThrow('only its own node');
  for (const patch of [
    setting('Ready'),
    { status: { capacity: { cpu: '1' } } },
    { status: { addresses: null } },
    { metadata: { labels: { pool: 'other' } } },
  ]) {
    await expect(patchStatus(asExporter, 'n1', patch)).rejects.toThrow('only the condition');
  }
});

test.runIf(FULL)('a healthy node gets False with one read and one write', async () => {
  await Promise.all([startAsPod(token), refused.startExporter({ api: true, args: ARGS })]);
  expect(await until('False')).toMatchObject({ reason: 'ChecksPass' });
  expect((await patches()) - patchesBefore).toBe(2);
});

test.runIf(FULL)('a short fault and a restart of kube-proxy write nothing', async () => {
  await node.kubeProxy.waitUntilIdle();
  await node.sh('nft delete table ip kube-proxy');
  await node.exporter.waitForCheck('rules_missing', 'failing');
  await node.kubeProxy.start();
  await node.exporter.waitForCheck('rules_missing', 'ok');
  expect((await patches()) - patchesBefore).toBe(2);
  expect(await events()).toEqual([]);
});

test.runIf(FULL)(
  'a fault that lasts is reported, although the ClusterIP is dead',
  { timeout: WAIT_MS + 90_000 },
  async () => {
    await node.kubeProxy.waitUntilIdle();
    const brokenAt = performance.now();
    await Promise.all([node, refused].map((each) => each.sh('nft delete table ip kube-proxy')));
    const found = await until('True', WAIT_MS + 60_000);
    expect(performance.now() - brokenAt).toBeGreaterThan(WAIT_MS);
    expect(found).toMatchObject({ reason: 'RulesMissing', message: expect.stringContaining('table ip kube-proxy') });
    expect((await node.tryRun(['curl', '-sk', '-m', '1', 'https://10.96.0.1/livez'])).code).toBe(28);
    expect((await patches()) - patchesBefore).toBe(3);
    expect((await conditions()).filter(({ type }) => type !== TYPE)).toEqual(otherConditions);

    await expect.poll(events, { timeout: 20_000 }).toMatchObject([{ type: 'Warning', reason: 'RulesMissing' }]);
    expect(await shell('kubectl describe node n1')).toMatch(/Warning +RulesMissing .* kube-proxy-exporter +Critical: /);
    expect(await shell(documented('kubectl events').replace('NODE', 'n1'))).toContain('RulesMissing');
    expect(await shell(documented('custom-columns'))).toMatch(/n1 +True +RulesMissing/);
  },
);

test.runIf(FULL)('an exporter without the rights names each once, and goes on checking', async () => {
  const { process } = refused.exporter;
  await process.waitFor('the Event to be refused', () => process.log().includes('Cannot create Events'));
  expect(process.log().match(/needs the right to [^.]*/g)).toEqual([
    'needs the right to patch nodes/status',
    'needs the right to create events in the namespace default',
  ]);
  expect((await refused.exporter.finding('rules_missing')).status).toBe('failing');
  expect(await condition('n2')).toBeUndefined();
  await refused.exporter.stop();
});

test.runIf(FULL)('a second exporter takes over True as it stands, and the first reports the end', async () => {
  const standing = await condition();
  const first = node.exporter;
  // On another port, so that one wait for the fault serves both cases.
  const second = await node.startExporter({ ...first.options, port: 10350 });
  await second.waitForCheck('rules_missing', 'failing');
  await expect.poll(patches, { timeout: 20_000 }).toBe(patchesBefore + 4);
  await sleep(3000);
  expect(await second.stop()).toMatchObject({ code: 0 });
  expect(await condition()).toEqual(standing);

  await node.kubeProxy.start();
  const ended = await waitFor('the end', async () => [await condition()].find((found) => found?.status === 'False'));
  expect(ended.lastTransitionTime! > standing!.lastTransitionTime!).toBe(true);
  const reasons = async () => (await events()).map(({ type, reason }) => `${type} ${reason}`).sort();
  await expect.poll(reasons, { timeout: 20_000 }).toEqual(['Normal RulesMissingResolved', 'Warning RulesMissing']);
  expect((await patches()) - patchesBefore).toBe(5);
  await first.stop();
});

test.runIf(FULL)('the documented command removes the condition, and only that', async () => {
  expect(await condition()).toBeDefined();
  await shell(documented('"delete"'));
  expect(await conditions()).toEqual(otherConditions);
});
