import { describe, expect, it } from 'vitest';
import { type Endpoint, endpointSlice, type ServiceOptions } from '../../lab/harness/objects.ts';
import { desiredOf, NODE, put, service, type ProfileOptions } from '../../support/kubernetes/cluster.ts';

const CLUSTER_IP = 'TCP 10.96.0.9:80';
const NODE_PORT = 'TCP 0.0.0.0:30080';
const here = { nodeName: NODE };
const draining = { ready: false, serving: true, terminating: true };
const at = (n: number, rest: object = {}): Endpoint => ({ address: `10.0.0.${n}`, ...rest });
const backends = (...numbers: number[]) => numbers.map((n) => `10.0.0.${n}:8080`).join(' ');
const zone = (name: string) => ({ hints: { forZones: [{ name }] } });
const nodePort = (spec: object): ServiceOptions => ({
  ports: [{ port: 80, nodePort: 30080 }],
  spec: { type: 'NodePort', ...spec },
});

function expectations(endpoints: Endpoint[], options: ServiceOptions = {}, profile?: ProfileOptions) {
  const web = service('web', '10.96.0.9', options);
  return Object.fromEntries(desiredOf([web, endpointSlice(web, endpoints)], profile).expectations('default/web'));
}
const ofClusterIp = (...args: Parameters<typeof expectations>) => expectations(...args)[CLUSTER_IP]?.internal;

describe('backends', () => {
  it('are the ready endpoints, or else those that still serve while terminating', () => {
    const unready = at(3, { ready: false });
    expect(ofClusterIp([at(1), at(2, draining), unready, at(4, { ready: undefined })])).toBe(backends(1, 4));
    expect(ofClusterIp([at(2, draining), unready, at(5, { ...draining, serving: false })])).toBe(backends(2));
    expect(ofClusterIp([at(2, draining)], {}, { version: 'v1.25.0' })).toBe('');
  });

  it('differ by path under an external Local policy', () => {
    const local = nodePort({ externalTrafficPolicy: 'Local' });
    expect(expectations([at(1), at(2, { ...here, ...draining })], local)).toMatchObject({
      [CLUSTER_IP]: { external: backends(1), internal: backends(1) },
      [NODE_PORT]: { external: backends(2), internal: backends(1) },
    });
    expect(expectations([at(1)], local)[NODE_PORT]).toMatchObject({ external: '', internal: backends(1) });
  });

  it('fall back from Local to Cluster in IPVS mode, unless nothing else uses the Cluster set', () => {
    const spec = { internalTrafficPolicy: 'Local' };
    expect(ofClusterIp([at(1)], nodePort(spec), { mode: 'ipvs' })).toBe(backends(1));
    expect(ofClusterIp([at(1)], { spec }, { mode: 'ipvs' })).toBe('');
    expect(ofClusterIp([at(1)], nodePort(spec))).toBe('');
  });

  it('follow zone hints only if every ready endpoint has one, and one is for this zone', () => {
    expect(ofClusterIp([at(1, zone('a')), at(2, zone('b')), at(3, { ready: false })])).toBe(backends(1));
    expect(ofClusterIp([at(1, zone('a')), at(2)])).toBe(backends(1, 2));
    expect(ofClusterIp([at(1, zone('c')), at(2, zone('b'))])).toBe(backends(1, 2));
  });

  it('follow hints up to 1.30 only with the annotation or the gate', () => {
    const hinted = [at(1, zone('a')), at(2, zone('b'))];
    const metadata = { annotations: { 'service.kubernetes.io/topology-mode': 'Auto' } };
    const version = 'v1.30.2';
    expect(ofClusterIp(hinted, {}, { version })).toBe(backends(1, 2));
    expect(ofClusterIp(hinted, { metadata }, { version })).toBe(backends(1));
    expect(ofClusterIp(hinted, {}, { version, featureGates: { ServiceTrafficDistribution: true } })).toBe(backends(1));
  });

  it('prefer node hints from 1.34', () => {
    const hints = (node: string, name: string) => ({ hints: { forNodes: [{ name: node }], forZones: [{ name }] } });
    const hinted = [at(1, hints(NODE, 'b')), at(2, hints('n2', 'a'))];
    expect(ofClusterIp(hinted)).toBe(backends(1));
    expect(ofClusterIp(hinted, {}, { version: 'v1.33.0' })).toBe(backends(2));
  });

  it('take the local one of two duplicates, and from 1.36 the one that is not terminating', () => {
    const reused = [at(1, { ...here, ...draining }), at(1), at(2)];
    expect(ofClusterIp(reused)).toBe(backends(2));
    expect(ofClusterIp(reused, {}, { version: 'v1.36.0' })).toBe(backends(1, 2));
  });

  it('are only bounded when chance decides between duplicates', () => {
    expect(expectations([at(1, draining), at(1), at(2)])[CLUSTER_IP]).toMatchObject({
      internal: backends(1, 2),
      atMost: true,
    });
  });

  it('move with a slice that is relabelled', () => {
    const [web, other] = [service('web', '10.96.0.9'), service('other', '10.96.0.10')];
    const desired = desiredOf([web, other, endpointSlice(web, [at(1)], { name: 'moved' })]);
    put(desired.cache, endpointSlice(other, [at(1)], { name: 'moved' }));
    expect([desired.serving(CLUSTER_IP), desired.serving('TCP 10.96.0.10:80')]).toEqual([[], [backends(1)]]);
  });
});

