// `explain` as a person uses it: by itself and through the socket, with and without API access.
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import {
  exporterCommand,
  type ExporterOptions,
  type Host,
  Lab,
  type LabNode,
  objects,
  SYSTEM_PATH,
  waitFor,
  WITHOUT_CAPABILITIES,
} from './harness/index.ts';
import { socketArgs, socketPath } from './trace/explain-client.ts';

const BACKENDS = ['10.244.0.1', '10.244.0.2'];
const [CLIENT, DEAF] = ['10.244.1.7', '10.244.1.8'];
const SERVICES: Record<string, [clusterIP: string, endpoints: objects.Endpoint[], spec?: object]> = {
  checkout: ['10.96.7.1', [...BACKENDS, { address: '10.244.0.3', ready: false }], { type: 'NodePort' }],
  unready: ['10.96.7.2', [{ address: '10.244.0.3', ready: false }]],
  deaf: ['10.96.7.3', [{ address: DEAF, nodeName: 'n3' }]],
  edge: [
    '10.96.7.4',
    [{ address: BACKENDS[0]!, nodeName: 'other' }],
    { type: 'NodePort', externalTrafficPolicy: 'Local' },
  ],
};

let lab: Lab;
let node: LabNode;
let pod: Host;

beforeAll(async () => {
  lab = await Lab.start();
  await Promise.all(BACKENDS.map((address) => lab.addBackend(address)));
  const relay = await lab.addRelay('shop');
  for (const [name, [clusterIP, endpoints, spec]] of Object.entries(SERVICES)) {
    const service = objects.service(name, { namespace: 'shop', spec: { clusterIP, ...spec } });
    await lab.api.createAll([service, objects.endpointSlice(service, endpoints)]);
  }
  node = await lab.addNode('n3', { store: 'legacy', relay });
  pod = await node.addPod(CLIENT);
  await node.addPod(DEAF);
  await node.startExporter({ api: true, args: [...socketArgs(node), '--audit.interval=1s'] });
  await node.exporter.waitForCheck('dataplane_drift', 'ok');
  await waitFor('the Service to answer', () => pod.connect('10.96.7.1'));
});
afterAll(() => lab?.stop());

function explain(args: string[], options: ExporterOptions = {}) {
  return node.tryRun(exporterCommand(node, ['explain', ...args], options), {
    env: { PATH: SYSTEM_PATH, NODE_NAME: node.name },
  });
}
const ask = (...args: string[]) => explain([...args, `--url=unix:${socketPath(node)}`]);

async function during(make: string, undo: string) {
  await node.sh(make);
  onTestFinished(async () => {
    await node.sh(undo);
  });
}

describe.for([
  ['through the socket', (...args: string[]) => ask(...args), 'ready'],
  ['by itself', (...args: string[]) => explain(args, { api: true }), 'ready'],
  ['without API access', (...args: string[]) => explain(args), 'programmed'],
] as const)('%s', ([, run, state]) => {
  test('shows a working Service from every origin', async () => {
    const { code, stdout, stderr } = await run('shop/checkout');
    expect(code, stdout + stderr).toBe(0);
    expect(stdout).toContain(`10.244.0.1:8080  ${state}`);
    expect(stdout.includes('10.244.0.3:8080  not ready')).toBe(state === 'ready');
    expect(stdout).toContain('shop/checkout, port 80, from the node: DELIVERED on n3');
    expect(stdout).toContain(`shop/checkout, port 80, from pod ${CLIENT}: DELIVERED on n3`);
    expect(stdout).toMatch(/shop\/checkout, NodePort \d+, from outside: DELIVERED on n3/);
    expect(stdout).toContain('KUBE-SERVICES -> 2 backends: 10.244.0.1:8080, 10.244.0.2:8080');
  });

  test('names a policy that blocks the pods, and its owner', async () => {
    await during(
      'iptables-legacy -N DOCKER-USER; iptables-legacy -I FORWARD -j DOCKER-USER; iptables-legacy -P FORWARD DROP',
      'iptables-legacy -P FORWARD ACCEPT; iptables-legacy -D FORWARD -j DOCKER-USER; iptables-legacy -X DOCKER-USER',
    );
    expect(await pod.connect('10.96.7.1')).toBeUndefined();
    const { code, stdout } = await run('10.96.7.1:80', `--from=${CLIENT}`);
    expect(code, stdout).toBe(1);
    expect(stdout).toMatch(/filter FORWARD +policy DROP \(iptables-legacy\): no rule accepts it/);
    expect(stdout).toContain('Fix: Accept the pod range in FORWARD. Docker sets this policy when it starts.');
  });

  test('offers the nearest names for a mistyped one', async () => {
    expect(await run('shop/chekout')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Did you mean shop/checkout?'),
    });
    expect(await run('shop/checkout:81')).toMatchObject({ code: 2, stderr: expect.stringContaining('It has 80/tcp') });
  });
});

