import type { Observation, Policy } from '../model/view.ts';
import { evaluate } from './evaluate.ts';
import type { History } from '../model/history.ts';
import { printable } from '../lib/text.ts';
import type { Assessment } from '../model/metric.ts';
import type { Check } from '../model/check.ts';

export interface Judging {
  readonly checks: readonly Check[];
  readonly policy: Policy;
  readonly disabledChecks: readonly string[];
  readonly nodeName: (history: History) => string;
}

export function assess(observation: Observation, { checks, policy, disabledChecks, nodeName }: Judging): Assessment {
  const view = { ...observation, policy };
  const findings = evaluate(checks, view, disabledChecks);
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
