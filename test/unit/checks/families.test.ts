import { expect, test } from 'vitest';
import { isFamilyInUse, primaryFamily } from '../../../src/proxy/families.ts';
import { ruleSet, SimulatedNode } from '../../support/simulated-node.ts';

function withBothAddresses(build: string, clusterCidrs: string[]) {
  const node = new SimulatedNode(build);
  node.config.clusterCidrs = clusterCidrs;
  node.kernel.network.uplinks[0]!.addresses.push({ address: '2001:db8::a', prefixLength: 64 });
  return node;
}
const DUAL_STACK = ['fd00:244::/64', '10.244.0.0/16'];

test.each([
  ['1.32.3-iptables', undefined],
  ['1.34.3-iptables', false],
])('a single-stack %s with a dual-stack pod range is healthy', (build, inUse) => {
  const node = withBothAddresses(build, DUAL_STACK);
  delete node.page.syncedAt.IPv6;
  delete node.page.queuedAt.IPv6;
  node.pass(300);
  expect(node.doubts()).toEqual([]);
  expect(isFamilyInUse(node.assess(), 'IPv6')).toBe(inUse);
});

test('a family stays in use after its rules are flushed', () => {
  const node = withBothAddresses('1.32.3-iptables', DUAL_STACK);
  node.kernel.rules.sets.push(ruleSet({ family: 'IPv6' }));
  node.pass(5);
  node.kernel.rules.sets.pop();
  expect(node.verdict('rules_missing')).toBe('failing services');
});

test("the API server's address says nothing about the primary family", () => {
  const node = new SimulatedNode('1.34.3-ipvs');
  node.config.clusterCidrs = [];
  node.kernel.network.apiAddresses = ['2001:db8::2', '192.0.2.2'];
  expect(primaryFamily(node.assess())).toBe('IPv4');
  expect(node.doubts()).toEqual([]);
});

test.each([
  ['2001:db8::a', 'IPv6'],
  ['192.0.2.10', 'IPv4'],
  ['', undefined],
  ['$(NODE_IP)', undefined],
])('with NODE_IP %j a dual-stack node has the primary family %s', (nodeIp, family) => {
  const node = withBothAddresses('1.34.3-iptables', DUAL_STACK);
  node.policy = { ...node.policy, nodeIp };
  expect(primaryFamily(node.assess())).toBe(family);
});

test('without evidence the answer is unknown, but a first sync that hangs still fails', () => {
  const node = withBothAddresses('1.34.3-iptables', []);
  node.page.programmingDuration = {};
  node.kernel.rules.sets = [];
  for (const id of ['sync_stale', 'sysctl_wrong']) expect(node.verdict(id)).toBe('unknown no_family');
  node.restartKubeProxy();
  node.pass(130);
  expect(node.verdict('sync_stale')).toBe('failing first_sync');
});
