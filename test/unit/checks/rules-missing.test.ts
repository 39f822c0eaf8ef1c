import { describe, expect, test } from 'vitest';
import { noServers } from '../../../src/collectors/ipvs.ts';
import type { EbpfDataplane } from '../../../src/model/kernel-facts.ts';
import { dataplaneDrift } from '../../../src/checks/dataplane-drift.ts';
import { ruleSet, SimulatedNode } from '../../support/simulated-node.ts';

const GONE = { state: 'absent', why: 'nothing listens' } as const;

function watched(...args: ConstructorParameters<typeof SimulatedNode>): SimulatedNode {
  const node = new SimulatedNode(...args);
  node.pass(10);
  return node;
}

function empty({ kernel, mode }: SimulatedNode): void {
  if (mode === 'ipvs') kernel.ipvs.IPv4 = noServers();
  else Object.assign(kernel.rules.sets[0]!, { hasServices: false, hasServiceAddresses: false });
}

/** What dataplane_drift says of this node when the audit finds a Service missing. */
function driftOn(node: SimulatedNode): string {
  const view = node.assess();
  const drifted = [{ service: 'default/web', problem: 'missing_frontend', details: [] }];
  const audit = { state: 'ok', facts: { families: ['IPv4'], comparison: { drifted, services: { drifted: 1 } } } };
  const { status, reason } = dataplaneDrift.judge({ ...view, snapshot: { ...view.snapshot, audit } } as never);
  return `${status} ${reason}`;
}

describe.each(['1.34.3-iptables', '1.34.3-nftables', '1.34.3-ipvs', '1.17.5-iptables'])('no Service on %s', (build) => {
  test('is critical, also for an exporter that starts afterwards', () => {
    const node = watched(build);
    expect(node.verdict('rules_missing')).toBe('ok');
    empty(node);
    expect(node.finding('rules_missing')).toMatchObject({ reason: 'no_services', severity: 'critical' });
    node.restartExporter();
    expect(node.verdict('rules_missing')).toBe('failing no_services');
  });

  test('is right for a kube-proxy that has heard of none', () => {
    const node = new SimulatedNode(build);
    node.page.changes.service = 0;
    empty(node);
    expect(node.verdict('rules_missing')).toBe('ok');
  });

  test("waits for a new kube-proxy's first sync", () => {
    const node = watched(build);
    empty(node);
    node.restartKubeProxy();
    expect(node.verdict('rules_missing')).toBe('unknown starting');
  });
});

describe('no_services', () => {
  test('leaves alone a secondary family without Services', () => {
    const node = new SimulatedNode();
    node.config.clusterCidrs.push('fd00:244::/64');
    node.kernel.network.uplinks[0]!.addresses.push({ address: '2001:db8::a', prefixLength: 64 });
    node.kernel.rules.sets.push(ruleSet({ family: 'IPv6', hasServices: false, hasServiceAddresses: false }));
    expect(node.verdict('rules_missing')).toBe('ok');
  });

  test('waits while the first Service is being written', () => {
    const node = new SimulatedNode();
    empty(node);
    node.queue();
    expect(node.verdict('rules_missing')).toBe('unknown starting');
  });

  test.each(['1.34.3-iptables', '1.34.3-ipvs'])('needs a reading newer than the sync, on %s', (build) => {
    const node = new SimulatedNode(build);
    empty(node);
    node.readingAgeMs = 5000;
    expect(node.verdict('rules_missing')).toBe('unknown starting');
    node.pass(10);
    expect(node.verdict('rules_missing')).toBe('failing no_services');
  });

  test('keeps failing through IPVS syncs that add no virtual server', () => {
    const node = watched('1.34.3-ipvs');
    empty(node);
    node.readingAgeMs = 4000;
    node.pass(30, () => node.sync());
    expect(node.verdict('rules_missing')).toBe('failing no_services');
  });

  test("counts another owner's virtual servers as none, once kube-ipvs0 must have been read", () => {
    const node = watched('1.34.3-ipvs');
    node.kernel.ipvs.IPv4.boundVirtualServers = 0;
    expect(node.verdict('rules_missing')).toBe('unknown starting');
    node.pass(120);
    expect(node.verdict('rules_missing')).toBe('failing no_services');
    node.gaps.network = { state: 'timeout', why: 'slow' };
    expect(node.finding('rules_missing').status).toBe('unknown');
  });
});

