import { nodeBinary } from '../test/lab/harness/index.ts';
import { figure, report } from './report.ts';
import { Scraper } from './scraper.ts';
import { median, meter, peakMiB, residentMiB } from './usage.ts';
import { type Bench, requireHealthy, Services, startExporter } from './workload.ts';

const ROUNDS = 10;

export async function scrapeSection({ lab, scaled }: Bench): Promise<void> {
  const relay = await lab.addRelay('scrape');
  await new Services(lab, 'scrape').add(10);
  const node = await lab.addNode('scrape', { relay, listenAddress: '0.0.0.0' });
  const exporter = await startExporter(node);
  const peer = node.spawn('node_exporter', ['prometheus-node-exporter', `--web.listen-address=${node.address}:9100`]);
  const bare = node.spawn('bare', [nodeBinary(24), '--optimize-for-size', '-e', 'setInterval(() => {}, 1000)']);
  const ours = new Scraper(exporter.url);
  const theirs = new Scraper(`http://${node.address}:9100`);
  const source = new Scraper(`http://${node.address}:10249`, 'identity');
  await peer.waitFor('node_exporter', () => theirs.scrape());
  await exporter.waitForCheck('rules_missing', 'ok');

  await ours.time(scaled(200));
  await theirs.time(scaled(50));
  const [ourCpu, theirCpu] = [meter(exporter.pid), meter(peer.pid)];
  const ourTimes = [];
  const theirTimes = [];
  const sourceTimes = [];
  // In turns, so that a spell of other load falls on both.
  for (let round = 0; round < ROUNDS; round++) {
    ourTimes.push(...(await ours.time(scaled(100))));
    theirTimes.push(...(await theirs.time(scaled(40))));
    sourceTimes.push(...(await source.time(scaled(20))));
  }
  report(
    {
      what: 'Median scrape time',
      unit: 'ms',
      ours: median(ourTimes),
      note: `kube-proxy's page alone takes ${figure(median(sourceTimes))}`,
      beside: ['node_exporter', median(theirTimes)],
    },
    {
      what: 'CPU a scrape',
      unit: 'ms',
      ours: ourCpu().total / ourTimes.length,
      beside: ['node_exporter', theirCpu().total / theirTimes.length],
    },
    {
      what: `Resident memory, audit off, after ${ourTimes.length.toLocaleString('en')} scrapes`,
      unit: 'MiB',
      ours: residentMiB(exporter.pid),
      note: `${figure(peakMiB(exporter.pid))} at its peak`,
      beside: ['bare Node', residentMiB(bare.pid)],
    },
  );

  await requireHealthy(exporter);
  await ours.scrape();
  await node.kubeProxy.stop();
  if ((await ours.scrape()).page().value('kube_proxy_up') !== 0)
    throw new Error('A scrape did not read kube-proxy afresh.');
  await node.halt();
}
