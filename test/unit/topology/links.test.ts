import { expect, test } from 'vitest';
import { describeTopology } from '../../../src/topology/links.ts';
import { lan, networkOf, type Spec } from './network.ts';

const describeNode = (specs: Record<string, Spec>) => describeTopology(networkOf(specs), ['10.244.0.0/16']);

test.each<[string, Record<string, Spec>, string[], string[]]>([
  [
    'kind',
    { eth0: { kind: 'veth', cidrs: lan.cidrs }, veth1: { kind: 'veth', cidrs: ['10.244.0.1/32'] } },
    ['eth0'],
    [],
  ],
  [
    'Calico',
    { eth0: lan, cali1: { kind: 'veth' }, 'vxlan.calico': { kind: 'vxlan', cidrs: ['10.244.0.0/32'] } },
    ['eth0'],
    [],
  ],
  [
    'flannel',
    { eth0: lan, cni0: { kind: 'bridge', cidrs: ['10.244.0.1/24'] }, veth1: { kind: 'veth', master: 'cni0' } },
    ['eth0'],
    ['cni0'],
  ],
  [
    'Docker beside it',
    { eth0: lan, docker0: { kind: 'bridge', cidrs: ['172.17.0.1/16'] }, veth1: { kind: 'veth', master: 'docker0' } },
    ['eth0'],
    [],
  ],
  [
    'a bond with a bare VLAN',
    { eth0: { master: 'bond0' }, vlan7: { kind: 'vlan' }, bond0: { kind: 'bond', ...lan }, eth9: { up: false } },
    ['bond0', 'vlan7'],
    [],
  ],
  [
    'a pod bridge with a tunnel as a port',
    {
      eth0: lan,
      weave: { kind: 'bridge', cidrs: ['10.244.0.1/16'] },
      vx0: { kind: 'vxlan', master: 'weave' },
      veth1: { kind: 'veth', master: 'weave' },
    },
    ['eth0'],
    ['weave'],
  ],
  ['a gateway port', { eth0: lan, gw0: { kind: 'openvswitch', cidrs: ['10.244.1.1/24'] } }, ['eth0'], []],
  [
    'a bridged uplink',
    { eth0: { master: 'br0' }, br0: { kind: 'bridge', cidrs: lan.cidrs }, veth1: { kind: 'veth', master: 'br0' } },
    ['br0'],
    [],
  ],
])('finds the uplinks and pod bridges of %s', (_, specs, uplinks, bridges) => {
  const topology = describeNode(specs);
  expect([topology.uplinks, topology.podBridges].map((list) => list.map(({ name }) => name))).toEqual([
    uplinks,
    bridges,
  ]);
});

test.each<[string, Record<string, Spec>, boolean]>([
  ['a routed pod', { eth0: lan, cali1: { kind: 'veth' } }, true],
  ['a bridged pod', { eth0: lan, cni0: { kind: 'bridge' }, veth1: { kind: 'veth', master: 'cni0' } }, false],
  ['an uplink that is a veth', { eth0: { kind: 'veth', ...lan } }, false],
])('tells whether %s is a pod on no bridge', (_, specs, expected) => {
  expect(describeNode(specs).hasUnbridgedPods).toBe(expected);
});

test("kube-ipvs0's addresses leave out those that the node has anyway", () => {
  const { serviceAddresses } = describeNode({
    eth0: lan,
    'kube-ipvs0': { kind: 'dummy', up: false, cidrs: ['10.96.0.1/32', '192.0.2.10/32'] },
  });
  expect([...serviceAddresses]).toEqual(['10.96.0.1']);
});

test.each([
  ['bpfin.cali', 'Calico'],
  ['cilium_host', 'Cilium'],
  ['cali1234', undefined],
])('the link %s shows the eBPF dataplane %s', (name, dataplane) => {
  expect(describeNode({ eth0: lan, [name]: { kind: 'veth' } }).ebpfDataplane).toBe(dataplane);
});
