import { type Lab, type Labels, type NotifiedAlert, type Prometheus, waitFor, type Webhook } from '../harness/index.ts';
import { minutes } from './stage.ts';

export interface AlertingConfig {
  rules: string[];
  alertmanager(webhookUrl: string): object | string;
}

const PATIENCE = minutes(50);

/** Prometheus, Alertmanager and a webhook, asked about one scenario's cluster at a time. */
export class Alerting {
  private constructor(
    readonly prometheus: Prometheus,
    private readonly webhook: Webhook,
  ) {}

  static async start(lab: Lab, config: AlertingConfig): Promise<Alerting> {
    const webhook = await lab.startWebhook();
    const alertmanager = await lab.startAlertmanager(config.alertmanager(webhook.url));
    const prometheus = await lab.startPrometheus({ rules: config.rules, alertmanager, interval: `${minutes(0.5)}ms` });
    return new Alerting(prometheus, webhook);
  }

  /** The names of the alerts that were notified as firing, in order of arrival. */
  received(cluster: string): string[] {
    return [...new Set(this.webhook.alerts({ cluster }, 'firing').map(({ labels }) => labels.alertname!))];
  }

  /** The notifications of these alerts as firing. */
  notified(cluster: string, names: string[]): NotifiedAlert[] {
    return names.flatMap((alertname) => this.webhook.alerts({ cluster, alertname }, 'firing'));
  }

  /** Each severity with which an alert was notified as firing. */
  severities(cluster: string, alertname: string): (string | undefined)[] {
    return this.webhook.alerts({ cluster, alertname }, 'firing').map(({ labels }) => labels.severity);
  }

  /** Information is left out, since the example notifies nobody of it. */
  private async active(cluster: string): Promise<string[]> {
    const alerts = await this.prometheus.query(`ALERTS{cluster="${cluster}", severity!="info"}`);
    return alerts.map(({ metric }) => `${metric.alertname} ${metric.alertstate}`);
  }

  private wait<T>(what: string, cluster: string, probe: () => T | Promise<T>) {
    const explain = async () =>
      `Received: ${this.received(cluster).join(', ')}\nIn Prometheus: ${(await this.active(cluster)).join(', ')}`;
    return waitFor(what, probe, { timeout: PATIENCE, interval: 1000, explain });
  }

  /** Waits until Prometheus has the history that a rate needs, without which silence would prove nothing. */
  async waitUntilScraped(cluster: string, node: string): Promise<void> {
    await this.prometheus.waitForQuery(`sum_over_time(up{cluster="${cluster}",node="${node}"}[1m]) >= 3`);
  }

  /** An alert about a whole cluster has no node label; any other must name the node. */
  async waitForNotification(cluster: string, node: string, alertname: string, status: NotifiedAlert['status']) {
    const isAbout = (labels: Labels) => (labels.node ?? (labels.instance ? undefined : node)) === node;
    const probe = () => this.webhook.alerts({ cluster, alertname }).findLast(({ labels }) => isAbout(labels))?.status;
    await this.wait(`${alertname} to be notified as ${status}`, cluster, () => probe() === status);
  }

  /** Waits until no alert is on its way: each has either lapsed or been notified. */
  async waitUntilSettled(cluster: string): Promise<void> {
    const settled = async () => this.received(cluster).length > 0 || (await this.active(cluster)).length === 0;
    await this.wait('pending alerts to lapse', cluster, settled);
  }
}