describe('when nf_tables was not asked', () => {
  const unasked = (build: string, sets = [ruleSet({ store: 'legacy' })]) => {
    const node = new SimulatedNode(build);
    node.kernel.rules = { asOf: 0, sets, nftablesUnread: true };
    node.pass(10, () => node.kernel.conntrack_stats.invalid!++);
    return node;
  };
  const unhooked = () =>
    ruleSet({ store: 'legacy', liveModes: [], missing: { services: ['a hook'], masquerade: [], forward: [] } });

  test.each(['1.34.3-nftables', '1.34.3-iptables'])("%s beside another program's legacy table is unknown", (build) => {
    const node = unasked(build, [unhooked()]);
    const verdicts = [node.verdict('rules_missing'), node.verdict('conntrack_invalid_unprotected'), driftOn(node)];
    expect(new Set(verdicts)).toEqual(new Set(['unknown nftables_unread']));
  });

  test('nothing is said of stray rules', () => {
    const node = unasked('1.34.3-iptables');
    expect(node.verdict('mode_leftovers')).toBe('skipped nftables_unread');
    expect(node.verdict('iptables_backend_split')).toBe('skipped nftables_unread');
  });

  test('a kube-proxy on the legacy store is still judged', () => {
    const node = unasked('1.34.3-iptables');
    expect(node.verdict('rules_missing')).toBe('ok');
    node.kernel.rules.sets = [unhooked()];
    expect(node.verdict('rules_missing')).toBe('failing services');
    expect(driftOn(node)).toBe('failing missing_frontend');
  });
});

describe('beside an eBPF dataplane', () => {
  function nodeWith(dataplane: EbpfDataplane | undefined, lost: string, kubeProxyExpected: 'auto' | 'yes' = 'auto') {
    const node = watched(undefined, { kubeProxyExpected });
    node.kernel.network.ebpfDataplane = dataplane;
    if (lost.includes('rules')) node.kernel.rules.sets = [];
    if (lost.includes('kube-proxy')) node.gaps.kubeproxy = GONE;
    return node;
  }
  const failures = (node: SimulatedNode) =>
    node.assess().findings.flatMap(({ id, status, severity }) => (status === 'failing' ? `${id} ${severity}` : []));

  test.each([
    ['Calico', 'nothing', 'auto', []],
    ['Calico', 'rules', 'yes', ['rules_missing warning']],
    ['Calico', 'kube-proxy', 'auto', ['kube_proxy_down warning']],
    ['Cilium', 'kube-proxy and rules', 'auto', ['kube_proxy_down warning', 'rules_missing warning']],
    ['Cilium', 'kube-proxy and rules', 'yes', ['kube_proxy_down critical', 'rules_missing warning']],
    ['Cilium', 'kube-proxy', 'auto', ['kube_proxy_down critical']],
    ['Cilium', 'rules', 'auto', ['rules_missing critical']],
    [undefined, 'kube-proxy and rules', 'auto', ['kube_proxy_down critical', 'rules_missing critical']],
  ] as const)('%s, having lost %s, expected=%s: %j', (dataplane, lost, expected, failing) => {
    expect(failures(nodeWith(dataplane, lost, expected))).toEqual(failing);
  });

  test('the remedy is no restart', () => {
    const { reason, remedy } = nodeWith('Calico', 'rules').finding('rules_missing');
    expect(reason).toBe('replaced');
    expect(remedy).toContain('--kube-proxy.expected=no');
    expect(remedy).not.toMatch(/restart/i);
  });

  test('a frozen kube-proxy has not made way for Cilium', () => {
    const node = nodeWith('Cilium', 'rules');
    node.gaps.kubeproxy = { state: 'timeout', why: 'no answer' };
    expect(failures(node)).toEqual(['kube_proxy_down critical', 'rules_missing critical']);
  });

  test('drift counts only while kube-proxy serves the Services', () => {
    expect(driftOn(nodeWith('Calico', 'rules'))).toBe('skipped replaced');
    expect(driftOn(nodeWith('Cilium', 'nothing'))).toBe('failing missing_frontend');
  });
});

test('takes refusals for all that is due while kube-proxy has heard of no endpoint', () => {
  const verdictAfter = (endpointChanges: number) => {
    const node = new SimulatedNode();
    node.page.changes.endpoint = endpointChanges;
    node.kernel.rules.sets[0]!.hasServiceAddresses = false;
    node.pass(60);
    return node.verdict('rules_missing');
  };
  expect([verdictAfter(0), verdictAfter(1)]).toEqual(['ok', 'failing no_services']);
});

test('a survey that an edit has outdated proves no health, and takes back no fault', () => {
  const node = new SimulatedNode();
  node.pass(10);
  node.kernel.rules.outdated = true;
  expect(node.verdict('rules_missing')).toBe('unknown outdated');
  node.kernel.rules.sets = [];
  expect(node.verdict('rules_missing')).toBe('failing services');
});
