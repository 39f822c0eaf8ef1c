// The shipped rules in a real Prometheus, whose targets all serve one real, healthy node's page.
import { createServer } from 'node:http';
import { listen, sleep, waitFor } from '../test/lab/harness/index.ts';
import { fastRules } from '../test/support/alerting.ts';
import { figure, report } from './report.ts';
import { median } from './usage.ts';
import { type Bench, Services, startExporter } from './workload.ts';

/** The rules and the scrapes both run this much faster, so each range holds the samples that it would at 30 s. */
const SPEED_UP = 20;
const INTERVAL_SECONDS = 30;
const INTERVAL_MS = (INTERVAL_SECONDS * 1000) / SPEED_UP;
const HISTORY_MS = (15 * 60_000) / SPEED_UP;
const FLEET = 5000;

export async function rulesSection({ lab, scaled }: Bench): Promise<void> {
  const relay = await lab.addRelay('rules');
  await new Services(lab, 'rules').add(10);
  const node = await lab.addNode('rules', { relay });
  const exporter = await startExporter(node, { audit: true, args: ['--audit.interval=1s'] });
  await exporter.waitForCheck('conntrack_stale_udp', 'ok');
  const { text, samples } = await exporter.metrics();
  await node.halt();

  const rules = fastRules(SPEED_UP);
  // The other series would only make Prometheus ingest, 20 times too fast, what no rule reads.
  const named = new Set(rules.match(/kube_proxy_\w+/g));
  const page = text.split('\n').filter((line) => named.has(/^\w+/.exec(line)?.[0] ?? ''));
  const body = `${page.join('\n')}\n`;
  const server = createServer((_, response) => response.setHeader('content-type', 'text/plain').end(body));
  const target = `127.0.0.1:${await listen(server, '127.0.0.1')}`;
  const nodes = scaled(1000);
  const static_configs = Array.from({ length: nodes }, (_, index) => ({
    targets: [target],
    labels: { job: 'kube-proxy-exporter', cluster: 'bench', node: `n${index}`, instance: `n${index}:10349` },
  }));
  const scrapeConfigs = [{ job_name: 'simulated', static_configs }];
  const prometheus = await lab.startPrometheus({ rules: [rules], interval: `${INTERVAL_MS}ms`, scrapeConfigs });
  await prometheus.waitForQuery(`sum(up) == ${nodes}`);
  await sleep(scaled(HISTORY_MS));

  const evaluations = new Map<string, any[]>();
  await waitFor('seven evaluations of the rules', async () => {
    const groups: any[] = (await prometheus.api('rules')).groups;
    const broken = groups.flatMap((group) => group.rules).find((rule) => rule.health !== 'ok');
    if (broken) throw new Error(`${broken.name}: ${broken.lastError}`);
    evaluations.set(groups[0].lastEvaluation, groups);
    return evaluations.size >= 7;
  });
  const [scraped] = await prometheus.query(`avg(avg_over_time(up[${HISTORY_MS}ms]))`);
  await prometheus.process.stop('SIGKILL');
  server.close().closeAllConnections();

  const rounds = [...evaluations.values()];
  // Groups are evaluated side by side, so it is the slowest one that must fit into the interval.
  const [slowest] = rounds[0]!
    .map((group, index) => ({
      name: group.name,
      ms: 1000 * median(rounds.map((groups) => groups[index].evaluationTime)),
    }))
    .toSorted((a, b) => b.ms - a.ms);
  const { ms } = slowest!;
  const all = 1000 * median(rounds.map((groups) => groups.reduce((sum, group) => sum + group.evaluationTime, 0)));
  const beside: [string, number] = ['the interval', INTERVAL_SECONDS * 1000];
  const note = `${figure(100 * scraped!.value, '%')} of scrapes succeeded`;
  report(
    { what: `The slowest group (${slowest!.name}), ${figure(nodes)} simulated nodes`, unit: 'ms', ours: ms, beside },
    { what: `**Extrapolated** to ${figure(FLEET)} nodes`, unit: 'ms', ours: (ms * FLEET) / nodes, beside },
    { what: `All ${rounds[0]!.length} groups added up, ${figure(nodes)} simulated nodes`, unit: 'ms', ours: all, note },
    { what: 'Series a node that the rules read', unit: '', ours: page.length, beside: ['all', samples.length] },
  );
}
