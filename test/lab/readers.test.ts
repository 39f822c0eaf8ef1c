// The readers against a real kernel, loaded with kube-proxy's captured rules by the real nft and iptables-restore.
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { LEAK } from '../../src/proxy/rules/programmed.ts';
import {
  differencesFrom,
  EXPECTED,
  IN_1_17,
  INSERTED_FLOWS,
  NOTHING_MISSING,
  pods,
} from '../support/rules/expected.ts';
import { fixture, fixturePath } from '../support/rules/fixtures.ts';
import { type Host, type Kernel, Lab } from './harness/index.ts';
import { insertFlows, loadIptables, probe } from './readers/probe.ts';

let lab: Lab;
let booting: Promise<Kernel>;
let hosts = 0;
beforeAll(async () => {
  lab = await Lab.start({ cluster: false });
  booting = lab.bootGuest();
});
afterAll(async () => {
  await booting.catch(() => {});
  await lab.stop();
});

const newHost = () => lab.addHost(`r${++hosts}`);

async function withNftables(ruleset = fixture('1.34.3-nftables', 'ruleset.nft')): Promise<Host> {
  const host = await newHost();
  await host.run(['nft', '-f', '-'], { input: ruleset });
  return host;
}

async function withIptables(store: string, build = '1.29.4-iptables', host?: Host): Promise<Host> {
  host ??= await newHost();
  await loadIptables(host, store, build);
  return host;
}

async function differences(host: Host, mode: string): Promise<Record<string, string>> {
  return differencesFrom(EXPECTED, (await probe(host, 'read', mode)).frontends);
}

async function afterChange(host: Host, mode: string, command: string) {
  const { before, after } = await probe(host, 'change', mode, ['env', `CHANGE=${command}`]);
  expect(before).toMatchObject([{ missing: NOTHING_MISSING }, { missing: NOTHING_MISSING }]);
  return after.find(({ family }) => family === 'IPv4');
}

const chainOf = (ruleset: string, pattern: string) => new RegExp(`chain (${pattern}) \\{`).exec(ruleset)![1]!;

