import { expect, test } from 'vitest';
import type { Link } from '../../../../src/io/kernel/interfaces.ts';
import { describeTopology } from '../../../../src/io/kernel/topology.ts';

type Spec = Partial<Omit<Link, 'master'>> & { master?: string; cidrs?: string[]; gateway?: string };

function describeNode(specs: Record<string, Spec>) {
  const entries = Object.entries(specs);
  const bridgeFilters = { IPv4: false, IPv6: false };
  const indexOf = (name?: string) => (name === undefined ? undefined : Object.keys(specs).indexOf(name));
  return describeTopology(
    entries.map(([name, spec], index) => ({
      index,
      name,
      up: true,
      running: true,
      arp: true,
      hardwareType: 1,
      promiscuous: false,
      hairpin: false,
      bridgeFilters,
      ...spec,
      master: indexOf(spec.master),
    })),
    entries.flatMap(([, { cidrs = [] }], index) =>
      cidrs.map((cidr) => ({
        index,
        global: true,
        address: cidr.split('/')[0]!,
        prefixLength: Number(cidr.split('/')[1]),
      })),
    ),
    entries.flatMap(([, { gateway }], index) => (gateway ? { family: 'IPv4' as const, index, gateway } : [])),
  );
}

const lan = { cidrs: ['192.0.2.10/24'], gateway: '192.0.2.1' };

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
