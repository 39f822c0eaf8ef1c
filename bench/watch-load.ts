// What an audited node's watches cost the API server. One node's share is lost in the noise, so many are opened.
import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { get } from 'node:https';
import { WatchParser } from '../src/io/kubernetes/protobuf/framing.ts';
import { type Lab, Metrics, sleep, waitFor } from '../test/lab/harness/index.ts';
import { report } from './report.ts';
import { meter } from './usage.ts';
import { atRate, type Bench, Services, startExporter } from './workload.ts';

const SLICES = '/apis/discovery.k8s.io/v1/endpointslices';
const CHANGES_A_SECOND = 10;
const FLEET = 5000;

async function openWatches(lab: Lab): Promise<number> {
  const page = new Metrics(await lab.api.call('GET', '/metrics'));
  return page.sum('apiserver_longrunning_requests', { verb: 'WATCH' });
}

/** The exporter's request, on a connection of its own. */
function watchSlices({ cluster }: Lab, resourceVersion: string): Promise<IncomingMessage> {
  const query = new URLSearchParams({
    watch: 'true',
    labelSelector: '!service.kubernetes.io/headless',
    resourceVersion,
  });
  const headers = { accept: 'application/vnd.kubernetes.protobuf', authorization: `Bearer ${cluster.tokens.exporter}` };
  const options = { agent: false, ca: readFileSync(cluster.caPath), headers };
  return new Promise((resolve, reject) =>
    get(`${cluster.url}${SLICES}?${query.toString()}`, options, resolve).on('error', reject),
  );
}

/** One node, whose kube-proxy and exporter ask through the same relay. */
async function compareWithKubeProxy(lab: Lab, services: Services, size: number, changes: number): Promise<void> {
  const relay = await lab.addRelay(services.namespace);
  const node = await lab.addNode('watcher', { relay, mode: 'nftables' });
  const before = await openWatches(lab);
  const exporter = await startExporter(node, { audit: true });
  await exporter.waitForCheck('dataplane_drift', 'ok', 120_000);
  report({ what: 'Watches that an audited node adds', unit: '', ours: (await openWatches(lab)) - before });

  const { tokens } = lab.cluster;
  const sentKiB = () =>
    [relay.bytesSentTo(tokens.exporter) / 1024, relay.bytesSentTo(tokens.kubeProxy) / 1024] as const;
  const row = (what: string, ours: number, theirs: number): void =>
    report({ what, unit: 'KiB', ours, beside: ['kube-proxy', theirs], target: { atMost: 1.1 } });
  const atStart = sentKiB();
  row(`Sent to one node at its start: ${size} Services`, ...atStart);
  await atRate(CHANGES_A_SECOND, changes, () => services.changeEndpoint());
  await sleep(1000);
  const [ours, theirs] = sentKiB();
  row('Sent to one node for each endpoint change', (ours - atStart[0]) / changes, (theirs - atStart[1]) / changes);
  await node.halt();
}

export async function watchLoadSection({ lab, scaled }: Bench): Promise<void> {
  const [size, changes] = [scaled(200, 20), scaled(80, 20)];
  const services = await new Services(lab, 'watched').add(size);
  await compareWithKubeProxy(lab, services, size, changes);

  async function cpuForChanges(): Promise<number> {
    const cpu = meter(lab.cluster.apiServer.pid);
    await atRate(CHANGES_A_SECOND, changes, () => services.changeEndpoint());
    return cpu().total;
  }
  const unwatched = await cpuForChanges();
  const { resourceVersion } = (await lab.api.call('GET', SLICES)).metadata;
  const watches = await Promise.all(Array.from({ length: 200 }, () => watchSlices(lab, resourceVersion)));
  let [events, bytes] = [0, 0];
  for (const watch of watches) {
    const parser = new WatchParser(() => events++);
    watch.on('data', (chunk: Buffer) => {
      bytes += chunk.length;
      parser.write(chunk);
    });
  }
  const watched = await cpuForChanges();
  await waitFor('every watch to hear every change', () => events === changes * watches.length);
  for (const watch of watches) watch.destroy();

  const eventMs = (watched - unwatched) / events;
  const fleet = `**Extrapolated** to ${FLEET.toLocaleString('en')} audited nodes at ${CHANGES_A_SECOND} changes a second`;
  const perSecond = FLEET * CHANGES_A_SECOND;
  report(
    { what: 'For each node and endpoint change: CPU', unit: 'µs', ours: eventMs * 1000 },
    { what: `${fleet}: CPU`, unit: 'cores', ours: (eventMs * perSecond) / 1000 },
    { what: `${fleet}: sent`, unit: 'MiB/s', ours: ((bytes / events) * perSecond) / 2 ** 20 },
  );
}
