// One cluster serves every size: a node behind a relay sees only one namespace's Services.
import { type Lab, type LabNode, type NodeOptions, type objects, sleep } from '../test/lab/harness/index.ts';
import { type FirstPass, firstPass, warmPasses } from './passes.ts';
import { figure, progress, report } from './report.ts';
import { Scraper } from './scraper.ts';
import { type Cost, reportTenfold } from './tenfold.ts';
import { median, meter, peakMiB } from './usage.ts';
import { atRate, type Bench, requireHealthy, Services } from './workload.ts';

const SCRAPE_INTERVAL_SECONDS = 15;
const NFTABLES = { mode: 'nftables' } as const;

interface Subject {
  node: LabNode;
  services: number;
  /** As in "nftables, 5,000 Services". */
  name: string;
}

/** Earlier sections leave some. With them in sight kube-proxy has three more series, which would be put down to size. */
async function deleteUdpServices({ api }: Lab): Promise<void> {
  for (const path of ['/api/v1/services', '/apis/discovery.k8s.io/v1/endpointslices']) {
    const { apiVersion, kind, items } = await api.call('GET', path);
    for (const item of items)
      if ((item.spec ?? item).ports?.some(({ protocol }: objects.Port) => protocol === 'UDP'))
        await api.delete({ ...item, apiVersion, kind: kind.replace(/List$/, '') });
  }
}

async function buildCluster({ lab, scaled }: Bench) {
  async function subject(services: number, options: NodeOptions): Promise<Subject> {
    const kind = options.mode ?? `iptables-${options.store}`;
    const node = await lab.addNode(`${kind}-${services}`, { ...options, start: false });
    await node.kubeProxy.launch();
    return { node, services, name: `${kind}, ${figure(services)} Services` };
  }
  async function inNamespace(namespace: string, size: number, ...nodes: NodeOptions[]) {
    const relay = await lab.addRelay(namespace);
    const services = await new Services(lab, namespace).add(size);
    return { services, subjects: await Promise.all(nodes.map((options) => subject(size, { ...options, relay }))) };
  }

  await deleteUdpServices(lab);
  const sizes = { all: scaled(5000, 500), thousand: scaled(1000, 100) };
  const thousand = await inNamespace('thousand', sizes.thousand, { store: 'nft' }, { store: 'legacy' });
  const hundred = await inNamespace('hundred', Math.round(sizes.thousand / 10), { store: 'nft' });
  const tenth = await inNamespace('tenth', Math.round(sizes.all / 10), NFTABLES);
  const ten = await inNamespace('ten', 10, NFTABLES);
  // Every cluster has one Service.
  const empty = await inNamespace('empty', 1, NFTABLES, { store: 'nft' });
  const { items } = await lab.api.call('GET', '/api/v1/services');
  await new Services(lab, 'rest').add(sizes.all - items.length);
  progress('the Services exist; waiting for kube-proxy');
  const subjects = {
    nftables: await subject(sizes.all, NFTABLES),
    nftablesTenth: tenth.subjects[0]!,
    nftablesTen: ten.subjects[0]!,
    nftablesEmpty: empty.subjects[0]!,
    iptablesEmpty: empty.subjects[1]!,
    iptables: thousand.subjects[0]!,
    iptablesTenth: hundred.subjects[0]!,
    legacy: thousand.subjects[1]!,
  };
  for (const { node } of Object.values(subjects)) await node.kubeProxy.waitForSync(0, 600_000);
  return { subjects, churned: thousand.services };
}

/** The median CPU of a command, in milliseconds. */
async function cpuOfCommand(node: LabNode, command: string, runs: number): Promise<number> {
  const times = [];
  while (times.length < runs) {
    const output = await node.run(['bash', '-ec', `TIMEFORMAT='%U %S'; { time ${command} >/dev/null 2>&1; } 2>&1`]);
    const [user = NaN, kernel = NaN] = output.split(' ').map(Number);
    times.push((user + kernel) * 1000);
  }
  return median(times);
}

/** Each exporter's and kube-proxy's CPU, in percent of a core, while something goes on and Prometheus scrapes. */
async function cpuDuring(subjects: Subject[], seconds: number, activity: () => Promise<unknown>) {
  const scrapers = subjects.map(({ node }) => new Scraper(node.exporter.url));
  const scrapeAll = () => Promise.all(scrapers.map((scraper) => scraper.scrape()));
  const scrapes = Math.ceil(seconds / SCRAPE_INTERVAL_SECONDS);
  const meters = subjects.map(({ node }) => [meter(node.exporter.pid), meter(node.kubeProxy.pid)] as const);
  const start = performance.now();
  await Promise.all([atRate(scrapes / seconds, scrapes, scrapeAll), activity()]);
  const percent = 100 / (performance.now() - start);
  return subjects.map(({ name }, index) => {
    const [ours, kubeProxy] = meters[index]!;
    const { total, kernel } = ours();
    return {
      name,
      ours: total * percent,
      note: `${figure(kernel * percent, '%')} in the kernel`,
      kubeProxy: kubeProxy().total * percent,
    };
  });
}

/** Never two at once, and no deletion: for that nft reads every chain, and starts over at each other commit. */
async function commitEachSecond(node: LabNode, seconds: number): Promise<void> {
  for (let second = 0; second < seconds; second++) {
    await Promise.all([node.run(['nft', `add table ip other${second}`]), sleep(1000)]);
  }
}

