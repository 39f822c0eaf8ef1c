import { expect, test } from 'vitest';
import { ClusterCache } from '../../../src/model/cluster-cache.ts';
import { profileNode } from '../../../src/proxy/node-profile.ts';
import { ruleSet, SimulatedNode } from '../../support/simulated-node.ts';

/** A node with both addresses and both pod ranges, in a cluster with Services of both families. */
function dualStack(build: string): SimulatedNode {
  const node = new SimulatedNode(build);
  node.config.clusterCidrs = ['10.244.0.0/16', 'fd00:244::/64'];
  node.kernel.network.uplinks[0]!.addresses.push({ address: '2001:db8::a', prefixLength: 64 });
  return node;
}

function profileOf(node: SimulatedNode) {
  const cluster = new ClusterCache();
  cluster.node = { nodeIps: ['192.0.2.10'], families: ['IPv4'] };
  cluster.servicesByFamily.set('IPv4', 1).set('IPv6', 1);
  const { snapshot, history } = node.assess();
  const { profile, unknownReason } = profileNode(cluster, 'n1', { snapshot, history, signal: AbortSignal.abort() });
  expect(unknownReason).toBeUndefined();
  return profile!;
}

test.each(['1.32.3-iptables', '1.34.3-iptables'])('%s is audited only in the families that it serves', (build) => {
  const [single, dual, withoutAddress] = [dualStack(build), dualStack(build), dualStack(build)];
  delete single.page.syncedAt.IPv6;
  delete single.page.queuedAt.IPv6;
  for (const { kernel } of [dual, withoutAddress]) kernel.rules.sets.push(ruleSet({ family: 'IPv6' }));
  withoutAddress.kernel.network.uplinks[0]!.addresses.pop();
  expect([single, dual, withoutAddress].map((node) => profileOf(node).families)).toEqual([
    ['IPv4'],
    ['IPv4', 'IPv6'],
    ['IPv4'],
  ]);
});

test.each([
  [['192.0.2.0/24'], ['IPv4', 'IPv6']],
  [['198.51.100.0/24'], ['IPv6']],
  [['primary'], ['IPv4']],
])('with nodePortAddresses %j, NodePorts are expected in %j', (ranges, families) => {
  const node = dualStack('1.36-nftables');
  node.config.nodePortAddresses = ranges;
  expect(profileOf(node).nodePortFamilies).toEqual(families);
});
