import { servicePathBlocked } from '../../../src/checks/service-path-blocked.ts';
import { describeFinding, type Finding, repeat } from '../harness/index.ts';
import type { Stage } from './stage.ts';

export const countsAgainstNode = (finding: Finding): boolean => finding.severity !== 'info';

/** Keeps reading the findings of a stage's nodes, and notes each check that fails when it should not. */
export class Watch {
  readonly stop: () => Promise<void>;
  private readonly allowed = new Set<string>();
  private readonly unexpected = new Map<string, string>();

  constructor(
    stage: Stage,
    tolerated: string[] = [],
    private readonly mayWarn: string[] = [],
  ) {
    this.allow(tolerated);
    this.stop = repeat(2000, async (round) => {
      for (const node of stage.watched) {
        // A reading costs ten times as much in a guest.
        if (node.kernel.isGuest && round % 3 !== 0) continue;
        // Some scenarios stop the exporter. Each ends with a reading that must succeed.
        for (const finding of await node.exporter.failing().catch(() => [])) {
          const key = `${node.name} ${finding.id}`;
          if (this.excuses(finding) || this.unexpected.has(key)) continue;
          this.unexpected.set(key, `Unexpectedly, on ${node.name}, ${describeFinding(finding)}`);
        }
      }
    });
  }

  /** Where kube-proxy is restarted, its start-up takes real time, which can exceed the short threshold. */
  private excuses({ id, reason, severity }: Finding): boolean {
    if (this.allowsWarning(id, severity)) return true;
    const starting = id === 'sync_stale' && reason === 'first_sync';
    return this.allowed.has(id) || (starting && this.allowed.has('kube_proxy_down'));
  }

  /** From now on these checks may fail, or these alerts be received. */
  allow(names: string[]): void {
    for (const name of names) this.allowed.add(name);
    // What breaks Services is seen by the traces too.
    const { id, alert, causedBy } = servicePathBlocked;
    if (causedBy.some((cause) => names.includes(cause))) this.allowed.add(id).add(alert.name);
  }

  allows(name: string): boolean {
    return this.allowed.has(name);
  }

  /** Whether a check or an alert is one that may warn, and does no more than that. */
  allowsWarning(name: string, severity: string | undefined): boolean {
    return this.mayWarn.includes(name) && (severity === 'warning' || severity === 'info');
  }

  get problems(): string[] {
    return [...this.unexpected.values()];
  }
}
