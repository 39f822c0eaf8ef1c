import { expect, test } from 'vitest';
import { hasListedAddress, nodePortAddresses, servesNodePorts } from '../../../src/proxy/node-ports.ts';
import { SimulatedNode } from '../../support/simulated-node.ts';

const [PRIMARY, SECOND, V6] = ['192.0.2.10', '198.51.100.10', '2001:db8::a'];

test.each([
  ['iptables', 'v1.34.3', [], [PRIMARY, SECOND, V6]],
  ['ipvs', 'v1.34.3', [], [PRIMARY, SECOND, V6]],
  ['nftables', 'v1.34.3', [], [PRIMARY]],
  ['iptables', 'v1.34.3', ['198.51.100.0/24'], [SECOND, V6]],
  ['iptables', 'v1.24.0', ['198.51.100.0/24'], [SECOND]],
  ['iptables', 'v1.36.0', ['primary'], [PRIMARY]],
  ['nftables', 'v1.37.0', ['all'], [PRIMARY, SECOND, V6]],
  ['nftables', 'v1.37.0', ['localhost'], []],
  ['nftables', 'v1.37.0', ['primary', 'localhost'], [PRIMARY]],
  ['nftables', 'v1.37.0', ['primary', '198.51.100.0/24'], [PRIMARY, SECOND]],
])('%s %s with %j serves NodePorts on %j', (mode, version, entries, expected) => {
  const node = Object.assign(new SimulatedNode(), { mode });
  node.page.version = version;
  node.config.nodePortAddresses = entries;
  node.kernel.network.uplinks[0]!.addresses.push(
    { address: SECOND, prefixLength: 24 },
    { address: V6, prefixLength: 64 },
  );
  expect(nodePortAddresses(node.assess(), [PRIMARY])).toEqual(expected);
});

test("1.36's `primary` still means that the primary family serves NodePorts", () => {
  const node = new SimulatedNode('1.36-nftables');
  expect(node.config.nodePortAddresses).toEqual(['primary']);
  const view = node.assess();
  expect([hasListedAddress('IPv4', view), servesNodePorts('IPv4', view)]).toEqual([true, true]);
  expect([hasListedAddress('IPv6', view), servesNodePorts('IPv6', view)]).toEqual([false, false]);
  expect(hasListedAddress('IPv6', view, [PRIMARY, V6])).toBe(true);
});
