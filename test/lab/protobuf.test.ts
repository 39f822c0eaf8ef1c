// The API server's JSON is the oracle: the same objects, read in protobuf, must give the same records.
import { setMaxListeners } from 'node:events';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { ApiClient } from '../../src/io/kubernetes/client.ts';
import { ClusterView } from '../../src/io/kubernetes/cluster-view.ts';
import { Credentials } from '../../src/io/kubernetes/credentials.ts';
import { ENDPOINT_SLICE, SERVICE } from '../../src/io/kubernetes/protobuf/kinds.ts';
import { getObject, watchObjects } from '../../src/io/kubernetes/reads.ts';
import { keyOf, nodeRecord, serviceRecord, sliceRecord } from '../../src/io/kubernetes/records.ts';
import { Servers } from '../../src/io/kubernetes/servers.ts';
import { RandomCluster } from './audit/random-cluster.ts';
import { Random, ZONE_LABEL } from './audit/shapes.ts';
import { type KubeObject, Lab, objects } from './harness/index.ts';

const NODE = 'n1';
const SERVICES = { kind: SERVICE, path: '/api/v1/services' };
const SLICES = { kind: ENDPOINT_SLICE, path: '/apis/discovery.k8s.io/v1/endpointslices' };
const OTHER_PROXY = 'service.kubernetes.io/service-proxy-name';
const { signal } = new AbortController();
setMaxListeners(0, signal);

let lab: Lab;
let cluster: RandomCluster;
let client: ApiClient;

beforeAll(async () => {
  lab = await Lab.start();
  const credentials = new Credentials(lab.cluster.kubeconfig(lab.cluster.tokens.exporter));
  client = new ApiClient(credentials, new Servers(credentials, undefined, () => []));
  const node = objects.node(NODE, ['192.0.2.10', '2001:db8::10'], { [ZONE_LABEL]: 'zone-a' });
  await lab.api.create({ ...node, spec: { podCIDRs: ['10.244.0.0/24', 'fd00:244::/64'] } });
  cluster = new RandomCluster(lab.api, new Random(Number(process.env.LAB_SEED ?? 1)), 'default', [NODE, 'n2']);
  await cluster.addEveryShape();
  // Enough for the API server to compress the list.
  await cluster.addEndpoints(6000);
  const metadata = { finalizers: ['service.kubernetes.io/load-balancer-cleanup'] };
  await lab.api.delete(await lab.api.create(objects.service('leaving', { loadBalancerIP: '198.19.1.1', metadata })));
});
afterAll(() => lab?.stop());

async function recordsFromJson() {
  async function read<Item>(path: string, record: (object: never) => Item | undefined): Promise<Map<string, Item>> {
    const items: KubeObject[] = (await lab.api.call('GET', `${path}?labelSelector=!${OTHER_PROXY}`)).items;
    const records = items.map((item) => [keyOf(item), record(item as never)] as const);
    return new Map(records.filter((entry): entry is [string, Item] => entry[1] !== undefined));
  }
  return {
    services: await read(SERVICES.path, serviceRecord),
    slices: await read(SLICES.path, (slice) => sliceRecord(slice, NODE)),
    node: nodeRecord(await lab.api.call('GET', `/api/v1/nodes/${NODE}`)),
  };
}

it('lists, watches and gets the same records as JSON gives', async () => {
  const selectors = { serviceLabels: [OTHER_PROXY], sliceLabels: [OTHER_PROXY] };
  const view = new ClusterView(client, { nodeName: NODE, selectors, startDelayMs: 0, onGrowth() {} });
  onTestFinished(() => view.stop());
  const held = () => ({ services: view.cache.services, slices: view.cache.slices, node: view.cache.node });

  const listed = await recordsFromJson();
  expect(listed.services.get('default/leaving')?.deletingSince).toBeGreaterThan(0);
  await expect.poll(held, { timeout: 30_000 }).toEqual(listed);

  await cluster.addEveryShape();
  await cluster.change(40);
  await lab.api.patch(objects.node(NODE, []), { metadata: { labels: { [ZONE_LABEL]: 'zone-b' } } });
  await expect.poll(held, { timeout: 30_000 }).toEqual(await recordsFromJson());
  expect(view.outage).toBeUndefined();

  const agreed = [...view.cache.services.keys()].slice(0, 20).concat('default/absent');
  expect(await view.confirm(agreed, signal)).toEqual({ agreed, current: true });
});

it('reads the reason of a refusal', async () => {
  await expect(
    getObject(client, { kind: SERVICE, path: '/api/v1/namespaces/default/secrets/a' }, signal),
  ).rejects.toThrow(/answered 403: secrets "a" is forbidden/);
});

it('reads the error that ends a watch from a version that is too old', async () => {
  // Its watch cache then starts at the present.
  await lab.cluster.startApiServer();
  const watch = watchObjects(client, SERVICES, { resourceVersion: '1', timeoutSeconds: '5' }, { signal }, () => {});
  await expect(watch).rejects.toMatchObject({ status: 410, message: expect.stringContaining('too old') });
});
