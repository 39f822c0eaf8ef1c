// Checks that another fault leaves with nothing to look at.
import { expect, test } from 'vitest';
import { METRICS } from '../../../src/commands/catalogue.ts';
import { renderMetrics } from '../../../src/outputs/metrics/render.ts';
import { SimulatedNode } from '../../support/simulated-node.ts';

/** The causes of each check that is unknown. */
function undecided(node: SimulatedNode, reason = 'prevented'): Record<string, string | undefined> {
  const findings = node.assess().findings.filter((each) => each.status === 'unknown' && each.reason === reason);
  return Object.fromEntries(findings.map(({ id, causedBy }) => [id, causedBy?.join()]));
}

function watched(build?: string): SimulatedNode {
  const node = new SimulatedNode(build);
  node.pass(60);
  expect(undecided(node)).toEqual({});
  return node;
}

test('without rules, neither their store nor the way to nftables mode can be judged', async () => {
  const node = watched();
  const { sets } = node.kernel.rules;
  node.kernel.rules.sets = [];
  expect(undecided(node)).toMatchObject({
    iptables_backend_split: 'rules_missing',
    nftables_migration_blocked: 'rules_missing',
  });
  expect(node.finding('iptables_backend_split').summary).toBe("Not checked, because kube-proxy's rules are missing.");
  const page = await renderMetrics(METRICS, node.assess());
  expect(page).toContain('kube_proxy_check_prevented{check="iptables_backend_split"} 1');
  expect(page).not.toContain('kube_proxy_check_failing{check="iptables_backend_split"}');

  node.kernel.rules.sets = sets;
  expect(node.verdict('iptables_backend_split')).toBe('ok');
  expect(await renderMetrics(METRICS, node.assess())).not.toContain('kube_proxy_check_prevented');
});

test('a check that still has something to look at stays decided', () => {
  const node = watched();
  node.kernel.rules.sets[0]!.missing.masquerade.push('MASQUERADE');
  expect([node.verdict('rules_missing'), node.verdict('iptables_backend_split')]).toEqual(['failing masquerade', 'ok']);
});

test('without ipsets, their checks are skipped, and unknown where a fault explains it', () => {
  const node = watched('1.34.3-ipvs');
  node.kernel.ipset.own = [];
  expect([node.verdict('ipset_full'), node.doubts()]).toEqual(['skipped no_sets', []]);
  node.kernel.rules.sets = [];
  expect(undecided(node)).toMatchObject({
    ipset_full: 'rules_missing',
    ipset_wrong_type: 'rules_missing',
    strict_arp_missing: 'rules_missing',
  });
  expect(node.finding('rules_missing').causedBy).toEqual([]);
});

test('an empty queue proves nothing while kube-proxy is cut off from the API server', () => {
  const node = watched();
  node.pass(180, () => node.page.apiGets.connection_error++);
  expect(undecided(node)).toEqual({ sync_stale: 'api_unreachable' });
  node.queue();
  node.pass(180, () => node.page.apiGets.connection_error++);
  expect(node.verdict('sync_stale')).toBe('failing work_waiting');
});

test('a first sync that the API server held up passes as soon as it ends', () => {
  const node = watched();
  node.restartKubeProxy();
  node.pass(180, () => node.page.apiGets.unauthorized++);
  expect(node.verdict('sync_stale')).toBe('failing first_sync');
  node.sync();
  node.skip(5);
  node.page.apiGets.unauthorized++;
  expect([node.verdict('api_unreachable'), node.verdict('sync_stale')]).toEqual(['failing unauthorized', 'ok']);
});

test('every check that lacks an answer from kube-proxy names it as the cause', () => {
  const node = new SimulatedNode('1.34.3-ipvs', { kubeProxyExpected: 'yes' });
  node.gaps.kubeproxy = { state: 'absent', why: 'nothing listens' };
  node.kernel.network.apiAddresses = [];
  const causes = undecided(node, 'no_kube_proxy');
  expect(Object.keys(causes)).toEqual(
    expect.arrayContaining(['node_name_mismatch', 'rules_missing', 'mode_leftovers']),
  );
  expect(new Set(Object.values(causes))).toEqual(new Set(['kube_proxy_down']));
  expect(undecided(node)).toMatchObject({ address_captured: 'kube_proxy_down' });
  expect(node.finding('kube_proxy_down').causedBy).toEqual([]);
});

test('flows and health-check ports are not vouched for while a family has never been synced', () => {
  const node = watched();
  node.gaps = {};
  node.kernel.audit = {
    families: ['IPv4'],
    apiAddresses: [],
    deletingLoadBalancers: [],
    memory: { bytes: 0, budgetBytes: 1 },
    unknownReason: { reason: 'no_first_sync', summary: '' },
  };
  node.kernel.udp_flows = { stale: { stale_backend: 0, untranslated: 0 }, examples: [] };
  node.kernel.health_checks = { ports: 0, asked: 0, wrong: [] };
  node.restartKubeProxy();
  node.pass(180);
  expect(undecided(node)).toMatchObject({ conntrack_stale_udp: 'sync_stale', health_check_port_wrong: 'sync_stale' });
});
