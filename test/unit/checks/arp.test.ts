import { describe, expect, test } from 'vitest';
import type { Policy } from '../../../src/model/view.ts';
import { SimulatedNode } from '../../support/simulated-node.ts';

const STRICT = { ignore: 1, announce: 2 };

function ipvsNode(strictArpExpected: Policy['strictArpExpected'] = 'auto', ...bound: string[]) {
  const node = new SimulatedNode('1.34.3-ipvs', { strictArpExpected });
  node.kernel.network.serviceAddresses = new Set(['10.96.0.1', ...bound]);
  return node;
}

describe('strict_arp_missing', () => {
  test.each([0, 1, 2, 3, 4, 7, 8, 9])('takes arp_ignore=%i for what the kernel does with it', (ignore) => {
    const node = ipvsNode('on');
    node.kernel.arp.all = { ignore, announce: 2 };
    expect(node.finding('strict_arp_missing').status).toBe([1, 2, 8].includes(ignore) ? 'ok' : 'failing');
  });

  test('names the interface that overrides all', () => {
    const node = ipvsNode('on');
    node.kernel.arp.all = STRICT;
    node.kernel.arp.uplinks[0]!.own.ignore = 3;
    const summary = expect.stringContaining('eth0');
    expect(node.finding('strict_arp_missing')).toMatchObject({
      reason: 'interface_override',
      severity: 'critical',
      summary,
    });
  });

  test('accepts strictness on the uplink alone, and needs arp_announce too', () => {
    const node = ipvsNode('on');
    node.kernel.arp.uplinks[0]!.own = { ...STRICT };
    expect(node.verdict('strict_arp_missing')).toBe('ok');
    node.kernel.arp.uplinks[0]!.own.announce = 1;
    expect(node.verdict('strict_arp_missing')).toBe('failing not_configured');
  });

  test('is critical when configured and reset, even after kube-proxy has died', () => {
    const node = ipvsNode();
    node.config.strictArp = true;
    node.pass(5);
    node.gaps.kubeproxy = { state: 'absent', why: 'test' };
    expect(node.finding('strict_arp_missing')).toMatchObject({
      status: 'failing',
      reason: 'sysctl_reset',
      severity: 'critical',
    });
  });

  test('infers the need from an on-link LoadBalancer IP, and from nothing else', () => {
    const node = ipvsNode('auto', '192.0.2.200', '198.51.100.7');
    node.kernel.ipset.loadBalancerAddresses = ['198.51.100.7', '192.0.2.10'];
    expect(node.verdict('strict_arp_missing')).toBe('ok');
    node.kernel.ipset.loadBalancerAddresses.push('192.0.2.200');
    expect(node.finding('strict_arp_missing')).toMatchObject({ status: 'failing', severity: 'warning' });
  });

  test('is unknown when an on-link address may be either kind, unless the node is strict anyway', () => {
    const node = ipvsNode('auto', '192.0.2.200');
    node.gaps.ipset = { state: 'denied', why: 'EPERM' };
    expect(node.verdict('strict_arp_missing')).toBe('unknown need_unclear');
    node.kernel.arp.all = STRICT;
    expect(node.verdict('strict_arp_missing')).toBe('ok');
  });

  test('does not apply outside IPVS mode, or when declared away', () => {
    expect(new SimulatedNode(undefined, { strictArpExpected: 'on' }).verdict('strict_arp_missing')).toBe(
      'skipped other_mode',
    );
    expect(ipvsNode('ignore').verdict('strict_arp_missing')).toBe('skipped declared');
  });
});

test('strict_arp_unwanted fails only when declared off', () => {
  const [declared, undeclared] = [ipvsNode('off'), ipvsNode('auto')];
  expect(declared.verdict('strict_arp_unwanted')).toBe('ok');
  declared.kernel.arp.all = undeclared.kernel.arp.all = STRICT;
  expect(declared.verdict('strict_arp_unwanted')).toBe('failing sysctl_left');
  expect(undeclared.doubts()).toEqual([]);
});

describe('address_captured', () => {
  test.each([
    ['192.0.2.200', 'ok'],
    ['192.0.2.2', 'failing api_server'],
    ['192.0.2.3', 'failing gateway'],
  ])('with %s on kube-ipvs0 is %s', (address, verdict) => {
    expect(ipvsNode('auto', address).verdict('address_captured')).toBe(verdict);
  });

  test('lets kube-proxy reach the API server by its ClusterIP', () => {
    const node = ipvsNode();
    node.kernel.network.apiAddresses = node.kernel.ipset.apiClusterIps = ['10.96.0.1'];
    expect(node.verdict('address_captured')).toBe('ok');
    node.gaps.ipset = { state: 'denied', why: 'EPERM' };
    expect(node.verdict('address_captured')).toBe('unknown may_be_cluster_ip');
  });
});
