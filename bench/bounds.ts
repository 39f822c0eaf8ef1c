// Inputs that are far from the usual shape. The exporter must stay within its memory, answer scrapes, and still judge.
import { once } from 'node:events';
import { connect } from 'node:net';
import {
  describeFinding,
  type Exporter,
  type KubeObject,
  type Lab,
  type LabNode,
  objects,
  request,
  sleep,
} from '../test/lab/harness/index.ts';
import { addNodeOn, type Platform } from './platforms.ts';
import { figure, progress, report } from './report.ts';
import { Scraper } from './scraper.ts';
import { cpuOf, peakMiB } from './usage.ts';
import { type Bench, Services } from './workload.ts';

const INTERVAL_SECONDS = 10;
const QUICK = [`--audit.interval=${INTERVAL_SECONDS}s`, '--audit.grace=5s'];
/** The chart's memory limits. */
const LIMIT_MIB = { auditOff: 192, auditOn: 320 };
/** kube-proxy's slow syncs of these inputs stretch the grace to well over a minute. */
const PATIENCE_MS = 180_000;

const range = <Item>(length: number, item: (index: number) => Item): Item[] =>
  Array.from({ length }, (_, index) => item(index));
const addresses = (prefix: string, count: number, from = 0): string[] =>
  range(count, (index) => `${prefix}.${Math.floor((from + index) / 250) % 256}.${((from + index) % 250) + 1}`);
const ports = (count: number): objects.Port[] => range(count, (index) => ({ name: `p${index}`, port: 1000 + index }));

/** A node that sees only these objects, which are all in the namespace. */
async function nodeWith(lab: Lab, namespace: string, platform: Platform, all: KubeObject[]): Promise<LabNode> {
  await lab.api.apply(objects.namespace(namespace));
  await lab.api.createAll(all);
  return addNodeOn(lab, namespace, platform, await lab.addRelay(namespace));
}

/** The lab makes no cgroups, so the exporter is only told of the chart's limit, and its peak is compared with that. */
function startInChartLimit(node: LabNode, audit: boolean): Promise<Exporter> {
  const bytes = (audit ? LIMIT_MIB.auditOn : LIMIT_MIB.auditOff) * 2 ** 20;
  const nodeArgs = [`--import=data:text/javascript,process.constrainedMemory=()=>${bytes}`];
  return node.startExporter({ node: 24, api: audit, args: QUICK, nodeArgs });
}

/** Scrapes five times a second until the check has the status, and reports the slowest scrape and the peak memory. */
async function reportUntil(name: string, exporter: Exporter, check: string, status: string): Promise<void> {
  const scraper = new Scraper(exporter.url);
  let [slowestMs, reached] = [0, false];
  async function timed<Answer>(ask: Promise<Answer>): Promise<Answer | undefined> {
    const start = performance.now();
    // A request that times out counts with the time that it waited.
    const answer = await ask.catch(() => undefined);
    slowestMs = Math.max(slowestMs, performance.now() - start);
    return answer;
  }
  const endsAt = performance.now() + PATIENCE_MS;
  const goesOn = async (): Promise<boolean> => (await sleep(200), performance.now() < endsAt);
  // The first scrape waits on purpose for the first readings, so until then a request that never waits is timed.
  while ((await timed(request(`${exporter.url}/-/ready`)))?.status !== 200 && (await goesOn()));
  while (!reached && (await goesOn())) {
    const failing = (await timed(scraper.scrape()))?.page().value('kube_proxy_check_failing', { check });
    // That metric is also 0 for a check that is skipped.
    reached = failing === Number(status === 'failing') && (await exporter.finding(check)).status === status;
  }
  if (!reached) progress(describeFinding(await exporter.finding(check)));
  const counted = (await exporter.metrics(PATIENCE_MS)).value('kube_proxy_audit_memory_bytes') ?? 0;
  const cpu = `${figure(cpuOf(exporter.pid).total / 1000, 's')} of CPU`;
  report(
    { what: `${name}: ${check} became ${status}`, unit: '', ours: Number(reached), note: cpu, target: { exactly: 1 } },
    { what: `${name}: slowest scrape`, unit: 'ms', ours: slowestMs, target: { below: 250 } },
    {
      what: `${name}: peak memory`,
      unit: 'MiB',
      ours: peakMiB(exporter.pid),
      note: counted > 0 ? `the budget counted ${figure(counted / 2 ** 20, 'MiB')}` : undefined,
      target: { below: exporter.options.api ? LIMIT_MIB.auditOn : LIMIT_MIB.auditOff },
    },
  );
}

