import { expect, test } from 'vitest';
import { isOnAnotherNode } from '../../../src/topology/backends.ts';
import { describeTopology } from '../../../src/topology/links.ts';
import { type PodHints, Pods } from '../../../src/topology/pods.ts';
import { lan, networkOf, type Spec } from './network.ts';

const RANGE = ['10.244.0.0/16'];
const [A, B, C] = ['10.244.1.2', '10.244.1.3', '10.244.1.4'];
const bridge = (neighbours: string[], cidr = '10.244.1.1/24'): Spec => ({ kind: 'bridge', cidrs: [cidr], neighbours });
const port = (master: string, ...learned: string[]): Spec => ({ kind: 'veth', master, learned });
const CALI = 'cali0123456789a';
const DOCKER = { apps: bridge(['172.20.0.2'], '172.20.0.1/16'), veth9: port('apps', '172.20.0.2') };
const MULTUS = { cni0: bridge(['10.9.0.2'], '10.9.0.1/24'), veth9: port('cni0', '10.9.0.2') };

test.each<[string, Record<string, Spec>, Partial<PodHints>, string[]]>([
  ["a finished pod's neighbour entry", { cni0: bridge([A, B]), veth1: port('cni0', A) }, {}, [A]],
  ['a bridge that has heard from nobody', { cni0: bridge([]), veth1: port('cni0') }, {}, []],
  [
    'a silent pod whose namespace was asked',
    { cni0: bridge([]), veth1: port('cni0') },
    { behindPort: new Map([[2, [A, 'fe80::1']]]) },
    [A],
  ],
  ['a leaked veth without a route', { [CALI]: { kind: 'veth', neighbours: [A] } }, {}, []],
  ['a veth that is down', { veth1: { kind: 'veth', routed: [A], running: false } }, {}, []],
  ['a veth within the node', { veth1: { kind: 'veth', routed: [A], otherEnd: undefined } }, {}, []],
  ['a routed container outside the range', { veth1: { kind: 'veth', routed: ['10.9.0.2'] } }, {}, []],
  ["a second pool of Calico's", { [CALI]: { kind: 'veth', routed: ['10.9.0.2'] } }, {}, ['10.9.0.2']],
  [
    'a port that stays within the node',
    { br: bridge([A, B]), veth1: port('br', A), trunk: { ...port('br', B), otherEnd: undefined } },
    {},
    [A],
  ],
  [
    'a port with several hosts behind it',
    { br: bridge([A, B, C]), veth1: port('br', A), trunk: port('br', B, C) },
    {},
    [A],
  ],
  [
    "a port with another node's endpoint behind it",
    { br: bridge([A, B]), veth1: port('br', A), trunk: port('br', B) },
    { isElsewhere: (address) => address === B },
    [A],
  ],
  ['a named Docker network', DOCKER, {}, []],
  ['a named Docker network, with no range known', DOCKER, { podRanges: [], runtimeBridges: ['apps'] }, []],
  ['docker0 within the range', { docker0: bridge([A]), veth1: port('docker0', A) }, {}, []],
  ['a secondary network', { ...MULTUS, veth1: { kind: 'veth', routed: [A] } }, {}, [A]],
  ["the CNI's only bridge, in the wrong subnet", MULTUS, {}, ['10.9.0.2']],
])('the pods beside %s', (_, specs, hints, expected) => {
  const network = networkOf({ eth0: lan, ...specs });
  const pods = new Pods(network, describeTopology(network), { podRanges: RANGE, ...hints });
  expect(pods.living('IPv4').map(({ address }) => address)).toEqual(expected);
});

test("a bridge's subnet is this node's only if no port leads elsewhere", () => {
  const isLocal = (specs: Record<string, Spec>) => {
    const network = networkOf({ eth0: lan, br: bridge([A]), veth1: port('br', A), ...specs });
    return new Pods(network, describeTopology(network), { podRanges: RANGE }).isLocal(C);
  };
  expect([isLocal({}), isLocal({ vx0: { kind: 'vxlan', master: 'br' } })]).toEqual([true, false]);
});

test.each([
  ['an outside host', '198.51.100.1', {}, RANGE, false],
  ['an outside host behind a router of its own', '198.51.100.1', { hasOwnGateway: true }, RANGE, false],
  ['an outside host behind a VPN', '198.51.100.1', { link: { wg0: { kind: 'wireguard' } } }, [], false],
  ['an endpoint that names a node', '198.51.100.1', { node: 'n2' }, RANGE, true],
  ['an address in the pod range', A, {}, RANGE, true],
  ['an address behind the overlay', '10.9.0.2', { link: { 'flannel-wg': { kind: 'wireguard' } } }, RANGE, true],
  ['a route of its own, with no range known', A, { hasOwnGateway: true }, [], true],
])('%s belongs to another node or not', (_, address, given, ranges, expected) => {
  const { links } = networkOf('link' in given ? given.link : { eth0: lan });
  expect(isOnAnotherNode(address, { links, hasOwnGateway: false, ...given }, ranges)).toBe(expected);
});
