// What the flows and the probes cost on a busy node: two exporters read the same node, and one has both turned off.
import { type Exporter, type Host, type LabNode, nodeBinary, sleep } from '../test/lab/harness/index.ts';
import { Network, type Target } from '../test/lab/networks/index.ts';
import { GuestPool } from '../test/lab/scenarios/guest-pool.ts';
import { Stage } from '../test/lab/scenarios/stage.ts';
import { figure, report } from './report.ts';
import { SCRAPE_INTERVAL_MS, Scraper, scrapeSlowly } from './scraper.ts';
import { usageOn } from './usage.ts';
import { type Bench, requireHealthy } from './workload.ts';

const PEERS = 4;
/** How long a new flow stays in conntrack, which is the kernel's default for UDP. */
const LIFE_SECONDS = 30;
const UNANSWERED_PERCENT = 2;

/** A client that opens so many flows, at a steady rate. No source port comes round again while its flow is tracked. */
function client({ address, port, protocol }: Target, count: number, perSecond: number): string {
  const open =
    protocol === 'TCP'
      ? `connect({ host: '${address}', port: ${port}, localPort }).on('error', () => {}).resume();`
      : `const socket = createSocket('udp4').on('error', () => {}).bind(localPort);
        socket.send(Buffer.alloc(32), ${port}, '${address}');
        setTimeout(() => socket.close(), 200);`;
  return `
    import { createSocket } from 'node:dgram';
    import { connect } from 'node:net';
    const start = performance.now();
    for (let flow = 0; flow < ${count}; flow++) {
      if (flow % 50 === 0) await new Promise((go) => setTimeout(go, start + (flow * 1000) / ${perSecond} - performance.now()));
      const localPort = 2000 + (flow % 60_000);
      ${open}
    }`;
}

async function countFlows(node: Host): Promise<{ all: number; dns: number }> {
  const count = async (filter: string) => Number(await node.sh(`conntrack -L ${filter} 2>/dev/null | wc -l`));
  return { all: await count(''), dns: await count('-p udp --dport 53') };
}

export async function flowsSection({ lab, scaled }: Bench): Promise<void> {
  const stage = new Stage({ lab, guests: new GuestPool(lab, 0), realTime: true, scrape: () => () => {} }, 'busy');
  await stage.open();
  try {
    const network = await Network.build(stage, { cni: 'host-gw', nodes: 1 + PEERS, mode: 'nftables' });
    const [node, ...peers] = network.nodes as [LabNode, ...LabNode[]];
    const backends = [];
    for (const peer of peers) {
      // Namespaces share one hash table, so the peers' copies of the flows would lengthen every walk of it.
      await peer.sh('iptables -t raw -A PREROUTING -j CT --notrack');
      const backend = await network.addPod(peer, 'client');
      const source = `(await import('node:net')).createServer((socket) => socket.on('error', () => {}).end()).listen(8080);`;
      const server = backend.spawnScript('server', source);
      await server.waitFor(`${backend.name} to listen`, () => backend.sh('ss -Hltn'));
      backends.push(backend);
    }
    const dnsPods = await Promise.all(peers.slice(0, 2).map((peer) => network.addPod(peer, 'dns')));
    const lose = `-p udp -m statistic --mode random --probability ${UNANSWERED_PERCENT / 100} -j DROP`;
    for (const pod of dnsPods) await pod.sh(`iptables -A INPUT ${lose}`);
    const app = await network.addService('app', backends);
    const dns = await network.addDnsService(dnsPods);
    await sleep(2000);
    await node.kubeProxy.waitUntilIdle();

    // Half of the flows stay for the whole run, as long-lived connections do. The others keep coming and going.
    const flows = scaled(100_000);
    const timeWait = (seconds: number) => node.sysctl({ 'net.netfilter.nf_conntrack_tcp_timeout_time_wait': seconds });
    await timeWait(900);
    const early = await network.addPod(node, 'client');
    await early.run([nodeBinary(), '--input-type=module'], { input: client(app, flows / 2, 4000) });
    await timeWait(LIFE_SECONDS);
    const steady = await network.addPod(node, 'client');
    for (const [target, tracked] of [
      [app, flows / 6],
      [dns, flows / 3],
    ] as const) {
      const perSecond = tracked / LIFE_SECONDS;
      steady.spawnScript(target.protocol, client(target, 600 * perSecond, perSecond));
    }

    const off = ['--no-collector.service_flows', '--no-collector.probes'];
    const without = await node.startExporter({ node: 24, api: true, port: 10350, args: off });
    const exporter = await node.startExporter({ node: 24, api: true });
    const scrapers = [exporter, without].map(({ url }) => new Scraper(url));
    await scrapeSlowly(scrapers, 3);

    const runTime = async ({ pid }: Exporter) => (await usageOn(node, pid)).runTimeMs;
    const probesSent = async () => (await exporter.metrics()).sum('kube_proxy_probes_sent_total');
    const counts = [await countFlows(node)];
    const sentBefore = await probesSent();
    const before = await Promise.all([exporter, without].map(runTime));
    const times = scaled(10, 4);
    await scrapeSlowly(scrapers, times);
    const after = await Promise.all([exporter, without].map(runTime));
    counts.push(await countFlows(node));

    await requireHealthy(exporter);
    if ((await probesSent()) === sentBefore) throw new Error('The exporter sent no probe.');
    const { status } = await exporter.finding('service_flows_unanswered');
    if (status !== 'ok') throw new Error(`service_flows_unanswered is ${status}, so the flows were not read.`);
    const least = counts.reduce((a, b) => (a.all < b.all ? a : b));
    if (least.all < 0.95 * flows) throw new Error(`The node had only ${least.all} flows, not ${flows}.`);
    const share = (index: number) => (100 * (after[index]! - before[index]!)) / (times * SCRAPE_INTERVAL_MS);
    report({
      what: `CPU of the flows and probes: ${figure(least.all)} flows, ${figure(least.dns)} of them DNS, ${PEERS} peers`,
      unit: '% of a core',
      ours: share(0) - share(1),
      note: `${figure(share(0), '%')} with them, ${figure(share(1), '%')} without`,
      target: { below: 1 },
    });
  } finally {
    await stage.close();
  }
}
