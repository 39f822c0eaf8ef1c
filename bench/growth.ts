// Ten times the veths on one node, and ten times the UDP flows on another.
import { type KubeObject, type LabNode, nodeBinary, objects, sleep } from '../test/lab/harness/index.ts';
import { figure } from './report.ts';
import { type Cost, reportTenfold } from './tenfold.ts';
import { median, peakMiB, usageOn } from './usage.ts';
import { type Bench, requireHealthy, Services, startExporter } from './workload.ts';

const PORTS = Array.from({ length: 100 }, (_, index) => 1000 + index);
const STARTS = 5;
const SETTLE_MS = 5000;

interface Growth {
  what: string;
  node: LabNode;
  least: number;
  options?: Parameters<typeof startExporter>[1];
  /** It passes only once what grows has been read. */
  check: string;
  add: (from: number, to: number) => Promise<unknown>;
}

/** Pods' links: each is up, with a route, and its peer is in another namespace. */
async function veths({ lab, scaled }: Bench): Promise<Growth> {
  const relay = await lab.addRelay('veths');
  // Without a Service, nothing is traced.
  await new Services(lab, 'veths').add(1);
  const node = await lab.addNode('veths', { relay });
  await lab.kernel.run(['ip', 'netns', 'add', 'veths-pods']);
  const link = (n: number) => `link add cali${n} up type veth peer name pod${n} netns veths-pods
route add 10.244.${Math.floor(n / 250)}.${(n % 250) + 1} dev cali${n}\n`;
  async function add(from: number, to: number): Promise<void> {
    const numbers = Array.from({ length: to - from }, (_, index) => from + index);
    await node.run(['ip', '-batch', '-'], { input: numbers.map(link).join('') });
    await lab.kernel.run(['ip', '-n', 'veths-pods', '-batch', '-'], {
      input: numbers.map((n) => `link set pod${n} up\n`).join(''),
    });
  }
  await node.kernel.run(['ip', 'netns', 'exec', 'veths-pods', 'sysctl', '-w', 'net.ipv6.conf.default.disable_ipv6=1']);
  return { what: 'veths', node, least: scaled(500), check: 'service_path_blocked', add };
}

function udpService(): KubeObject {
  const ports = PORTS.map((port) => ({ name: `p${port}`, port, targetPort: port, protocol: 'UDP' as const }));
  return objects.service('udp', { namespace: 'flows', ports });
}

/** Flows to a UDP Service whose endpoint is the node itself, so no packet leaves it. */
async function flows({ lab, scaled }: Bench): Promise<Growth> {
  const relay = await lab.addRelay('flows');
  const service = await lab.api.create(udpService());
  const node = await lab.addNode('flows', { relay, mode: 'nftables', start: false });
  await lab.api.create(objects.endpointSlice(service, [node.address]));
  await node.kubeProxy.start();
  await node.sysctl({ 'net.netfilter.nf_conntrack_udp_timeout': 180 });
  async function add(from: number, to: number): Promise<void> {
    const input = `
      import { createSocket } from 'node:dgram';
      for (let flow = ${from}; flow < ${to}; flow += ${PORTS.length}) {
        const socket = createSocket('udp4').bind(20000 + flow / ${PORTS.length});
        for (const port of [${PORTS.join()}]) await new Promise((sent) => socket.send('', port, '${service.spec.clusterIP}', sent));
        socket.close();
      }`;
    await node.run([nodeBinary(), '--input-type=module'], { input });
    const entries = Number(await node.run(['conntrack', '-C']));
    if (entries < to) throw new Error(`The node has ${entries} flows, not ${to}.`);
  }
  const options = { audit: true, args: ['--audit.interval=2s'] };
  return {
    what: 'conntrack flows',
    node,
    least: scaled(100) * PORTS.length,
    options,
    check: 'conntrack_stale_udp',
    add,
  };
}

/** The median of a few starts, each up to the point at which every collector has read the node. */
async function startUpCost({ node, options, check }: Growth): Promise<Cost> {
  const costs: Cost[] = [];
  while (costs.length < STARTS) {
    const exporter = await startExporter(node, options);
    // The first read is waited for by the clock, since polling would add its own cost.
    await sleep(SETTLE_MS);
    costs.push({ cpuMs: (await usageOn(node, exporter.pid)).runTimeMs, peakMiB: peakMiB(exporter.pid) });
    const { status } = await exporter.finding(check);
    if (status !== 'ok') throw new Error(`${check} is ${status} on ${node.name}, so the node had not been read.`);
    await requireHealthy(exporter);
    await exporter.stop();
  }
  return { cpuMs: median(costs.map(({ cpuMs }) => cpuMs)), peakMiB: median(costs.map((cost) => cost.peakMiB)) };
}

async function grow(growth: Growth): Promise<void> {
  const { what, node, least, add } = growth;
  const empty = await startUpCost(growth);
  await add(0, least);
  const tenth = await startUpCost(growth);
  await add(least, 10 * least);
  const whole = await startUpCost(growth);
  await node.halt();
  reportTenfold(`Ten times the ${what} (${figure(10 * least)})`, [empty, tenth, whole]);
}

export async function growthSection(bench: Bench): Promise<void> {
  for (const setUp of [veths, flows]) await grow(await setUp(bench));
}
