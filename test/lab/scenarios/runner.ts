import { describeFinding, Lab, type LabNode, sleep, waitFor } from '../harness/index.ts';
import { Alerting, type AlertingConfig } from './alert-pipeline.ts';
import { GuestPool } from './guest-pool.ts';
import { tryRunbooks, verifyRunbooks } from './runbooks.ts';
import { type Fault, type HealthyState, isFault, nameOf, type Scenario } from './scenario.ts';
import { minutes, Stage, type Theatre } from './stage.ts';
import { countsAgainstNode, Watch } from './watch.ts';

export interface Outcome {
  scenario: Scenario;
  /** Empty if it passed. */
  problems: string[];
  /** Whether every expected check and alert was raised, and whether they all cleared. Faults only. */
  raised: boolean;
  cleared: boolean;
  /** The alerts that reached the webhook. */
  received: string[];
  falseAlerts: string[];
  /** The status of kube-proxy's own /livez at the height of it; 0 for no answer. */
  livez?: number;
  seconds: number;
  logs: string;
}

const CHECK_TIMEOUT = 150_000;
// To rules that are sped up, a starved guest's slow restart is an outage.
const GUESTS_AT_ONCE = { checksOnly: 6, withAlerts: 3 };

/** Plays scenarios, any number at once, on one lab. With an alerting configuration it follows their alerts too. */
export class Runner implements Theatre {
  readonly guests: GuestPool;

  private constructor(
    readonly lab: Lab,
    private readonly alerting?: Alerting,
  ) {
    this.guests = new GuestPool(lab, alerting ? GUESTS_AT_ONCE.withAlerts : GUESTS_AT_ONCE.checksOnly);
  }

  static async start(alerting?: AlertingConfig): Promise<Runner> {
    const lab = await Lab.start();
    return new Runner(lab, alerting && (await Alerting.start(lab, alerting)));
  }

  scrape(target: string, labels: Record<string, string>): () => void {
    this.alerting?.prometheus.addTarget(target, labels);
    return () => this.alerting?.prometheus.removeTarget(target);
  }

  /** Never throws: what went wrong is in the outcome. */
  async run(scenario: Scenario): Promise<Outcome> {
    const started = performance.now();
    const stage = new Stage(this, nameOf(scenario).toLowerCase().replaceAll('.', '-'));
    const watch = new Watch(stage, scenario.tolerates, isFault(scenario) ? [] : scenario.mayWarn);
    const outcome: Outcome = {
      scenario,
      problems: [],
      raised: false,
      cleared: false,
      received: [],
      falseAlerts: [],
      seconds: 0,
      logs: '',
    };
    const note = (error: unknown) => void outcome.problems.push(error instanceof Error ? error.message : String(error));
    try {
      await stage.open();
      if (isFault(scenario)) await this.playFault(scenario, stage, watch, outcome);
      else await this.playHealthy(scenario, stage, watch, outcome);
    } catch (error) {
      note(error);
    }
    await watch.stop();
    outcome.problems.push(...watch.problems);
    outcome.received = this.alerting?.received(stage.name) ?? [];
    const onlyWarned = (name: string) =>
      this.alerting?.severities(stage.name, name).every((severity) => watch.allowsWarning(name, severity));
    outcome.falseAlerts = outcome.received.filter((name) => !watch.allows(name) && !onlyWarned(name));
    if (outcome.falseAlerts.length > 0) note(`False alert: ${outcome.falseAlerts.join(', ')}`);
    outcome.logs = stage.nodes.map((node) => node.logTails()).join('\n');
    await stage.close().catch(note);
    outcome.seconds = Math.round((performance.now() - started) / 1000);
    return outcome;
  }

  /** Plays a scenario as a test: throws, with the logs, unless it passes. */
  async verify(scenario: Scenario): Promise<void> {
    const { problems, logs } = await this.run(scenario);
    if (problems.length > 0) throw new Error([...problems, logs].join('\n'));
  }

  private async playFault(fault: Fault, stage: Stage, watch: Watch, outcome: Outcome): Promise<void> {
    const steps = await fault.setUp(stage);
    const { node, warning } = steps;
    const checksAre = async (status: 'failing' | ('ok' | 'skipped')[]) => {
      const findings = [];
      for (const id of fault.checks) findings.push(await node.exporter.waitForCheck(id, status, CHECK_TIMEOUT));
      return findings;
    };
    const alertsAre = async (status: 'firing' | 'resolved', names: string[]) => {
      for (const name of names) await this.alerting?.waitForNotification(stage.name, node.name, name, status);
    };
    const followRunbooks = (alerts: string[]) =>
      tryRunbooks(alerts, node).catch((error: Error) => outcome.problems.push(error.message));

    await this.expectAllWell(stage, watch);
    const early = this.alerting?.received(stage.name) ?? [];
    if (early.length > 0) throw new Error(`Received before the fault: ${early.join(', ')}`);
    watch.allow([...fault.alerts, ...(fault.sideAlerts ?? [])]);
    if (warning) {
      watch.allow([warning.alert]);
      await warning.cause();
      await alertsAre('firing', [warning.alert]);
      if (this.alerting) await followRunbooks([warning.alert]);
    }
    watch.allow(fault.checks);
    await steps.cause();
    const findings = await checksAre('failing');
    await steps.confirm?.(findings);
    await followRunbooks(fault.alerts);
    await alertsAre('firing', fault.alerts);
    if (this.alerting) await steps.confirmAlerts?.(this.alerting.notified(stage.name, fault.alerts));
    outcome.livez = (await node.kubeProxy.livez()).status;
    outcome.raised = true;

    await steps.repair();
    await checksAre(['ok', 'skipped']);
    await steps.confirmRepaired?.();
    await alertsAre('resolved', fault.alerts);
    outcome.cleared = true;
    await verifyRunbooks(fault.alerts, node, `${stage.web.clusterIP}:80`);
  }

  private async playHealthy(state: HealthyState, stage: Stage, watch: Watch, outcome: Outcome): Promise<void> {
    await state.play(stage);
    if (stage.watched.size === 0) throw new Error('The scenario started no exporter.');
    await sleep(minutes(this.alerting ? 12 : 5));
    await this.alerting?.waitUntilSettled(stage.name);
    outcome.livez = (await stage.nodes[0]!.kubeProxy.livez()).status;
    await this.expectAllWell(stage, watch, state.staysUnknown);
  }

  /** A blind exporter is quiet too, so every check must also be decided. */
  private async expectAllWell(stage: Stage, watch: Watch, mayBeUnknown = false): Promise<void> {
    const bad = mayBeUnknown ? ['failing'] : ['failing', 'unknown'];
    const allWell = async (node: LabNode) => {
      const { checks } = await node.exporter.findings();
      const doubts = checks
        .filter((check) => countsAgainstNode(check) && bad.includes(check.status))
        .filter(({ id, status, severity }) => !(status === 'failing' && watch.allowsWarning(id, severity)));
      if (doubts.length > 0) throw new Error(doubts.map(describeFinding).join('\n'));
      return true;
    };
    for (const node of stage.watched) {
      await waitFor(`every check to pass on ${node.name}`, () => allWell(node), {
        timeout: CHECK_TIMEOUT,
        interval: 2000,
      });
      await this.alerting?.waitUntilScraped(stage.name, node.name);
    }
  }
}
