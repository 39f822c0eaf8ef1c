// This tree beside another build. Both audit the same nodes at the same time, so other load moves them alike.
import { resolve } from 'node:path';
import type { Exporter, LabNode } from '../test/lab/harness/index.ts';
import { explain, socketArgs } from '../test/lab/trace/explain-client.ts';
import { passAfter, warmPasses } from './passes.ts';
import { addNodeOn, PLATFORMS } from './platforms.ts';
import { figure, progress, report, type Row } from './report.ts';
import { cpuOf, peakMiB } from './usage.ts';
import { type Bench, requireHealthy, Services } from './workload.ts';

const NAMESPACE = 'compare';
const EXPLAINS = 3;

async function slowestExplainMs(node: LabNode): Promise<number> {
  let slowest = 0;
  for (let index = 0; index < EXPLAINS; index++) {
    const start = performance.now();
    const { traces } = await explain(node, `${NAMESPACE}/service-${index}`);
    slowest = Math.max(slowest, performance.now() - start);
    if (!traces.some(({ backends }) => backends.length > 0))
      throw new Error(`No trace on ${node.name} found a backend.`);
  }
  return slowest;
}

async function compareOn(node: LabNode, name: string, bundle: string, services: number): Promise<void> {
  const startedAt = performance.now();
  const ours = await node.startExporter({ node: 24, api: true, args: socketArgs(node) });
  const exporters = [ours, await node.startExporter({ node: 24, api: true, bundle, port: 10350 })];
  const startUp = async (exporter: Exporter) => {
    await passAfter(node, exporter, services, startedAt);
    return cpuOf(exporter.pid).total;
  };
  const row = (what: string, unit: string, [mine = NaN, theirs = NaN]: number[], atMost?: number): Row => ({
    what: `${what}: ${name}`,
    unit,
    ours: mine,
    beside: ['the other build', theirs],
    target: atMost === undefined ? undefined : { atMost },
  });
  report(row('CPU from the start to the end of the first audit', 'ms', await Promise.all(exporters.map(startUp))));
  await requireHealthy(ours);
  const passes = await warmPasses(node, exporters, services);
  const [totals, peaks] = [passes.map(({ total }) => total), exporters.map(({ pid }) => peakMiB(pid))];
  report(
    { ...row('CPU for a full audit', 'ms', totals, 1), note: `${figure(passes[0]!.kernel)} in the kernel` },
    row('Peak memory', 'MiB', peaks, 1.15),
  );
}

export async function compareSection({ lab, scaled, against }: Bench): Promise<void> {
  const bundle = resolve(against!);
  const services = scaled(5000, 100);
  const { items } = await lab.api.call('GET', '/api/v1/services');
  await new Services(lab, NAMESPACE).add(Math.max(EXPLAINS, services - items.length));
  progress('the Services exist; waiting for kube-proxy');
  const named = (platform: string) => `${platform}, ${figure(services)} Services`;
  const nodes = await Promise.all(
    PLATFORMS.map(async (platform) => {
      const node = await addNodeOn(lab, `compare-${platform}`, platform);
      await compareOn(node, named(platform), bundle, services);
      return { node, platform };
    }),
  );
  // Elapsed time, so only once the audits have ended.
  for (const { node, platform } of nodes) {
    const what = `The slowest of ${EXPLAINS} answers to \`explain\`: ${named(platform)}`;
    report({ what, unit: 'ms', ours: await slowestExplainMs(node), target: { below: 1000 } });
    await node.halt();
  }
}
