// Each node is judged in iptables mode and then switched, and real connections show whether the check was right.
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { describeFinding, FULL, type Host, kubeProxyBinary, Lab, type LabNode, objects } from './harness/index.ts';

const CHECK = 'nftables_migration_blocked';
const BACKEND = '10.244.1.1';
const [NODE_PORT, HEALTH_PORT] = [30080, 30090];

let lab: Lab;
let client: Host;
let clusterIP: string;
let externalIP: string;

beforeAll(async () => {
  lab = await Lab.start();
  client = await lab.addHost('client');
  await lab.addBackend(BACKEND);
  externalIP = lab.spareAddress();
  const web = objects.service('web', {
    ports: [{ port: 80, nodePort: NODE_PORT }],
    spec: { type: 'NodePort', externalIPs: [externalIP] },
  });
  const local = objects.service('local', {
    spec: { type: 'LoadBalancer', externalTrafficPolicy: 'Local', healthCheckNodePort: HEALTH_PORT },
  });
  await lab.api.createAll([objects.endpointSlice(web, [BACKEND]), local]);
  clusterIP = (await lab.api.create(web)).spec.clusterIP;
});
afterAll(() => lab?.stop());

const watch = (node: LabNode) => node.startExporter({ args: ['--audit.interval=1s'], env: { NODE_IP: node.address } });
const toNftables = (node: LabNode) => node.kubeProxy.start({ mode: 'nftables' });
const healthCheck = async (address: string) => (await client.get(`http://${address}:${HEALTH_PORT}/`, 2)).status;

async function verdictOf(node: LabNode) {
  const { code, findings } = await node.check({ env: { NODE_IP: node.address } });
  const finding = findings.checks.find(({ id }) => id === CHECK)!;
  expect(code, findings.checks.map(describeFinding).join('\n')).toBe(0);
  return { verdict: `${finding.status} ${finding.reason}`, text: describeFinding(finding) };
}

async function expectBlocker(node: LabNode, reason: string, ...evidence: string[]) {
  const { verdict, text } = await verdictOf(node);
  expect(verdict, text).toBe(`failing ${reason}`);
  for (const each of evidence) expect(text).toContain(each);
}

async function expectReady(node: LabNode) {
  const { verdict, text } = await verdictOf(node);
  expect(verdict, text).toBe('ok healthy');
}