describe.concurrent('nftables', () => {
  it.each(['1.34.3', '1.36', '1.37'])('reads the layout of %s, and finds damage to it', async (version) => {
    const ruleset = fixture(`${version}-nftables`, 'ruleset.nft');
    const healthy = { liveModes: ['nftables'], hasServices: true, missing: NOTHING_MISSING };
    expect(await probe(await withNftables(ruleset), 'read', 'nftables')).toMatchObject({
      sets: [healthy, healthy],
      frontends: EXPECTED,
    });

    const damaged = await withNftables(
      ruleset
        .replace(/mod 3( v?map \{ 0 : \S* ?\S*10\.244\.10\.1)/, 'mod 4$1')
        .replace(/mod 2( v?map \{ 0 : \S* ?\S*10\.244\.19\.1)/, 'mod 1$1')
        .replace('dnat to 10.244.17.2:8080', 'dnat to 10.244.17.9:8080'),
    );
    await damaged.sh(`
      nft delete element ip kube-proxy service-ips '{ 203.0.113.13 . tcp . 80 }'
      nft delete element ip kube-proxy no-endpoint-nodeports '{ tcp . 30012 }'
      nft flush chain ip kube-proxy ${chainOf(ruleset, 'service-\\S+/single/\\S+')}
      nft flush chain ip kube-proxy ${chainOf(ruleset, 'local-\\S+/local/\\S+')}
      nft insert rule ip kube-proxy ${chainOf(ruleset, 'service-\\S+/kubernetes/\\S+')} ip ttl 3 drop`);
    expect(await differences(damaged, 'nftables')).toEqual({
      'TCP 10.96.0.10:80': `${pods(10, 1, 2, 3)}; ${LEAK}`,
      'SCTP 10.96.0.19:99': pods(19, 1),
      'SCTP 0.0.0.0:30019': pods(19, 1),
      'TCP 10.96.0.17:80': pods(17, 1, 9),
      'TCP 203.0.113.13:80': 'unlisted',
      'TCP 0.0.0.0:30012': 'unlisted',
      'UDP 10.96.0.11:53': 'none',
      'TCP 198.51.100.14:80': `none | ${pods(14, 1, 2, 3)}`,
      'TCP 0.0.0.0:30014': `none | ${pods(14, 1, 2, 3)}`,
      'TCP 10.96.0.1:443': expect.stringMatching(/^unrecognised/),
    });
  });

  it('finds base chains by their hooks, whatever their names', async () => {
    const renamed = fixture('1.34.3-nftables', 'ruleset.nft').replace(/chain (nat|filter)-/g, 'chain hook-$1-');
    expect(await probe(await withNftables(renamed), 'read', 'nftables')).toMatchObject({
      sets: [{ missing: NOTHING_MISSING }, { missing: NOTHING_MISSING }],
      frontends: EXPECTED,
    });
  });

  it.each(['1.36', '1.37'])('misses the masquerade rule of %s, though the one for hairpins stands', async (version) => {
    const host = await withNftables(fixture(`${version}-nftables`, 'ruleset.nft'));
    const list = () => host.sh('nft -a list chain ip kube-proxy masquerading');
    const handle = /meta mark.* masquerade .*# handle (\d+)/.exec(await list())![1];
    const set = await afterChange(host, 'nftables', `nft delete rule ip kube-proxy masquerading handle ${handle}`);
    expect(set?.missing).toEqual({ ...NOTHING_MISSING, masquerade: [expect.stringContaining('masquerade')] });
    expect(await list()).toMatch(/@hairpin-connections masquerade/);
  });

  it('notices that NodePorts are served on no address', async () => {
    const host = await withNftables();
    await host.sh('nft flush set ip6 kube-proxy nodeport-ips');
    expect(await differences(host, 'nftables')).toEqual({ 'TCP [::]:30021': 'none' });
  });

  const lost = (hook: string, what = 'the map of Service addresses') => `table ip kube-proxy: nat ${hook} -> ${what}`;
  it.each([
    ['delete table ip kube-proxy', undefined],
    [
      'flush table ip kube-proxy',
      { services: [lost('prerouting'), lost('output')], masquerade: [lost('postrouting', 'masquerade')] },
    ],
    ['add table ip kube-proxy { flags dormant; }', { services: [expect.stringContaining('dormant')] }],
    ['delete chain ip kube-proxy nat-output', { services: [lost('output')] }],
    ['flush chain ip kube-proxy masquerading', { masquerade: [lost('postrouting', 'masquerade')] }],
  ])('names what is missing after `nft %s`', async (command, missing) => {
    const set = await afterChange(await withNftables(), 'nftables', `nft '${command}'`);
    expect(set?.missing).toEqual(missing && { ...NOTHING_MISSING, ...missing });
  });
});

describe.concurrent.each(['nft', 'legacy'])('the %s iptables store', (store) => {
  const iptables = `iptables-${store}`;

  it('gives every Service shape its backends, and finds damage', async () => {
    const host = await withIptables(store);
    await host.sh(`${iptables} -t mangle -N KUBE-IPTABLES-HINT`);
    const healthy = { store, liveModes: ['iptables'], missing: NOTHING_MISSING, dropsInvalid: true };
    expect(await probe(host, 'read', 'iptables')).toMatchObject({
      sets: [
        { ...healthy, usedByKubelet: true },
        { ...healthy, usedByKubelet: false },
      ],
      frontends: EXPECTED,
    });

    await host.sh(
      `${iptables}-save | grep -v -e '-> 10.244.10.3:' -e 'destination 10.244.11.1:' | ${iptables}-restore`,
    );
    expect(await differences(host, 'iptables')).toEqual({
      'TCP 10.96.0.10:80': `${pods(10, 1, 2)}; ${LEAK}`,
      'UDP 10.96.0.11:53': 'none',
    });
  });

  it("reads 1.17's layout", async () => {
    const host = await newHost();
    await host.sh(`${iptables}-restore <${fixturePath('1.17.5-iptables', 'iptables-save.txt')}`);
    expect(await differences(host, 'iptables')).toEqual({
      ...IN_1_17,
      'TCP [fd00:96::21]:80': 'unlisted',
      'TCP [::]:30021': 'unlisted',
    });
  });

  it("tells IPVS mode's rules from iptables mode's", async () => {
    const host = await newHost();
    await host.sh(`ipset restore <${fixturePath('1.34.3-ipvs', 'ipset-save.txt')}`);
    // This kernel may lack IPVS, and with it the ipvs match.
    const input = fixture('1.34.3-ipvs', 'iptables-save.txt').replace(/^.* -m ipvs .*\n/gm, '');
    await host.run([`${iptables}-restore`], { input });
    const { sets } = await probe(host, 'read', 'iptables');
    expect(sets).toMatchObject([{ store, liveModes: ['ipvs'], hasServices: true, missing: NOTHING_MISSING }]);
  });

  it.each([
    ['-t nat -F', { services: { length: 3 }, masquerade: { length: 2 }, forward: [] }],
    ['-t nat -F KUBE-POSTROUTING', { ...NOTHING_MISSING, masquerade: ['MASQUERADE in nat KUBE-POSTROUTING'] }],
    ['-F FORWARD', { ...NOTHING_MISSING, forward: ['filter FORWARD -> KUBE-FORWARD'] }],
  ])('names what is missing after `iptables %s`', async (command, missing) => {
    expect(await afterChange(await withIptables(store), 'iptables', `${iptables} ${command}`)).toMatchObject({
      missing,
    });
  });

  it("finds kubelet's hint, and does not take it for kube-proxy's rules", async () => {
    const host = await newHost();
    await host.sh(`${iptables} -t mangle -N KUBE-IPTABLES-HINT`);
    expect((await probe(host, 'read', 'iptables')).sets).toMatchObject([{ store, usedByKubelet: true, liveModes: [] }]);
  });

  it('is read with NET_ADMIN alone, and with no other program', async () => {
    const confined = ['setpriv', '--bounding-set=-all,+net_admin', 'env', 'PATH=/nonexistent'];
    expect(await probe(await withIptables(store), 'read', 'iptables', confined)).toMatchObject({
      sets: [{ missing: NOTHING_MISSING }, { missing: NOTHING_MISSING }],
      frontends: EXPECTED,
    });
  });

  it('is denied, not empty, without capabilities', async () => {
    const { gap } = await probe(await withIptables(store), 'read', 'iptables', ['setpriv', '--bounding-set=-all']);
    expect(gap?.state).toBe('denied');
  });
});

describe.concurrent('a node', () => {
  it('names the ipset of a rule with NET_ADMIN alone', async () => {
    const host = await newHost();
    await host.sh('ipset create blocked hash:net');
    expect(await probe(host, 'firstIpset', '', ['setpriv', '--bounding-set=-all,+net_admin'])).toMatchObject({
      name: 'blocked',
      type: 'hash:net',
    });
  });

  it('with Service rules in both stores is not audited by guessing', async () => {
    const host = await withIptables('legacy', undefined, await withIptables('nft'));
    expect((await probe(host, 'read', 'iptables')).gap).toMatchObject({ state: 'pending' });
  });

  it('with no tables has none after being read', async () => {
    const host = await newHost();
    expect(await probe(host, 'read', 'iptables')).toEqual({ sets: [], frontends: {} });
    expect(await host.sh('nft list ruleset; cat /proc/net/ip_tables_names /proc/net/ip6_tables_names')).toBe('');
  });

  it('with a BGP table is seen to lose each kind of route, and to keep the others', async () => {
    const host = await newHost();
    const transit = Array.from({ length: 25_000 }, (_, n) => `11.${n >> 8}.${n & 255}.0/24 via 198.18.0.3`);
    const lost = [
      'default via 198.18.0.3',
      '::/0 via fd00:18::3',
      'blackhole 10.42.0.0/26',
      '10.42.1.0/26 via 198.18.0.11',
    ];
    const kept = ['blackhole 10.42.2.0/26', '10.42.3.0/26 via 198.18.0.13'];
    await host.sh(`ip route flush default; ip -6 route flush default
      ip link add up0 up type veth peer name up1; ip link set up1 up
      ip address add 198.18.0.2/24 dev up0; ip address add fd00:18::2/64 dev up0 nodad`);
    const transit6 = Array.from({ length: 11_000 }, (_, n) => `fd11:${(n + 1).toString(16)}::/32 via fd00:18::3`);
    const input = [...transit, ...transit6, ...lost, ...kept].map((each) => `route add ${each} proto bgp\n`).join('');
    await host.run(['ip', '-batch', '-'], { input });
    const change = lost.map((each) => `ip route del ${each}`).join('; ');
    const found = await probe(host, 'lostRoutes', '', ['env', `CHANGE=${change}`]);
    expect(found.lost.sort()).toEqual(['0.0.0.0/0', '10.42.0.0/26', '10.42.1.0/26', '::/0']);
    expect(found.after).toEqual(expect.arrayContaining(['10.42.2.0/26', '10.42.3.0/26']));
  });

  it('gives its UDP flows, and the kernel leaves the others out', async () => {
    const host = await newHost();
    await insertFlows(host);
    expect(await probe(host, 'flows')).toMatchObject({ complete: true, found: INSERTED_FLOWS, sentByKernel: 2 });
  });
});

// /proc/net/ip_vs would lose servers here.
it('IPVS is read whole while another namespace has virtual servers too', async () => {
  const guest = await booting;
  const addresses = Array.from({ length: 150 }, (_, index) => `10.96.0.${index + 1}`);
  const servers = addresses.map((address) => `-A -t ${address}:80 -s rr\n-a -t ${address}:80 -r 10.244.0.1:8080 -m\n`);
  const [node, neighbour] = [await lab.addHost('ipvs', { guest }), await lab.addHost('neighbour', { guest })];
  for (const host of [node, neighbour]) await host.run(['ipvsadm', '-R'], { input: servers.join('') });
  await node.sh(`
    ip link add kube-ipvs0 type dummy
    ip address add 10.96.0.1/32 dev kube-ipvs0
    ipset create KUBE-CLUSTER-IP hash:ip,port
    ipset add KUBE-CLUSTER-IP 10.96.0.1,tcp:80
    ipset add KUBE-CLUSTER-IP 10.96.0.2,tcp:80
    ipset create KUBE-NODE-PORT-UDP bitmap:port range 0-65535
    ipset add KUBE-NODE-PORT-UDP 30053
    ipvsadm -A -u ${node.address}:30053 -s rr
    ipvsadm -a -u ${node.address}:30053 -r 10.244.0.2:53 -m -w 0
    ipvsadm -A -f 7`);

  const { frontends } = await probe(node, 'read', 'ipvs');
  expect(Object.keys(frontends)).toHaveLength(151);
  expect(frontends).toMatchObject({
    'TCP 10.96.0.1:80': '10.244.0.1:8080',
    'TCP 10.96.0.2:80': '10.244.0.1:8080; its address is not on kube-ipvs0',
    'TCP 10.96.0.3:80': expect.stringContaining("none of kube-proxy's ipsets"),
    'UDP 0.0.0.0:30053': 'reject',
  });
  const totals = { virtualServers: 152, realServers: 151, drainingRealServers: 1 };
  expect((await probe(node, 'ipvsTotals', 'ipvs')).IPv4).toMatchObject(totals);

  await neighbour.sh('ipvsadm -C');
  const unprivileged = await probe(node, 'ipvsTotals', 'ipvs', ['setpriv', '--bounding-set=-all']);
  expect(unprivileged.IPv4).toMatchObject(totals);
});