describe('frontends', () => {
  const frontends = (options: ServiceOptions, profile?: ProfileOptions) =>
    Object.keys(expectations([], options, profile)).sort();

  it('are each address of a family that the Service has, however it is spelled', () => {
    const spec = { clusterIPs: ['10.96.0.9', 'FD00:0::9'], externalIPs: ['198.051.100.1', '2001:db8::1'] };
    expect(frontends(nodePort(spec))).toEqual([
      NODE_PORT,
      CLUSTER_IP,
      'TCP 198.51.100.1:80',
      'TCP [2001:db8::1]:80',
      'TCP [::]:30080',
      'TCP [fd00::9]:80',
    ]);
    expect(frontends({ spec: { externalIPs: ['2001:db8::1'] } })).toEqual([CLUSTER_IP]);
  });

  it('are none for headless and ExternalName Services', () => {
    expect(frontends({ spec: { clusterIPs: ['None'] } })).toEqual([]);
    expect(frontends({ spec: { type: 'ExternalName' } })).toEqual([]);
  });

  it('leave out an ingress with ipMode Proxy from 1.30', () => {
    const status = { loadBalancer: { ingress: [{ ip: '198.51.100.1', ipMode: 'Proxy' }, { hostname: 'lb.test' }] } };
    const count = (version: string) =>
      [...desiredOf([{ ...service('web', '10.96.0.9'), status }], { version }).frontends()].length;
    expect([count('v1.29.4'), count('v1.30.0')]).toEqual([2, 1]);
  });

  it('need not include a NodePort where the node has no address to serve it on', () => {
    expect(frontends(nodePort({}), { nodePortFamilies: [] })).toEqual([CLUSTER_IP]);
  });

  it("may lead to either's backends when two Services claim one", () => {
    const [a, b] = [1, 2].map((n) => service(`s${n}`, `10.96.0.${n}`, { spec: { externalIPs: ['198.51.100.1'] } }));
    const desired = desiredOf([a!, b!, endpointSlice(a!, [at(1)]), endpointSlice(b!, [at(2)])]);
    const shared = () => desired.expectations('default/s1').get('TCP 198.51.100.1:80');
    expect(shared()).toMatchObject({ external: backends(1, 2), atMost: true });
    desired.cache.setService('default/s2', undefined);
    expect(shared()).toEqual({ external: backends(1), internal: backends(1), traits: expect.any(Array) });
  });
});