function reportSeries(name: string, large: string[], ten: string[]): void {
  const count = (names: string[], wanted: string) => names.filter((each) => each === wanted).length;
  const differing = [...new Set([...large, ...ten])].filter((each) => count(large, each) !== count(ten, each));
  const row = { what: `Series: ${name}`, unit: '', ours: large.length };
  report(
    { ...row, note: differing.join(', '), beside: ['10 Services', ten.length], target: { exactly: 1 } },
    { ...row, target: { atMost: 500 } },
  );
}

/** The usual tool for reading the node's rules, and its CPU. */
async function listingTool({ node }: Subject): Promise<[string, number]> {
  return node.kubeProxy.mode === 'nftables'
    ? ['`nft list table`', await cpuOfCommand(node, 'nft list table ip kube-proxy', 1)]
    : ['`iptables-save`', await cpuOfCommand(node, 'iptables-save', 5)];
}

async function reportFullAudit({ node, name, services }: Subject, first: FirstPass, beside: [string, number]) {
  const warm = (await warmPasses(node, [node.exporter], services))[0]!;
  report({
    what: `CPU for a full audit: ${name}`,
    unit: 'ms',
    ours: warm.total,
    note: `${figure(warm.kernel)} in the kernel; the first took ${figure(first.audit.total)}`,
    beside,
    target: { atMost: node.kubeProxy.mode === 'nftables' ? 0.6 : 3 },
  });
}

export async function auditSection(bench: Bench): Promise<void> {
  const { subjects, churned } = await buildCluster(bench);
  const { nftables, nftablesTenth, nftablesTen, nftablesEmpty, iptables, iptablesTenth, iptablesEmpty, legacy } =
    subjects;
  const large = [nftables, iptables, legacy];
  const all = [...large, nftablesTenth, iptablesTenth, nftablesTen];
  progress('first passes');
  const passes = new Map<Subject, FirstPass>();
  const start = async (subject: Subject) => passes.set(subject, await firstPass(subject.node, subject.services));
  const pass = (subject: Subject) => passes.get(subject)!;
  // One at a time, so that no other audit slows a scrape.
  for (const subject of [nftablesEmpty, iptablesEmpty, ...all.toReversed()]) await start(subject);
  for (const { node } of [nftablesEmpty, iptablesEmpty]) await node.halt();
  // One audit interval goes by before anything counts as idle, so that the end of start-up is not in it.
  const warmedUp = sleep(bench.scaled(30_000));
  const tools: [string, number][] = [];
  for (const subject of large) tools.push(await listingTool(subject));
  await warmedUp;

  for (const subject of large) {
    const what = `Slowest scrape while an audit runs: ${subject.name}`;
    report({ what, unit: 'ms', ours: pass(subject).slowestScrapeMs, target: { below: 250 } });
  }
  reportSeries(nftables.name, pass(nftables).series, pass(nftablesTen).series);
  const cost = (subject: Subject): Cost => ({ cpuMs: pass(subject).startUp.total, peakMiB: pass(subject).peakMiB });
  reportTenfold(`Ten times the Services (${nftables.name})`, [
    cost(nftablesEmpty),
    cost(nftablesTenth),
    cost(nftables),
  ]);
  reportTenfold(`Ten times the Services (${iptables.name})`, [
    cost(iptablesEmpty),
    cost(iptablesTenth),
    cost(iptables),
  ]);
  report(
    { what: `API server, one node's start (${nftables.name}): CPU`, unit: 'ms', ours: pass(nftables).apiServerMs },
    {
      what: `API server, one node's start (${nftables.name}): sent`,
      unit: 'MiB',
      ours: pass(nftables).listBytes / 2 ** 20,
    },
  );

  const seconds = bench.scaled(60, 10);
  const unit = '% of a core';
  progress('idle');
  for (const { name, ours, note } of await cpuDuring(all, seconds, () =>
    Promise.all(all.map(({ node }) => commitEachSecond(node, seconds))),
  )) {
    report({
      what: `All CPU, idle, another table committing each second: ${name}`,
      unit,
      ours,
      note,
      target: { below: 2 },
    });
  }
  progress('churn');
  const churn = () => atRate(10, 10 * seconds, () => churned.changeEndpoint());
  for (const { name, ours, kubeProxy } of await cpuDuring(large, seconds, churn)) {
    const what = `All CPU, 10 endpoint changes a second: ${name}`;
    report({ what, unit, ours, beside: ['kube-proxy', kubeProxy], target: { below: 1 } });
  }
  for (const subject of all) {
    const { node, name } = subject;
    report({
      what: `Peak memory, audit on, start-up included: ${name}`,
      unit: 'MiB',
      ours: peakMiB(node.exporter.pid),
      beside: ['kube-proxy', peakMiB(node.kubeProxy.pid)],
      target: subject === nftables ? { below: 1 } : undefined,
    });
  }
  for (const { node } of all) await requireHealthy(node.exporter);

  progress('warm passes');
  // One at a time, as the tools ran: two busy cores slow each other down.
  for (const [index, subject] of large.entries()) await reportFullAudit(subject, pass(subject), tools[index]!);
  for (const { node } of all) await node.halt();
}
