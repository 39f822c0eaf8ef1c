// What the exporter costs all day: an idle node, scraped as Prometheus would.
import { type ApiRelay, type LabNode, nodeBinary, type NodeOptions } from '../test/lab/harness/index.ts';
import { figure, report } from './report.ts';
import { SCRAPE_INTERVAL_MS, Scraper, scrapeSlowly } from './scraper.ts';
import { usageOn } from './usage.ts';
import { type Bench, requireHealthy, Services, startExporter } from './workload.ts';

const SERVICES = 20;

/** Its nodes share one kernel with the programs that they are compared with. */
async function measureModes({ lab, scaled }: Bench, modes: Record<string, NodeOptions>): Promise<void> {
  const nodes: LabNode[] = [];
  const cases = [];
  for (const [mode, options] of Object.entries(modes)) {
    const addNode = async (): Promise<LabNode> => {
      const node = await lab.addNode(`standing-${options.mode}-${nodes.length}`, options);
      nodes.push(node);
      return node;
    };
    // What kube-proxy spends on a node without the exporter is not the exporter's doing.
    const control = await addNode();
    for (const audit of [false, true]) {
      const node = await addNode();
      cases.push({ mode, audit, control, node, exporter: await startExporter(node, { audit }) });
    }
  }
  const host = nodes[0]!;
  const peer = host.spawn('node_exporter', ['prometheus-node-exporter', `--web.listen-address=${host.address}:9100`]);
  const bare = host.spawn('bare', [nodeBinary(24), '--optimize-for-size', '-e', 'setInterval(() => {}, 1000)']);
  const theirs = new Scraper(`http://${host.address}:9100`);
  await peer.waitFor('node_exporter', () => theirs.scrape());

  const scrapers = [theirs, ...cases.map(({ exporter }) => new Scraper(exporter.url))];
  const pids = [peer, bare, ...cases.map(({ exporter }) => exporter), ...nodes.map(({ kubeProxy }) => kubeProxy)].map(
    ({ pid }) => pid,
  );
  const usage = async () =>
    new Map(await Promise.all(pids.map(async (pid) => [pid, await usageOn(host, pid)] as const)));
  await scrapeSlowly(scrapers, scaled(4));
  // Five minutes hold one round of traces and one full audit, which a quiet node otherwise rests from.
  const times = scaled(20);
  const before = await usage();
  await scrapeSlowly(scrapers, times);
  const after = await usage();
  const minutes = (times * SCRAPE_INTERVAL_MS) / 60_000;
  const cpu = ({ pid }: { pid: number }): number => (after.get(pid)!.runTimeMs - before.get(pid)!.runTimeMs) / minutes;
  const memory = ({ pid }: { pid: number }): number => after.get(pid)!.residentMiB;

  for (const { mode, audit, control, node, exporter } of cases) {
    const caused = Math.max(0, cpu(node.kubeProxy) - cpu(control.kubeProxy));
    const setUp = `${mode}, audit ${audit ? 'on' : 'off'}`;
    report(
      {
        what: `CPU in a minute: ${setUp}`,
        unit: 'ms',
        ours: cpu(exporter) + caused,
        note: `${figure(caused)} in kube-proxy`,
        beside: ['node_exporter', cpu(peer)],
        target: { atMost: audit ? 4 : 2.5 },
      },
      {
        what: `Resident memory: ${setUp}`,
        unit: 'MiB',
        ours: memory(exporter),
        beside: audit ? ['kube-proxy', memory(node.kubeProxy)] : ['bare Node', memory(bare)],
        target: audit ? undefined : { atMost: 1.6 },
      },
    );
    await requireHealthy(exporter);
  }
  await Promise.all(nodes.map((node) => node.halt()));
}

async function addServices({ lab }: Bench, namespace: string): Promise<ApiRelay> {
  const relay = await lab.addRelay(namespace);
  await new Services(lab, namespace).add(SERVICES);
  return relay;
}

export async function standingSection(bench: Bench): Promise<void> {
  const relay = await addServices(bench, 'standing');
  await measureModes(bench, { iptables: { relay, mode: 'iptables' }, nftables: { relay, mode: 'nftables' } });
}

export async function standingIpvsSection(bench: Bench): Promise<void> {
  const relay = await addServices(bench, 'standing-ipvs');
  await measureModes(bench, { IPVS: { relay, mode: 'ipvs', guest: await bench.lab.bootGuest() } });
}
