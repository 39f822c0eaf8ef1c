import { expect, test } from 'vitest';
import type { ProxyConfig } from '../../../src/model/kube-proxy-facts.ts';
import { parseConfigz } from '../../../src/proxy/reports/configz.ts';
import { trafficSettings } from '../../../src/proxy/traffic-settings.ts';
import { fixture } from '../../support/fake-kube-proxy.ts';

function settings(build: string, changes: Partial<ProxyConfig> = {}, nodeIp?: string): Record<string, string> {
  const mode = fixture(build, 'proxyMode.txt');
  const config = { ...parseConfigz(fixture(build, 'configz.json'), mode), ...changes };
  return Object.fromEntries(trafficSettings({ mode, config, apiHosts: [] }, nodeIp));
}

test.each(['1.17.5', '1.29.4', '1.32.3', '1.34.3'])('the defaults of %s read like every other version', (version) => {
  expect(settings(`${version}-iptables`)).toEqual({
    mode: 'iptables',
    nodePortAddresses: 'all',
    masqueradeAll: 'false',
    masqueradeBit: '14',
    detectLocalMode: 'ClusterCIDR',
    clusterCIDR: '10.244.0.0/16',
    'iptables.localhostNodePorts': 'true',
    'conntrack.timeouts': 'tcpCloseWaitTimeout=3600s,tcpEstablishedTimeout=86400s',
    'conntrack.tcpBeLiberal': 'false',
  });
});

test('`primary` reads the same whether or not kube-proxy has resolved it', () => {
  expect(settings('1.34.3-nftables', {}, '192.0.2.15')).toEqual(settings('1.36-nftables'));
});

test('IPVS mode has the most settings, which is 12', () => {
  const found = settings('1.34.3-ipvs');
  expect(Object.keys(found)).toHaveLength(12);
  expect(found).toMatchObject({ 'ipvs.scheduler': 'rr', 'ipvs.strictARP': 'true', 'ipvs.timeouts': 'none' });
});

test.each([
  [['0.0.0.0/0', '::/0'], 'all'],
  [['192.0.2.10/32', '2001:db8::10/128'], 'primary'],
  [['198.51.100.7/32'], 'single-address'],
  [['192.0.2.10/32', '127.0.0.1/32'], '127.0.0.1/32,single-address'],
  [['2001:DB8:0::10/61', '192.0.2.77/26', '192.0.2.64/26'], '192.0.2.64/26,2001:db8::/61'],
  [['primary', 'localhost'], 'localhost,primary'],
])('nodePortAddresses %j reads %s', (nodePortAddresses, text) => {
  expect(settings('1.34.3-iptables', { nodePortAddresses }, '192.0.2.10').nodePortAddresses).toBe(text);
});

test('clusterCIDR is left out where kube-proxy does not go by it', () => {
  expect(settings('1.34.3-iptables', { detectLocalMode: 'NodeCIDR' })).not.toHaveProperty('clusterCIDR');
});

test('long values are cut, and still differ where the settings do', () => {
  const ranges = Array.from({ length: 40 }, (_, index) => `10.${index}.0.0/16`);
  const [one, other] = ['192.0.2.0/24', '192.0.3.0/24'].map(
    (last) => settings('1.34.3-ipvs', { ipvsExcludeCidrs: [...ranges, last] })['ipvs.excludeCIDRs'],
  );
  expect(one).toHaveLength(120);
  expect(one).not.toBe(other);
});

test('nothing is made up for a configuration that was not read', () => {
  expect([...trafficSettings({ mode: 'ipvs', apiHosts: [] }, undefined)]).toEqual([['mode', 'ipvs']]);
  expect(trafficSettings(undefined, undefined).size).toBe(0);
});
