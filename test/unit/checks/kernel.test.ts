import { describe, expect, test } from 'vitest';
import { CHECKS } from '../../../src/checks/all.ts';
import { ruleSet, SimulatedNode } from '../../support/simulated-node.ts';

describe('conntrack_limit_low', () => {
  test.each([
    ['1.34.3-ipvs', 8, 262_144, 'ok'],
    ['1.34.3-ipvs', 8, 262_143, 'failing below_configured'],
    ['1.34.3-ipvs', 2, 65_536, 'failing below_configured'],
    ['1.34.3-ipvs', 64, 1_048_576, 'failing below_configured'],
    ['1.36-nftables', 64, 1_048_576, 'ok'],
    ['1.34.3-ipvs', 8, 0, 'ok'],
    ['1.17.5-iptables', 8, 1, 'skipped unmanaged'],
  ])('on %s with %i CPUs and a limit of %i is %s', (build, cpus, limit, verdict) => {
    const node = new SimulatedNode(build);
    node.kernel.host.cpus = cpus;
    node.kernel.conntrack.limit = limit;
    expect(node.verdict('conntrack_limit_low')).toBe(verdict);
  });
});

describe('conntrack_invalid_unprotected', () => {
  const counting = () => {
    const node = new SimulatedNode();
    node.pass(10, () => node.kernel.conntrack_stats.invalid!++);
    return node;
  };

  test('fails while INVALID packets are counted', () => {
    const node = counting();
    expect(node.finding('conntrack_invalid_unprotected')).toMatchObject({ status: 'failing', severity: 'info' });
    node.pass(610);
    expect(node.verdict('conntrack_invalid_unprotected')).toBe('ok');
  });

  test('passes with either protection', () => {
    const [liberal, dropping] = [counting(), counting()];
    liberal.kernel.conntrack.tcpBeLiberal = true;
    dropping.kernel.rules.sets[0]!.dropsInvalid = true;
    expect([...liberal.doubts(), ...dropping.doubts()]).toEqual([]);
  });
});

describe('the ipset checks', () => {
  const set = {
    name: 'KUBE-CLUSTER-IP',
    type: 'hash:ip,port',
    family: 'IPv4' as const,
    entries: 65_535,
    limit: 65_536,
  };

  test.each([
    [{}, []],
    [{ entries: 65_536 }, ['ipset_full failing']],
    [{ entries: undefined }, ['ipset_full unknown']],
    [{ type: 'hash:ip' }, ['ipset_wrong_type failing']],
    [{ family: 'IPv6' as const }, ['ipset_wrong_type failing']],
    [{ name: 'KUBE-6-NODE-PORT-TCP', type: 'bitmap:port', family: undefined }, []],
    [{ name: 'KUBE-6-LOAD-BALANCER-SOURCE-CID', type: 'hash:ip,port,net' }, ['ipset_wrong_type failing']],
  ])('with %o raise %j in IPVS mode, and nothing in another', (change, doubts) => {
    const [ipvs, iptables] = [new SimulatedNode('1.34.3-ipvs'), new SimulatedNode()];
    ipvs.kernel.ipset.own = iptables.kernel.ipset.own = [{ ...set, ...change }];
    expect(ipvs.doubts()).toEqual(doubts);
    expect(iptables.doubts()).toEqual([]);
  });
});

