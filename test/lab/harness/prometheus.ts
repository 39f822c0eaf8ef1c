import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { runFolder } from './environment.ts';
import { freePort, getText } from './http.ts';
import type { Daemon, Kernel } from './kernel.ts';

export type Labels = Record<string, string>;

export interface PrometheusOptions {
  /** Prometheus 2 by default. */
  program?: 'prometheus' | 'prometheus3';
  /** Paths of rule files. */
  ruleFiles?: string[];
  /** The text of further rule files. */
  rules?: string[];
  alertmanager?: { target: string };
  /** Of scrapes and of rule evaluation; 2s by default. It is the scrape timeout too. */
  interval?: string;
  externalLabels?: Labels;
  /** Further jobs, as Prometheus takes them. */
  scrapeConfigs?: object[];
  /** YAML with a `scrape_configs` list, in place of the job that addTarget and addNode feed. */
  scrapeConfigYaml?: string;
}

export interface Series {
  metric: Labels;
  value: number;
}

export interface PrometheusAlert {
  labels: Labels;
  annotations: Labels;
  state: 'pending' | 'firing';
}

export class Prometheus {
  url = '';
  process!: Daemon;
  private spawn!: () => Daemon;
  private targetsPath = '';
  private readonly targets = new Map<string, Labels>();

  async start(lab: Kernel, options: PrometheusOptions): Promise<void> {
    const { ruleFiles = [], rules = [], alertmanager, interval = '2s', externalLabels, scrapeConfigs = [] } = options;
    const { program = 'prometheus', scrapeConfigYaml } = options;
    const port = await freePort();
    const folder = runFolder(lab.labId, `prometheus-${port}`);
    this.url = `http://127.0.0.1:${port}`;
    this.targetsPath = join(folder, 'targets.json');
    this.writeTargets();
    rules.forEach((text, index) => writeFileSync(join(folder, `${index}.rules.yaml`), text));
    const jobs: object[] = scrapeConfigYaml
      ? parse(scrapeConfigYaml).scrape_configs
      : [{ job_name: 'kube-proxy-exporter', file_sd_configs: [{ files: [this.targetsPath], refresh_interval: '5s' }] }];
    const config = {
      global: { scrape_interval: interval, evaluation_interval: interval, external_labels: externalLabels },
      rule_files: [...ruleFiles, join(folder, '*.rules.yaml')],
      alerting: { alertmanagers: alertmanager ? [{ static_configs: [{ targets: [alertmanager.target] }] }] : [] },
      scrape_configs: [...jobs, ...scrapeConfigs],
    };
    writeFileSync(join(folder, 'prometheus.yaml'), stringify(config));
    this.spawn = () =>
      lab.spawn(program, [
        program,
        `--config.file=${folder}/prometheus.yaml`,
        `--storage.tsdb.path=${folder}/data`,
        `--web.listen-address=127.0.0.1:${port}`,
        `--rules.alert.resend-delay=${interval}`,
      ]);
    await this.launch();
  }

  /** Stops it cleanly, unless `process.stop()` already has, and starts it again on the same data and port. */
  async restart(): Promise<void> {
    await this.process.stop();
    await this.launch();
  }

  private async launch(): Promise<void> {
    this.process = this.spawn();
    await this.process.waitFor('Prometheus', () => getText(`${this.url}/-/ready`));
  }

  private writeTargets(): void {
    const groups = [...this.targets].map(([target, labels]) => ({ targets: [target], labels }));
    writeFileSync(`${this.targetsPath}.new`, JSON.stringify(groups));
    renameSync(`${this.targetsPath}.new`, this.targetsPath);
  }

  /** Scrapes host:port as job kube-proxy-exporter, unless the labels name another. Takes up to 5 s to begin. */
  addTarget(target: string, labels: Labels = {}): void {
    this.targets.set(target, labels);
    this.writeTargets();
  }

  /** Scrapes a node's exporter, with a `node` label. */
  addNode(node: { name: string; address: string }, labels: Labels = {}): void {
    this.addTarget(`${node.address}:10349`, { node: node.name, ...labels });
  }

  removeTarget(target: string): void {
    this.targets.delete(target);
    this.writeTargets();
  }

  /** The `data` of any call to /api/v1. */
  async api(path: string, parameters: Record<string, string> = {}): Promise<any> {
    return JSON.parse(await getText(`${this.url}/api/v1/${path}?${new URLSearchParams(parameters).toString()}`)).data;
  }

  /** An instant query that yields a vector. */
  async query(query: string): Promise<Series[]> {
    const { result } = (await this.api('query', { query })) as {
      result: { metric: Labels; value: [number, string] }[];
    };
    return result.map(({ metric, value }) => ({ metric, value: Number(value[1].replace('Inf', 'Infinity')) }));
  }

  /** Waits until the query yields something. */
  waitForQuery(query: string, timeout = 60_000): Promise<Series[]> {
    const probe = async () => {
      const series = await this.query(query);
      return series.length > 0 && series;
    };
    return this.process.waitFor(`a result of ${query}`, probe, { timeout, interval: 500 });
  }

  /** Pending and firing. */
  async alerts(): Promise<PrometheusAlert[]> {
    return (await this.api('alerts')).alerts;
  }
}
