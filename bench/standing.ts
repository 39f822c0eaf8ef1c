// What the exporter costs all day: an idle node, scraped as Prometheus would.
import { type KubeProxyOptions, type LabNode, nodeBinary, sleep } from '../test/lab/harness/index.ts';
import { figure, report } from './report.ts';
import { Scraper } from './scraper.ts';
import { residentMiB, runTimeMs } from './usage.ts';
import { type Bench, requireHealthy, Services, startExporter } from './workload.ts';

const SERVICES = 20;
const SCRAPE_INTERVAL_MS = 15_000;
const MODES: [string, KubeProxyOptions][] = [
  ['iptables', {}],
  ['nftables', { mode: 'nftables' }],
];

/** Gives the CPU that each process used while every scraper scraped so many times. */
async function scrapeSlowly(scrapers: Scraper[], times: number, pids: number[]): Promise<(pid: number) => number> {
  const before = new Map(pids.map((pid) => [pid, runTimeMs(pid)]));
  await Promise.all(
    scrapers.map(async (scraper, index) => {
      const offset = (index * SCRAPE_INTERVAL_MS) / scrapers.length;
      for (let round = 0; round < times; round++) {
        await Promise.all([sleep(offset).then(() => scraper.scrape()), sleep(SCRAPE_INTERVAL_MS)]);
      }
    }),
  );
  const after = new Map(pids.map((pid) => [pid, runTimeMs(pid)]));
  return (pid) => after.get(pid)! - before.get(pid)!;
}

export async function standingSection({ lab, scaled }: Bench): Promise<void> {
  const relay = await lab.addRelay('standing');
  await new Services(lab, 'standing').add(SERVICES);
  const nodes: LabNode[] = [];
  const addNode = async (options: KubeProxyOptions): Promise<LabNode> => {
    const node = await lab.addNode(`standing-${nodes.length}`, { relay, ...options });
    nodes.push(node);
    return node;
  };
  const cases = [];
  for (const [mode, options] of MODES) {
    // What kube-proxy spends on a node without the exporter is not the exporter's doing.
    const control = await addNode(options);
    for (const audit of [false, true]) {
      const node = await addNode(options);
      cases.push({ mode, audit, control, node, exporter: await startExporter(node, { audit }) });
    }
  }
  const host = nodes[0]!;
  const peer = host.spawn('node_exporter', ['prometheus-node-exporter', `--web.listen-address=${host.address}:9100`]);
  const bare = host.spawn('bare', [nodeBinary(24), '--optimize-for-size', '-e', 'setInterval(() => {}, 1000)']);
  const theirs = new Scraper(`http://${host.address}:9100`);
  await peer.waitFor('node_exporter', () => theirs.scrape());

  const scrapers = [theirs, ...cases.map(({ exporter }) => new Scraper(exporter.url))];
  const pids = [
    peer.pid,
    ...cases.map(({ exporter }) => exporter.pid),
    ...nodes.map(({ kubeProxy }) => kubeProxy.process.pid),
  ];
  await scrapeSlowly(scrapers, scaled(4), []);
  const times = scaled(8);
  const used = await scrapeSlowly(scrapers, times, pids);
  const perMinute = (ms: number): number => (ms * 60_000) / (times * SCRAPE_INTERVAL_MS);

  for (const { mode, audit, control, node, exporter } of cases) {
    const caused = Math.max(0, used(node.kubeProxy.process.pid) - used(control.kubeProxy.process.pid));
    const setUp = `${mode}, ${SERVICES} Services, audit ${audit ? 'on' : 'off'}`;
    report(
      {
        what: `CPU in a minute: ${setUp}`,
        unit: 'ms',
        ours: perMinute(used(exporter.pid) + caused),
        note: `${figure(perMinute(caused))} in kube-proxy`,
        beside: ['node_exporter', perMinute(used(peer.pid))],
        target: { atMost: audit ? 4 : 2.5 },
      },
      {
        what: `Resident memory: ${setUp}`,
        unit: 'MiB',
        ours: residentMiB(exporter.pid),
        beside: audit ? ['kube-proxy', residentMiB(node.kubeProxy.process.pid)] : ['bare Node', residentMiB(bare.pid)],
        target: audit ? undefined : { atMost: 1.6 },
      },
    );
    await requireHealthy(exporter);
  }
  await Promise.all(nodes.map((node) => node.halt()));
}