/** Each change makes the collectors read the table again. */
async function afterChanges(node: LabNode, audit: boolean): Promise<Exporter> {
  const exporter = await startInChartLimit(node, audit);
  for (let change = 0; change < 2; change++) {
    await node.run(['iptables', '-w', '-A', 'INPUT', '-s', `198.51.100.${change}`, '-j', 'ACCEPT']);
    await sleep(INTERVAL_SECONDS * 500);
  }
  return exporter;
}

async function largeLegacyTable({ lab, scaled }: Bench): Promise<void> {
  const namespace = 'legacy';
  const services = range(scaled(2000), (index) => {
    const service = objects.service(`service-${index}`, { namespace });
    return [service, objects.endpointSlice(service, addresses('10.244', 50, index * 50))];
  });
  const named = (count: number): string => `Legacy iptables, ${figure(count * 50)} endpoints`;
  const fitting = scaled(1200);
  const node = await nodeWith(lab, namespace, 'iptables-legacy', services.slice(0, fitting).flat());
  await reportUntil(`${named(fitting)}, audit off`, await afterChanges(node, false), 'service_path_blocked', 'ok');

  await node.kubeProxy.stop();
  await lab.api.createAll(services.slice(fitting).flat());
  await node.kubeProxy.start();
  const name = `${named(services.length)}, audit off`;
  const exporter = await afterChanges(node, false);
  await reportUntil(name, exporter, 'sync_failing', 'ok');
  const { status, summary, remedy } = await exporter.finding('rules_missing');
  progress(`${name}: ${summary} ${remedy}`);
  report(
    {
      what: `${name}: the table was refused, with the setting to raise`,
      unit: '',
      ours: Number(status === 'unknown' && remedy.includes('resources.limits.memory')),
      // A table that --scale has shrunk may fit.
      target: services.length < 2000 ? undefined : { exactly: 1 },
    },
    { what: `${name}: failing checks`, unit: '', ours: (await exporter.failing()).length, target: { exactly: 0 } },
  );
  await reportUntil(
    `${named(services.length)}, audit on`,
    await startInChartLimit(node, true),
    'dataplane_drift',
    'ok',
  );
  await node.halt();
}

const HANG_UPS_AT_ONCE = 50;
const HANG_UP_AFTER_MS = 20;

async function hangUp(url: URL): Promise<void> {
  const socket = connect(Number(url.port), url.hostname);
  await once(socket, 'connect');
  socket.write(`GET /metrics HTTP/1.1\r\nHost: ${url.host}\r\n\r\n`);
  await sleep(HANG_UP_AFTER_MS);
  socket.destroy();
}

async function scrapesThatHangUp({ lab, scaled }: Bench): Promise<void> {
  const node = await nodeWith(lab, 'hang-ups', 'iptables-legacy', []);
  const exporter = await startInChartLimit(node, false);
  const peakAfter = async (count: number): Promise<number> => {
    for (let sent = 0; sent < count; sent += HANG_UPS_AT_ONCE)
      await Promise.all(range(HANG_UPS_AT_ONCE, () => hangUp(new URL(exporter.url))));
    // Its answer comes after those requests have been taken in.
    await exporter.findings();
    return peakMiB(exporter.pid);
  };
  node.kubeProxy.freeze();
  const [few, all] = [scaled(1000), scaled(8000)];
  const early = await peakAfter(few);
  report({
    what: `${figure(all)} scrapes that hang up while kube-proxy is frozen: peak memory`,
    unit: 'MiB',
    ours: await peakAfter(all - few),
    beside: [`after ${figure(few)}`, early],
    target: { atMost: 1.1 },
  });
  node.kubeProxy.thaw();
  await node.halt();
}

