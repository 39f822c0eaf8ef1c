import { describe, expect, test } from 'vitest';
import { nodeRecord } from '../../../src/io/kubernetes/records.ts';
import { nodePortAddresses, servesNodePorts } from '../../../src/proxy/node-ports.ts';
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
  expect([servesNodePorts('IPv4', view), servesNodePorts('IPv6', view)]).toEqual([true, false]);
});

describe("1.36's `primary`", () => {
  const [TUNNEL, PUBLIC] = ['10.8.0.1', '203.0.113.10'];

  function served({ bindAddress = '0.0.0.0', addresses = {}, nodeIp = '', entries = ['primary'] }): string[] {
    const node = new SimulatedNode('1.36-nftables');
    Object.assign(node.config, { bindAddress, nodePortAddresses: entries });
    node.kernel.network.uplinks[0]!.addresses.push({ address: SECOND, prefixLength: 24 });
    Object.assign(node.kernel.network, { nodeIp, ownAddresses: ['127.0.0.1', PRIMARY, SECOND, TUNNEL] });
    const listed = Object.entries<string>(addresses).map(([type, address]) => ({ type, address }));
    return nodePortAddresses(node.assess(), nodeRecord({ status: { addresses: listed } }).nodeIps);
  }

  test.each([
    ['a specific bindAddress', { bindAddress: SECOND, addresses: { InternalIP: PRIMARY } }, [SECOND]],
    ['a loopback bindAddress', { bindAddress: '127.0.0.1', addresses: { InternalIP: PRIMARY } }, [PRIMARY, SECOND]],
    ['an InternalIP after an ExternalIP', { addresses: { ExternalIP: SECOND, InternalIP: PRIMARY } }, [PRIMARY]],
    ['only an ExternalIP', { addresses: { ExternalIP: SECOND } }, [SECOND]],
    ['only an ExternalIP that no interface has', { addresses: { ExternalIP: PUBLIC } }, []],
    ['an InternalIP on a tunnel', { addresses: { InternalIP: TUNNEL } }, [TUNNEL]],
    ["no audit, and kubelet's address on a tunnel", { nodeIp: TUNNEL }, [TUNNEL]],
    ['no audit, and nothing stated', {}, [PRIMARY]],
    ['its meaning spelt out, as up to 1.35', { entries: [`${TUNNEL}/32`] }, [TUNNEL]],
  ])('with %s', (_, setting, expected) => expect(served(setting)).toEqual(expected));
});
