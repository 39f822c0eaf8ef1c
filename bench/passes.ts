// Full passes of the audit, measured from outside the exporter.
import { type Exporter, type LabNode, type Metrics, objects, repeat } from '../test/lab/harness/index.ts';
import { Scraper } from './scraper.ts';
import { costliestBurst, type Cpu, cpuBetween, cpuOf, meter, peakMiB, receivedBytes } from './usage.ts';
import { requireHealthy, startExporter } from './workload.ts';

/** Bytes in one sample that only a list of Services or slices can explain. */
const LIST_BYTES = 8192;
const PASS_AGE = 'kube_proxy_dataplane_last_full_pass_age_seconds';

export interface FirstPass {
  /** From the process's start to the end of its first full pass. */
  startUp: Cpu;
  /** The part of that after the last of the lists came in. */
  audit: Cpu;
  peakMiB: number;
  slowestScrapeMs: number;
  /** The name of each series. */
  series: string[];
  listBytes: number;
  /** The API server's CPU while the lists came in. */
  apiServerMs: number;
}

/** One that differs has been read too, as when kube-proxy was ended with work left. */
function requireCompared(node: LabNode, page: Metrics, services: number): void {
  const name = 'kube_proxy_dataplane_services';
  const compared = page.sum(name) - page.sum(name, { state: 'unrecognised' }) - page.sum(name, { state: 'unchecked' });
  if (compared < services) throw new Error(`The audit on ${node.name} compared ${compared} of ${services} Services.`);
}

/** Starts the exporter with the audit on, and watches from outside until every Service has been compared. */
export async function firstPass(node: LabNode, services: number): Promise<FirstPass> {
  const exporter = await startExporter(node, { audit: true });
  const { pid } = exporter;
  const apiServerCpu = meter(node.cluster.apiServer.pid);
  const atStart = receivedBytes(pid);
  let last = { bytes: atStart, apiServerMs: 0 };
  let beforeLists: typeof last | undefined;
  let listed = { ...last, cpu: cpuOf(pid) };
  const stopSampling = repeat(20, async () => {
    const now = { bytes: receivedBytes(pid), apiServerMs: apiServerCpu().total };
    if (now.bytes - last.bytes > LIST_BYTES) {
      beforeLists ??= last;
      listed = { ...now, cpu: cpuOf(pid) };
    }
    last = now;
  });

  const scraper = new Scraper(exporter.url);
  await scraper.scrape();
  let slowestScrapeMs = 0;
  const passEnded = async () => {
    const { ms, page } = await scraper.scrape();
    slowestScrapeMs = Math.max(slowestScrapeMs, ms);
    return page().value(PASS_AGE) !== undefined;
  };
  await exporter.process.waitFor(`the first pass on ${node.name}`, passEnded, { timeout: 300_000, interval: 200 });
  const startUp = cpuOf(pid);
  await stopSampling();

  await exporter.waitForCheck('conntrack_stale_udp', 'ok');
  await exporter.waitForCheck('rules_missing', 'ok');
  await requireHealthy(exporter);
  const page = (await scraper.scrape()).page();
  requireCompared(node, page, services);
  return {
    startUp,
    audit: cpuBetween(listed.cpu, startUp),
    peakMiB: peakMiB(pid),
    slowestScrapeMs,
    series: page.samples.map(({ name }) => name),
    listBytes: listed.bytes - (beforeLists?.bytes ?? atStart),
    apiServerMs: listed.apiServerMs - (beforeLists?.apiServerMs ?? 0),
  };
}

/**
 * The CPU of a full pass in exporters that have run for a while. A new zone may change what every Service should lead
 * to, so the audit starts over. kube-proxy is ended first, or it would rewrite every rule meanwhile.
 */
export async function warmPasses(node: LabNode, exporters: readonly Exporter[], services: number): Promise<Cpu[]> {
  await node.kubeProxy.stop();
  const samples: Cpu[][] = [];
  const sample = async () => samples.push(exporters.map(({ pid }) => cpuOf(pid)));
  const stopSampling = repeat(250, sample);
  await node.cluster.api.patch(objects.node(node.name, []), {
    metadata: { labels: { 'topology.kubernetes.io/zone': 'b' } },
  });
  const movedAt = performance.now();
  await Promise.all(exporters.map((exporter) => passAfter(node, exporter, services, movedAt)));
  await stopSampling();
  await sample();
  return exporters.map((_, index) => costliestBurst(samples.map((each) => each[index]!)));
}

/** Waits for the end of a pass over every Service that is later than a time. */
export async function passAfter(node: LabNode, exporter: Exporter, services: number, time: number): Promise<void> {
  const passEnded = async () => {
    const page = await exporter.metrics();
    return ((page.value(PASS_AGE) ?? Infinity) + 1) * 1000 < performance.now() - time && page;
  };
  const options = { timeout: 300_000, interval: 5000 };
  requireCompared(node, await exporter.process.waitFor(`a new pass on ${node.name}`, passEnded, options), services);
}
