import { CHECKS } from '../checks/all.ts';
import type { Policy } from '../model/view.ts';
import { evaluate } from './evaluate.ts';
import type { Report } from '../model/finding.ts';
import type { History } from '../model/history.ts';
import { printable } from '../lib/text.ts';
import type { MetricInput } from '../model/metric.ts';
import type { Observation } from './scheduler.ts';

export interface Judging {
  readonly policy: Policy;
  readonly disabledChecks: readonly string[];
  readonly nodeName: (history: History) => string;
}

/** What every surface shows, so that none can disagree with another. */
export interface Assessment extends MetricInput {
  readonly report: Report;
}

export function assess(observation: Observation, { policy, disabledChecks, nodeName }: Judging): Assessment {
  const view = { ...observation, policy };
  const findings = evaluate(CHECKS, view, disabledChecks);
  const { lastKnown } = view.history;
  const { user, system } = process.cpuUsage();
  return {
    ...view,
    findings,
    usage: { cpuSeconds: (user + system) / 1e6, residentBytes: process.memoryUsage.rss() },
    report: {
      node: printable(nodeName(view.history), 253),
      kubeProxy: lastKnown && { mode: lastKnown.mode, version: lastKnown.version },
      checks: findings,
    },
  };
}