describe.concurrent('the switch to nftables mode', () => {
  it('breaks nothing on a node that passes, whose second address is unused and whose firewall is right', async () => {
    const node = await lab.addNode('ready');
    const pod = await node.addPod('10.244.2.1');
    await node.sh(`
      ip address add ${lab.spareAddress()}/24 dev eth0
      iptables -P FORWARD DROP
      iptables -A FORWARD -m conntrack --ctstate DNAT -j ACCEPT`);
    const connections = () =>
      Promise.all([client.connect(node.address, NODE_PORT), pod.connect(clusterIP), healthCheck(node.address)]);
    expect(await connections()).toEqual([BACKEND, BACKEND, 503]);
    await expectReady(node);

    await toNftables(node);
    expect(await connections()).toEqual([BACKEND, BACKEND, 503]);
    expect((await verdictOf(node)).verdict).toBe('skipped other_mode');
  });

  it('breaks NodePorts on localhost', async () => {
    const node = await lab.addNode('localhost');
    expect(await node.connect('127.0.0.1', NODE_PORT)).toBe(BACKEND);
    await expectBlocker(node, 'localhost_node_ports');

    await toNftables(node);
    expect(await node.connect('127.0.0.1', NODE_PORT)).toBeUndefined();
  });

  it('breaks NodePorts on a second address, until nodePortAddresses covers it', async () => {
    const [node, second] = [await lab.addNode('second'), lab.spareAddress()];
    await node.run(['ip', 'address', 'add', `${second}/24`, 'dev', 'eth0']);
    expect(await client.connect(second, NODE_PORT)).toBe(BACKEND);
    const exporter = await watch(node);
    const finding = await exporter.waitForCheck(CHECK, 'failing');
    expect(finding.reason).toBe('second_address');
    expect(finding.details[0]).toContain(`${second}:${NODE_PORT} (from ${client.address},`);

    await toNftables(node);
    expect(await client.connect(second, NODE_PORT)).toBeUndefined();
    await node.kubeProxy.start({ mode: 'iptables', args: ['--nodeport-addresses=192.0.2.0/24'] });
    await exporter.waitForCheck(CHECK, 'ok');
    await toNftables(node);
    expect(await client.connect(second, NODE_PORT)).toBe(BACKEND);
  });

  it.for(['nft', 'legacy'] as const)('breaks NodePorts behind a FORWARD policy in the %s store', async (store) => {
    const node = await lab.addNode(`forward-${store}`, { store });
    await node.sh('iptables -P FORWARD DROP');
    expect(await client.connect(node.address, NODE_PORT)).toBe(BACKEND);
    await expectBlocker(node, 'firewall', `${node.address}:${NODE_PORT} (default/web)`, 'filter FORWARD: policy DROP');

    await toNftables(node);
    expect(await client.connect(node.address, NODE_PORT)).toBeUndefined();
  });

  it("breaks a load balancer's health check behind a rule in INPUT", async () => {
    const node = await lab.addNode('input');
    await node.sh('iptables -A INPUT -p tcp --dport 30000:32767 -j REJECT');
    expect(await healthCheck(node.address)).toBe(503);
    await expectBlocker(node, 'firewall', `${node.address}:${HEALTH_PORT}`, 'filter INPUT');

    await toNftables(node);
    expect(await healthCheck(node.address)).toBe(0);
  });

  it('lets an INVALID packet reset a connection, until tcpBeLiberal is set', async () => {
    const node = await lab.addNode('invalid');
    const pod = await node.addPod('10.244.3.1');
    // Two segments of the reply get sequence numbers half a turn apart, so one of them is beyond the window.
    const strayOnce = (sequence: number) =>
      `tcp sport 8080 tcp flags & psh == psh numgen inc mod 1000 == 0 tcp sequence set ${sequence} accept`;
    const connectWithStraySegment = async () => {
      const input = `
        table ip stray; delete table ip stray
        table ip stray {
          chain before-conntrack {
            type filter hook prerouting priority raw
            ${strayOnce(1)}
            ${strayOnce(2 ** 31 + 1)}
          }
        }\n`;
      await node.run(['nft', '-f', '-'], { input });
      return (await pod.get(`http://${clusterIP}/`, 5)).status;
    };
    expect(await connectWithStraySegment()).toBe(200);
    await node.run(['nft', 'delete table ip stray']);
    await expectBlocker(node, 'invalid_drop');

    await toNftables(node);
    expect(await connectWithStraySegment()).toBe(0);
    await node.kubeProxy.start({ args: ['--conntrack-tcp-be-liberal'] });
    expect(await connectWithStraySegment()).toBe(200);
  });

  it.runIf(FULL)('breaks the ARP answers of IPVS mode, and its way past FORWARD', async () => {
    const guest = await lab.bootGuest();
    await guest.run(['modprobe', 'nf_conntrack_netlink']);
    const node = await lab.addNode('ipvs', { mode: 'ipvs', guest, start: false, args: ['--ipvs-scheduler=sh'] });
    const second = lab.spareAddress();
    await node.sh(`ip address add ${second}/24 dev eth0; iptables -P FORWARD DROP`);
    await node.kubeProxy.start();
    expect(await client.connect(second, NODE_PORT)).toBe(BACKEND);
    expect(await client.arping(externalIP)).toHaveLength(1);
    await expectBlocker(
      node,
      'firewall',
      'filter FORWARD',
      `${second}:${NODE_PORT}`,
      `ARP for ${externalIP}`,
      'scheduler is sh',
    );

    // A guest's kernel cannot run nftables mode. iptables mode stands in, after the same clean-up and with no accept rules.
    await node.kubeProxy.stop();
    // It exits with 1 over chains that were already gone.
    await node.tryRun([kubeProxyBinary(node.kubeProxy.version), '--cleanup']);
    await node.kubeProxy.start({ mode: 'iptables' });
    await node.sh('iptables -F KUBE-FORWARD');
    expect(await Promise.all([client.connect(node.address, NODE_PORT), client.arping(externalIP)])).toEqual([
      undefined,
      [],
    ]);
    await node.sh('iptables -P FORWARD ACCEPT');
    expect(await client.connect(node.address, NODE_PORT)).toBe(BACKEND);
  });
});
