import { describe, expect, test } from 'vitest';
import { describeVerdict } from '../../../src/checks/headline.ts';
import type { AcceptedPath } from '../../../src/model/migration-facts.ts';
import { primaryAddresses } from '../../../src/proxy/node-ports.ts';
import { pathFacts, SimulatedNode } from '../../support/simulated-node.ts';

const ID = 'nftables_migration_blocked';
const DAY_SECONDS = 24 * 3600;

const details = (node: SimulatedNode) => node.finding(ID).details.join('\n');

function useOn(node: SimulatedNode, address: string): void {
  const uses = [{ address, port: 30_080, client: '192.0.2.99', seenAt: 0 }];
  node.kernel.migration_flows = { uses, primaryAddresses: ['192.0.2.10'], complete: true };
}

function behindFirewall(node: SimulatedNode, certain: boolean): void {
  const accepted: AcceptedPath = {
    key: 'TCP 0.0.0.0:30080',
    path: 'from outside to 192.0.2.10:30080',
    obstacle: 'filter FORWARD: policy DROP.',
    fix: 'Accept this traffic in FORWARD.',
    certain,
  };
  const migration = { tracedAt: 0, accepted: [accepted], nodePorts: [], healthCheckPorts: [] };
  node.kernel.service_paths = pathFacts({ migration });
}

test.each([
  ['1.34.3-iptables', 'ok'],
  ['1.32.3-ipvs', 'ok'],
  ['1.34.3-nftables', 'skipped other_mode'],
  ['1.29.4-iptables', 'failing kube_proxy_too_old'],
])('a default node of %s is %s', (build, verdict) => {
  expect(new SimulatedNode(build).verdict(ID)).toBe(verdict);
});

test('it is skipped on a node where kube-proxy was never seen', () => {
  const node = new SimulatedNode();
  node.gaps.kubeproxy = { state: 'absent', why: 'nothing listens' };
  expect(node.verdict(ID)).toBe('skipped no_kube_proxy');
});

test.each([
  ['5.12.19', 'failing kernel_too_old'],
  ['4.18.0-553.el8_10.x86_64', 'failing kernel_too_old'],
  ['5.13.0-1-generic', 'ok'],
])('kernel %s is %s', (release, verdict) => {
  const node = new SimulatedNode();
  node.kernel.host.kernelRelease = release;
  expect(node.verdict(ID)).toBe(verdict);
});

test('every blocker is listed with its fix, and the node still counts as healthy', () => {
  const node = new SimulatedNode();
  const before = describeVerdict(node.assess().findings);
  node.kernel.host.kernelRelease = '5.10.0';
  Object.assign(node.page, { localhostNodePortPackets: 3, invalidDropped: 7 });
  node.config.masqueradeBit = 20;
  useOn(node, '198.51.100.10');
  behindFirewall(node, true);
  expect(node.finding(ID).details).toEqual([
    expect.stringMatching(/5\.10\.0.*Upgrade/),
    expect.stringMatching(/192\.0\.2\.10:30080.*policy DROP\. Accept/),
    expect.stringMatching(/localhost: 3 so far.*localhostNodePorts: false/),
    expect.stringMatching(/198\.51\.100\.10:30080.*only on 192\.0\.2\.10\. Set nodePortAddresses/),
    expect.stringMatching(/INVALID packets: 7 so far.*tcpBeLiberal: true/),
    expect.stringMatching(/nftables\.masqueradeBit: 20/),
  ]);
  expect(describeVerdict(node.assess().findings)).toEqual(before);
});

describe.each([
  ['localhostNodePortPackets', 'localhost_node_ports', { localhostNodePorts: false }],
  ['localhostNodePortPackets', 'localhost_node_ports', { nodePortAddresses: ['192.0.2.0/24'] }],
  ['invalidDropped', 'invalid_drop', { tcpBeLiberal: true }],
] as const)('the counter %s', (counter, reason, fix) => {
  test(`stops counting at once with ${JSON.stringify(fix)}`, () => {
    const node = new SimulatedNode();
    node.page[counter] = 5;
    expect(node.verdict(ID)).toBe(`failing ${reason}`);
    expect(details(node)).toContain('before the exporter started');
    Object.assign(node.config, fix);
    expect(node.verdict(ID)).toBe('ok');
  });
});

test('a counted use is remembered for over a day, through a restart and a gap in the counter', () => {
  const node = new SimulatedNode();
  node.assess();
  node.page.localhostNodePortPackets = 1;
  node.assess();
  node.restartKubeProxy();
  node.page.localhostNodePortPackets = undefined;
  node.skip(DAY_SECONDS);
  expect(details(node)).toContain('1 so far, the last 24h ago');
  node.page.localhostNodePortPackets = 1;
  node.skip(DAY_SECONDS / 12);
  expect(node.verdict(ID)).toBe('ok');
});

test('without the counters, flows show the use of localhost, and INVALID packets are not checked', () => {
  const node = new SimulatedNode();
  Object.assign(node.page, { localhostNodePortPackets: undefined, invalidDropped: undefined });
  expect(node.verdict(ID)).toBe('ok');
  expect(details(node)).toMatch(/^Not checked: .*INVALID/);
  useOn(node, '127.0.0.1');
  expect(node.verdict(ID)).toBe('failing localhost_node_ports');
});

test('a firewall that may or may not drop is noted, and fails nothing', () => {
  const node = new SimulatedNode();
  behindFirewall(node, false);
  expect(node.verdict(ID)).toBe('ok');
  expect(details(node)).toMatch(/^Not checked: .*policy DROP\.$/);
});

test.each([
  ['denied', 'unknown incomplete'],
  ['disabled', 'ok'],
] as const)('with the traces %s it is %s, and says what it lacks', (state, verdict) => {
  const node = new SimulatedNode();
  node.gaps.service_paths = { state, why: 'of this' };
  expect(node.verdict(ID)).toBe(verdict);
  expect(details(node)).toContain("Not checked: the node's firewall, because of this.");
});

describe('in IPVS mode', () => {
  test.each([
    ['rr', 'ok'],
    ['wrr', 'ok'],
    ['sh', 'failing ipvs_scheduler'],
    ['lc', 'failing ipvs_scheduler'],
  ])('the scheduler %s is %s', (scheduler, verdict) => {
    const node = new SimulatedNode('1.34.3-ipvs');
    node.config.ipvsScheduler = scheduler;
    expect(node.verdict(ID)).toBe(verdict);
  });

  test('an on-link externalIP blocks the switch only while the node answers ARP for it', () => {
    const node = new SimulatedNode('1.34.3-ipvs');
    node.kernel.network.serviceAddresses.add('192.0.2.200');
    expect(node.verdict(ID)).toBe('failing ipvs_arp');
    node.kernel.arp.all = { ignore: 1, announce: 2 };
    expect(node.verdict(ID)).toBe('ok');
  });
});

test("the primary addresses follow NODE_IP, and otherwise the default route's interface", () => {
  const node = new SimulatedNode();
  const addresses = ['198.51.100.10', '2001:db8::10'].map((address) => ({ address, prefixLength: 24 }));
  node.kernel.network.uplinks[0]!.addresses.push({ address: 'fd00::10', prefixLength: 64 });
  node.kernel.network.uplinks.push({ name: 'eth1', addresses });
  const view = node.assess();
  expect(primaryAddresses(view)).toEqual(['192.0.2.10', 'fd00::10']);
  expect(primaryAddresses({ ...view, policy: { nodeIp: '198.51.100.10' } })).toEqual(['198.51.100.10', '2001:db8::10']);
});
