import type { ServerResponse } from 'node:http';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { selectorsOf } from '../../../../src/proxy/versions.ts';
import { ApiClient } from '../../../../src/io/kubernetes/client.ts';
import { ClusterView } from '../../../../src/io/kubernetes/cluster-view.ts';
import { Credentials } from '../../../../src/io/kubernetes/credentials.ts';
import { Servers } from '../../../../src/io/kubernetes/servers.ts';
import * as objects from '../../../lab/harness/objects.ts';
import { signal } from '../../../support/rules/context.ts';
import { NODE, service } from '../../../support/kubernetes/cluster.ts';
import { FakeApi } from '../../../support/kubernetes/fake-api.ts';
import { encodeList, encodeObject } from '../../../support/kubernetes/protobuf-encoding.ts';

/** It ends before its kind, so it fits every resource. */
const HALF_A_LIST = encodeList('Service', '7', []).subarray(0, 8);
const web = service('web', '10.96.0.9');
const other = service('other', '10.96.0.10');
const until = (check: () => unknown) => vi.waitFor(check, { timeout: 15_000, interval: 10 });
const startApi = () =>
  FakeApi.start(objects.node(NODE, ['192.0.2.10']), web, objects.endpointSlice(web, ['10.244.0.1']));

function watch(api: FakeApi, { silenceMs = 60_000, answerMs = 60_000, lagMs = 300, version = 'v1.34.3' } = {}) {
  const credentials = new Credentials(api.kubeconfig);
  const client = new ApiClient(credentials, new Servers(credentials, undefined, () => []), {
    connectMs: 10_000,
    answerMs,
  });
  const view = new ClusterView(client, {
    nodeName: NODE,
    selectors: selectorsOf({ version, apiHosts: [] }),
    startDelayMs: 0,
    onGrowth() {},
    pacing: { firstRetryMs: 20, longestRetryMs: 400, silenceMs, lagMs, relistMs: 60_000 },
  });
  onTestFinished(() => view.stop());
  return view;
}

async function watching(options?: Parameters<typeof watch>[1]) {
  const api = await startApi();
  const view = watch(api, options);
  await until(() => expect(api.watches.size).toBe(3));
  return { api, view, names: () => [...view.cache.services.keys()] };
}

