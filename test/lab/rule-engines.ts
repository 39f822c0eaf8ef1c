// Other engines for the alert rules than the harness's Prometheus. Each scrapes a fixed list of nodes.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TestContext } from 'vitest';
import { stringify } from 'yaml';
import { type Daemon, freePort, getText, type Lab, type LabNode, repeat, runFolder } from './harness/index.ts';

export interface EngineOptions {
  cluster: string;
  nodes: LabNode[];
  rules: string;
  /** Of scrapes and evaluations. It stands for the usual 30 seconds. */
  interval: string;
  /** host:port */
  alertmanager: string;
}

export interface EngineRule {
  name: string;
  labels?: Record<string, string>;
  health: string;
  lastError?: string;
  alerts?: { labels: Record<string, string>; annotations: Record<string, string>; state: string }[];
}

/** Both engines list their rules in the same form. */
export async function rulesOf(url: string): Promise<EngineRule[]> {
  const { data } = JSON.parse(await getText(`${url}/api/v1/rules`));
  return data.groups.flatMap(({ rules }: { rules: EngineRule[] }) => rules);
}

function writeFiles(lab: Lab, { cluster, nodes, rules, interval }: EngineOptions, further: object = {}): string {
  const folder = runFolder(lab.kernel.labId, `engine-${cluster}`);
  const targets = nodes.map(({ name, exporter }) => ({ targets: [exporter.target], labels: { cluster, node: name } }));
  const job = { job_name: 'kube-proxy-exporter', scrape_interval: interval, static_configs: targets };
  writeFileSync(join(folder, 'config.yaml'), stringify({ scrape_configs: [job], ...further }));
  writeFileSync(join(folder, 'rules.yaml'), rules);
  return folder;
}

async function serve(lab: Lab, argv: string[], readyUrl: string): Promise<Daemon> {
  const daemon = lab.kernel.spawn(argv[0]!, argv);
  await daemon.waitFor(argv[0]!, () => getText(readyUrl));
  return daemon;
}

/** Gives vmalert's address. */
export async function startVictoriaMetrics(
  lab: Lab,
  options: EngineOptions,
  { onTestFinished }: TestContext,
): Promise<string> {
  const folder = writeFiles(lab, options);
  const [storage, vmalert] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
  const storageFlags = [
    `-httpListenAddr=${storage}`,
    `-storageDataPath=${folder}/data`,
    `-promscrape.config=${folder}/config.yaml`,
    `-search.latencyOffset=${options.interval}`,
  ];
  await serve(lab, ['victoria-metrics', ...storageFlags], `http://${storage}/health`);
  // A new series takes up to 10 real seconds to become searchable, which sped-up rules would take for minutes.
  onTestFinished(repeat(300, () => getText(`http://${storage}/internal/force_flush`)));
  const vmalertFlags = [
    `-httpListenAddr=${vmalert}`,
    `-rule=${folder}/rules.yaml`,
    `-datasource.url=http://${storage}`,
    `-remoteWrite.url=http://${storage}`,
    '-remoteWrite.flushInterval=200ms',
    `-notifier.url=http://${options.alertmanager}`,
    `-evaluationInterval=${options.interval}`,
    `-rule.evalDelay=${options.interval}`,
  ];
  await serve(lab, ['vmalert', ...vmalertFlags], `http://${vmalert}/health`);
  return `http://${vmalert}`;
}

export async function startPrometheus3(lab: Lab, options: EngineOptions) {
  const folder = writeFiles(lab, options, {
    global: { evaluation_interval: options.interval },
    rule_files: ['rules.yaml'],
    alerting: { alertmanagers: [{ static_configs: [{ targets: [options.alertmanager] }] }] },
  });
  const address = `127.0.0.1:${await freePort()}`;
  const argv = [
    'prometheus3',
    `--web.listen-address=${address}`,
    `--config.file=${folder}/config.yaml`,
    `--storage.tsdb.path=${folder}/data`,
  ];
  const launch = () => serve(lab, argv, `http://${address}/-/ready`);
  let daemon = await launch();
  return {
    url: `http://${address}`,
    async restart(): Promise<void> {
      await daemon.stop();
      daemon = await launch();
    },
  };
}