test('says that the node is not the problem when no endpoint is ready, or none is local', async () => {
  expect(await ask('shop/unready')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('The node is not the problem: the Service has no ready endpoints.'),
  });
  expect(await ask('shop/edge', '--from=outside')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('externalTrafficPolicy is Local, and it has no ready endpoint on this node'),
  });
});

test('says that a local backend is refusing connections', async () => {
  expect((await ask('shop/deaf')).stdout).not.toContain('refused');
  const client = node.spawn('client', [
    'timeout',
    '10',
    'sh',
    '-c',
    'while :; do curl -sm1 10.96.7.3; sleep 0.05; done',
  ]);
  onTestFinished(async () => {
    await client.stop();
  });
  expect((await ask('shop/deaf')).stdout).toMatch(
    /Connections to 10\.244\.1\.8:8080 \(\d+\) are being refused right now\. The node is not the problem/,
  );
});

test('names the one backend that cannot be reached, as JSON', async () => {
  await during('ip route add blackhole 10.244.0.2', 'ip route del blackhole 10.244.0.2');
  const { code, stdout } = await ask('shop/checkout:80', `--from=${CLIENT}`, '--output=json');
  expect(code).toBe(3);
  expect(JSON.parse(stdout).traces[0]).toMatchObject({
    origin: { kind: 'pod', address: CLIENT },
    verdict: 'depends',
    reason: expect.stringMatching(
      /^Connections that are sent to 10.244.0.2:8080 fail, and the others work. route: a blackhole/,
    ),
  });
});

test('prints a comment as text, never as terminal codes', async () => {
  const rule = `OUTPUT -d 10.244.0.0/30 -m comment --comment "$(printf 'a\\033[2Jb')" -j REJECT`;
  await during(`iptables-legacy -I ${rule}`, `iptables-legacy -D ${rule}`);
  for (const output of ['text', 'json']) {
    const { code, stdout } = await ask('10.96.7.1:80', '--from=node', `--output=${output}`);
    expect(code).toBe(1);
    expect(stdout).toContain('a\uFFFD[2Jb');
  }
});

test('exits 3 with the cause where it may not read, or may not ask', async () => {
  expect(await explain(['10.96.7.1:80'], { wrapper: WITHOUT_CAPABILITIES })).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('NET_ADMIN'),
  });
  expect(await explain(['10.96.7.1:80', '--url=:10349'])).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('served only on --web.socket'),
  });
});

// Last, since it leaves the node broken.
test('calls a node whose rules were flushed blocked, though they no longer name the Service', async () => {
  await node.sh('iptables -t nat -F');
  expect(await node.connect('10.96.7.1')).toBeUndefined();
  expect(await explain(['shop/checkout'])).toMatchObject({
    code: 1,
    stderr: '',
    stdout: expect.stringMatching(/^shop\/checkout: BLOCKED on n3\nNo rule on this node leads to any Service/),
  });
});