describe('the view of the cluster', () => {
  it("lists from the server's cache with kube-proxy's selectors, then follows changes", async () => {
    const { api, view, names } = await watching();
    expect(api.requestsFor('services', 'list').map(({ query }) => query)).toEqual([
      {
        labelSelector: '!service.kubernetes.io/service-proxy-name,!service.kubernetes.io/headless',
        fieldSelector: 'spec.clusterIP!=None',
        resourceVersion: '0',
      },
    ]);
    expect(api.requestsFor('nodes', 'watch')[0]!.query).toMatchObject({
      fieldSelector: `metadata.name=${NODE}`,
      allowWatchBookmarks: 'true',
      resourceVersion: '103',
    });
    expect(view.cache.node).toMatchObject({ nodeIps: ['192.0.2.10'] });
    api.put(other);
    api.delete(web);
    await until(() => expect(names()).toEqual(['default/other']));
  });

  it('spares an older API server the field selector that it would refuse', async () => {
    const { api } = await watching({ version: 'v1.29.4' });
    expect(api.requestsFor('services', 'list')[0]!.query).not.toHaveProperty('fieldSelector');
  });

  it('resumes from the last bookmark without listing again', async () => {
    const { api } = await watching();
    api.put(objects.endpointSlice(web, []));
    api.send('services', { type: 'BOOKMARK', object: { metadata: { resourceVersion: '104' } } });
    api.watchesOf('services')[0]!.end();
    await until(() => expect(api.requestsFor('services', 'watch')[1]?.query.resourceVersion).toBe('104'));
    expect(api.requestsFor('services', 'list')).toHaveLength(1);
  });

  it('lists again after 410, and forgets what went meanwhile', async () => {
    const { api, names } = await watching();
    api.silent = true;
    api.delete(web);
    api.put(other);
    api.send('services', { type: 'ERROR', object: { code: 410, message: 'too old resource version' } });
    await until(() => expect(names()).toEqual(['default/other']));
  });

  it('finds out a restored etcd, although a watch from a future version is accepted', async () => {
    const { api, view, names } = await watching();
    const restore = api.snapshot();
    const slices = view.cache.slicesOf('default/web');
    api.put(objects.endpointSlice(web, ['10.244.0.2']));
    api.put(other);
    await until(() => expect(names()).toHaveLength(2));
    await until(() => expect(view.cache.slicesOf('default/web')).not.toEqual(slices));
    restore();
    await until(() => expect([names(), view.cache.slicesOf('default/web')]).toEqual([['default/web'], slices]));
    expect(api.requestsFor('services', 'list')[1]!.query).not.toHaveProperty('resourceVersion');
  });

  it('waits as long as a 429 asks', async () => {
    const api = await startApi();
    api.intercept = ({ resource }, response) =>
      resource === 'services' &&
      api.requestsFor('services', 'list').length === 1 &&
      response.writeHead(429, { 'retry-after': '1' }).end();
    const view = watch(api);
    await until(() => expect(view.listed).toBe(true));
    const [first, second] = api.requestsFor('services', 'list');
    expect(second!.at - first!.at).toBeGreaterThan(990);
  });

  it('backs off while it is refused, and tells why', async () => {
    const api = await startApi();
    api.intercept = (_, response) =>
      response.writeHead(403).end(encodeObject('Status', { message: 'services is forbidden' }));
    const view = watch(api);
    await until(() => expect(api.requestsFor('services', 'list').length).toBeGreaterThanOrEqual(6));
    const times = api.requestsFor('services', 'list').map(({ at }) => at);
    expect(times[5]! - times[4]!).toBeGreaterThan(315);
    expect(view.outage?.error).toMatchObject({ message: 'the API server answered 403: services is forbidden' });
    api.intercept = undefined;
    await until(() => expect([view.listed, view.outage]).toEqual([true, undefined]));
    expect(view.reflectors[0].lastOutage?.lastedMs).toBeGreaterThan(315);
  });

  it('backs off from watches that end at once', async () => {
    const api = await startApi();
    api.intercept = ({ query }, response) => query.watch && response.end();
    watch(api);
    await until(() => expect(api.requestsFor('services', 'watch').length).toBeGreaterThanOrEqual(5));
    const times = api.requestsFor('services', 'watch').map(({ at }) => at);
    expect(times[4]! - times[0]!).toBeGreaterThan(150);
  });

  it('does not take one cut connection for an outage', async () => {
    const { api, view } = await watching();
    api.watchesOf('services')[0]!.destroy();
    await until(() => expect([api.requestsFor('services', 'watch').length, view.outage]).toEqual([2, undefined]));
    expect(view.reflectors[0].lastOutage).toBeUndefined();
  });

  it('takes up a rotated token', async () => {
    const { api, view } = await watching();
    api.intercept = ({ token }, response) => token !== 'second' && response.writeHead(401).end();
    for (const response of api.watches.keys()) response.destroy();
    await until(() => expect(view.outage?.error).toMatchObject({ status: 401 }));
    api.issueToken('second');
    await until(() => expect([api.watches.size, view.outage]).toEqual([3, undefined]));
  });

  it('replaces a watch that has gone silent, and leaves no connection behind', async () => {
    const { api, view } = await watching({ silenceMs: 100 });
    await until(() => expect(api.requestsFor('services', 'watch').length).toBeGreaterThan(3));
    expect(api.requestsFor('services', 'list')).toHaveLength(1);
    view.stop();
    await until(() => expect(api.watches.size).toBe(0));
  });

  it.each([
    ['never answers', () => {}, /no answer/],
    ['stops half-way', (response) => response.write(HALF_A_LIST), /fell silent/],
    ['ends half-way', (response) => response.end(HALF_A_LIST), /cut short/],
    ['hangs up half-way', (response) => response.write(HALF_A_LIST, () => response.destroy()), /was lost/],
    ['is not the API', (response) => response.end('<html>'), /not in protobuf/],
  ] satisfies [string, (response: ServerResponse) => unknown, RegExp][])(
    'has no list from a server that %s',
    async (_, answer, message) => {
      const api = await startApi();
      api.intercept = (_, response) => [answer(response)];
      const view = watch(api, { answerMs: 500 });
      await until(() => expect(String(view.outage?.error)).toMatch(message));
      expect(view.listed).toBe(false);
    },
  );
});