async function sharedExternalIp({ lab, scaled }: Bench): Promise<void> {
  const namespace = 'shared';
  const options = { namespace, ports: ports(scaled(1000)), spec: { externalIPs: ['198.51.100.1'] } };
  const all = ['a', 'b'].flatMap((name, index) => {
    const service = objects.service(name, options);
    return [service, objects.endpointSlice(service, addresses('10.244', 2, index * 2))];
  });
  const node = await nodeWith(lab, namespace, 'iptables-legacy', all);
  const name = `Two Services with ${figure(options.ports.length)} ports on one external IP`;
  await reportUntil(name, await startInChartLimit(node, true), 'dataplane_drift', 'ok');
  await node.halt();
}

async function wideDriftedService({ lab, scaled }: Bench): Promise<void> {
  const [namespace, count] = ['wide', scaled(500)];
  const spec = { externalIPs: addresses('198.18', count) };
  const service = objects.service('wide', { namespace, ports: ports(3), spec });
  const slice = (from: number) => objects.endpointSlice(service, addresses('10.244', count, from));
  const node = await nodeWith(lab, namespace, 'iptables-legacy', [service, slice(0)]);
  node.tools.break('iptables-restore');
  await lab.api.apply(slice(count));
  const name = `One drifted Service with ${count} external IPs, 3 ports and ${count} endpoints`;
  await reportUntil(name, await startInChartLimit(node, true), 'dataplane_drift', 'failing');
  await node.halt();
}

const COMMITS_A_SECOND = 50;
const COMMITTER = `
  import { spawn } from 'node:child_process';
  const nft = spawn('nft', ['-i'], { stdio: ['pipe', 'ignore', 'inherit'] });
  let count = 0;
  const commit = () => nft.stdin.write('add counter ip other c' + ++count + '\\n');
  setInterval(commit, ${1000 / COMMITS_A_SECOND});`;

async function foreignCommits({ lab, scaled }: Bench): Promise<void> {
  const [namespace, count] = ['commits', scaled(2000)];
  await new Services(lab, namespace).add(count);
  const node = await nodeWith(lab, namespace, 'iptables-nft', []);
  await node.run(['nft', 'add table ip other']);
  const name = `iptables-nft, ${figure(count)} Services, ${COMMITS_A_SECOND} foreign commits a second`;
  const checks = ['dataplane_drift', 'rules_missing', 'service_path_blocked'];
  const [committer, committingFrom] = [node.spawnScript('committer', COMMITTER), performance.now()];
  const exporter = await startInChartLimit(node, true);
  const having = async (status: string): Promise<number> =>
    (await exporter.findings()).checks.filter((each) => checks.includes(each.id) && each.status === status).length;

  await sleep(2 * INTERVAL_SECONDS * 1000);
  let undecided = 0;
  for (let sample = 0; sample < 24; sample++, await sleep(500)) undecided += Number((await having('ok')) < 3);
  for (const id of checks) progress(`${id}: ${(await exporter.finding(id)).summary}`);
  const seconds = (performance.now() - committingFrom) / 1000;

  // iptables itself starts over at every commit, so the faults are made in a pause.
  process.kill(committer.pid, 'SIGSTOP');
  const commits = (await node.run(['nft', 'list counters table ip other'])).match(/counter c/g)?.length ?? 0;
  await node.sh('iptables-nft -t nat -F POSTROUTING; iptables-nft -t raw -I OUTPUT -d 10.96.0.0/16 -j DROP');
  process.kill(committer.pid, 'SIGCONT');
  const brokenAt = performance.now();
  report({
    what: `${name}: undecided samples of 24, after two intervals`,
    unit: '',
    ours: undecided,
    note: `${figure(commits / seconds)} commits a second`,
    target: { exactly: 0 },
  });
  while ((await having('failing')) < 3 && performance.now() - brokenAt < PATIENCE_MS) await sleep(1000);
  report({
    what: `${name}: checks that found their fault`,
    unit: '',
    ours: await having('failing'),
    note: `after ${figure((performance.now() - brokenAt) / 1000, 's')}`,
    target: { exactly: 3 },
  });
  await node.halt();
}

export async function boundsSection(bench: Bench): Promise<void> {
  for (const run of [scrapesThatHangUp, sharedExternalIp, wideDriftedService, foreignCommits, largeLegacyTable])
    await run(bench);
}