describe('sysctl_wrong', () => {
  const withSysctl = (build: string, name: string, value: number) => {
    const node = new SimulatedNode(build);
    node.kernel.sysctl = new Map([...node.kernel.sysctl, [name, value]]);
    return node;
  };

  test.each([
    ['net.ipv4.ip_forward', 'critical'],
    ['net.ipv4.vs.conntrack', 'critical'],
    ['net.ipv4.vs.expire_nodest_conn', 'warning'],
  ])('names %s, as %s', (reason, severity) => {
    expect(withSysctl('1.34.3-ipvs', reason, 0).finding('sysctl_wrong')).toMatchObject({
      status: 'failing',
      reason,
      severity,
    });
  });

  test('leaves alone what the mode or family does not need', () => {
    for (const name of [
      'net.ipv4.vs.conntrack',
      'net.ipv6.conf.all.forwarding',
      'net.bridge.bridge-nf-call-iptables',
    ]) {
      expect(withSysctl('1.34.3-iptables', name, 0).verdict('sysctl_wrong')).toBe('ok');
    }
  });

  test('wants IPv6 forwarding for IPv6 Services only on a node that has IPv6', () => {
    const node = withSysctl('1.34.3-iptables', 'net.ipv6.conf.all.forwarding', 0);
    node.kernel.rules.sets.push(ruleSet({ family: 'IPv6' }));
    expect(node.verdict('sysctl_wrong')).toBe('ok');
    node.kernel.network.uplinks[0]!.addresses.push({ address: '2001:db8::a', prefixLength: 64 });
    expect(node.verdict('sysctl_wrong')).toBe('failing net.ipv6.conf.all.forwarding');
  });

  test('wants conn_reuse_mode=0 only before Linux 5.9', () => {
    const node = new SimulatedNode('1.34.3-ipvs');
    node.kernel.host.kernelRelease = '5.4.0-100-generic';
    expect(node.verdict('sysctl_wrong')).toBe('failing net.ipv4.vs.conn_reuse_mode');
  });

  const withBridge = (node: SimulatedNode, name: string, address: string) => {
    const filters = { IPv4: false, IPv6: false };
    node.kernel.network.podBridges = [{ name, addresses: [{ address, prefixLength: 24 }], filters }];
    return node;
  };

  test('wants bridge filtering where a bridge holds pods', () => {
    const [absent, on] = [new SimulatedNode(), withSysctl('1.34.3-iptables', 'net.bridge.bridge-nf-call-iptables', 1)];
    expect(withBridge(absent, 'cni0', '10.244.1.1').finding('sysctl_wrong')).toMatchObject({
      status: 'failing',
      remedy: expect.stringContaining('br_netfilter'),
    });
    expect(withBridge(on, 'cni0', '10.244.1.1').verdict('sysctl_wrong')).toBe('ok');
  });

  test('with masqueradeAll, wants bridge filtering only for an external Local policy with a backend on the bridge', () => {
    const node = withBridge(new SimulatedNode(), 'cni0', '10.244.1.1');
    node.config.masqueradeAll = true;
    expect(node.verdict('sysctl_wrong')).toBe('ok');

    const localPolicyBackends = [{ service: 'default/on-host', address: '192.0.2.10' }];
    const memory = { bytes: 0, budgetBytes: 1 };
    delete node.gaps.audit;
    node.kernel.audit = {
      families: ['IPv4'],
      apiAddresses: [],
      deletingLoadBalancers: [],
      memory,
      localPolicyBackends,
    };
    expect(node.verdict('sysctl_wrong')).toBe('ok');
    localPolicyBackends.push({ service: 'default/public', address: '10.244.1.5' });
    expect(node.finding('sysctl_wrong')).toMatchObject({
      status: 'failing',
      severity: 'warning',
      summary: expect.stringContaining(' of default/public,'),
    });
  });

  test.each([
    ['any name, in the pod range', 'pods0', '10.244.1.1', ['10.244.0.0/16'], false, 'failing'],
    ['Multus, outside the pod range', 'cni0', '198.51.100.1', ['10.244.0.0/16'], false, 'ok'],
    ['Multus beside routed pods, with no pod range', 'cni0', '198.51.100.1', [], true, 'ok'],
    ['flannel, with no pod range', 'cni0', '10.244.1.1', [], false, 'failing'],
    ['an unknown owner, with no pod range', 'net0', '198.51.100.1', [], false, 'unknown'],
    ["Docker, inside Calico's pod range", 'net0', '192.168.16.1', ['192.168.0.0/16'], true, 'unknown'],
    ['a family that is not in use', 'cni0', 'fd00:244::1', ['10.244.0.0/16'], false, 'ok'],
  ])('judges an unfiltered bridge of %s', (_, name, address, clusterCidrs, hasUnbridgedPods, status) => {
    const node = withBridge(new SimulatedNode(), name, address);
    node.config.clusterCidrs = clusterCidrs;
    node.kernel.network.hasUnbridgedPods = hasUnbridgedPods;
    expect(node.finding('sysctl_wrong').status).toBe(status);
    node.config.podBridge = name;
    expect(node.finding('sysctl_wrong').status).toBe(address.includes(':') ? 'ok' : 'failing');
  });
});

describe('mode_leftovers', () => {
  test("counts another mode's rules and virtual servers, but not another owner's", () => {
    const node = new SimulatedNode();
    node.kernel.ipvs.IPv4.virtualServers = 2;
    expect(node.verdict('mode_leftovers')).toBe('ok');
    node.kernel.rules.sets.push(ruleSet({ store: 'nftables', liveModes: ['nftables'] }));
    expect(node.verdict('mode_leftovers')).toBe('failing nftables');
    node.kernel.ipvs.IPv4.boundVirtualServers = 1;
    expect(node.verdict('mode_leftovers')).toBe('failing ipvs');
  });

  test('counts every rule where no kube-proxy is expected', () => {
    expect(new SimulatedNode(undefined, { kubeProxyExpected: 'no' }).doubts()).toEqual(['mode_leftovers failing']);
  });
});

test.each([
  [{ liveModes: [] }, 'ok'],
  [{}, 'failing both_stores'],
  [{ liveModes: [], usedByKubelet: true }, 'failing differs_from_kubelet'],
])('iptables_backend_split with %o in the other store is %s', (legacy, verdict) => {
  const node = new SimulatedNode();
  node.kernel.rules.sets.push(ruleSet({ store: 'legacy', ...legacy }));
  expect(node.verdict('iptables_backend_split')).toBe(verdict);
});

describe('rules_missing', () => {
  test.each(['services', 'masquerade', 'forward'] as const)('fails without the %s hook', (part) => {
    const node = new SimulatedNode();
    node.kernel.rules.sets[0]!.missing[part].push('a hook');
    expect(node.verdict('rules_missing')).toBe(`failing ${part}`);
  });

  test('fails without the nftables table, but only after a good sync', () => {
    const node = new SimulatedNode('1.34.3-nftables');
    node.pass(5);
    node.kernel.rules.sets = [];
    expect(node.verdict('rules_missing')).toBe('failing services');
    node.restartKubeProxy();
    expect(node.verdict('rules_missing')).toBe('unknown starting');
  });
});

describe.each(CHECKS.filter(({ collectors }) => !collectors.some((name) => name === 'audit' || name === 'udp_flows')))(
  '$id',
  ({ id, collectors }) => {
    const collector = collectors[0]!;
    const node = () =>
      new SimulatedNode('1.34.3-ipvs', { strictArpExpected: id === 'strict_arp_unwanted' ? 'off' : 'auto' });

    test(`is unknown when ${collector} is denied, and skipped when it is off`, () => {
      const [healthy, denied, off] = [node(), node(), node()];
      denied.gaps[collector] = { state: 'denied', why: 'EPERM' };
      off.gaps[collector] = { state: 'disabled', why: 'off' };
      expect([healthy, denied, off].map((each) => each.finding(id).status)).toEqual(['ok', 'unknown', 'skipped']);
    });
  },
);