describe('confirming', () => {
  it.each([0, 500])('agrees with a watch that is %i ms late, however fast the endpoints change', async (delayMs) => {
    const { api, view } = await watching({ lagMs: 15_000 });
    api.delayMs = delayMs;
    let round = 0;
    const churn = setInterval(() => api.put(objects.endpointSlice(web, [`10.244.${++round >> 8}.${round & 255}`])), 1);
    onTestFinished(() => clearInterval(churn));
    await until(() => expect(round).toBeGreaterThan(5));
    const agreed = ['default/web', 'default/gone'];
    expect(await view.confirm(agreed, signal)).toEqual({ agreed, current: true });
    expect(api.requestsFor('services', 'list')).toHaveLength(1);
  });

  it.for([
    ['a slice', objects.endpointSlice(web, ['10.244.0.2'])],
    ['the Service', service('web', '10.96.0.99')],
    ['the Node', objects.node(NODE, ['192.0.2.10'], { 'topology.kubernetes.io/zone': 'b' })],
  ] as const)('finds out a watch that missed a change to %s, and lists afresh from etcd', async ([, changed]) => {
    const { api, view } = await watching();
    api.silent = true;
    api.put(changed);
    expect(await view.confirm(['default/web'], signal)).toEqual({ agreed: [], current: false });
    await until(() => expect(api.requestsFor('services', 'watch')).toHaveLength(2));
    expect(api.requestsFor('services', 'list')[1]!.query).not.toHaveProperty('resourceVersion');
    expect(await view.confirm(['default/web'], signal)).toEqual({ agreed: ['default/web'], current: true });
  });

  it('pauses between lists while the watch stays silent, and still vouches for what agrees', async () => {
    const { api, view } = await watching();
    api.silent = true;
    for (const pod of [2, 3, 4]) {
      api.put(objects.endpointSlice(web, [`10.244.0.${pod}`]));
      const confirmation = await view.confirm(['default/web', 'default/gone'], signal);
      expect(confirmation).toEqual({ agreed: ['default/gone'], current: false });
      await until(() => expect(api.requestsFor('endpointslices', 'watch')).toHaveLength(2));
    }
    expect(api.requestsFor('services', 'list')).toHaveLength(2);
  });

  it('catches up on a Service that it never heard of, and on its EndpointSlices', async () => {
    const { api, view, names } = await watching();
    api.silent = true;
    api.put(other);
    api.put(objects.endpointSlice(other, ['10.244.0.2']));
    const at = performance.now();
    expect(await view.catchUp(at, 0, signal)).toBeGreaterThanOrEqual(at);
    expect([names(), view.cache.slicesOf('default/other').length]).toEqual([['default/web', 'default/other'], 1]);
  });

  it('catches up without a list once the watch reaches the version that the server had', async () => {
    const { api, view } = await watching();
    const at = performance.now();
    api.put(objects.endpointSlice(web, []));
    const catchUp = () => view.catchUp(at, 60_000, signal);
    expect(await catchUp()).toBeLessThan(at);
    api.send('services', { type: 'BOOKMARK', object: { metadata: { resourceVersion: '104' } } });
    await until(async () => expect(await catchUp()).toBeGreaterThanOrEqual(at));
    expect([api.requestsFor('services', 'list').length, api.requestsFor('services', 'probe').length]).toEqual([1, 1]);
  });
});
