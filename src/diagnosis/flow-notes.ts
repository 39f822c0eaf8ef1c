// What real connections show beyond the node's edge, where a trace ends.
import type { KernelPaths } from '../io/kernel/procfs.ts';
import { dumpFlows } from '../io/kernel/flows.ts';
import { onUnanswered, UNANSWERED } from '../io/kernel/service-flows.ts';
import { REFUSALS_WATCHED_MS, watchRefusedFlows } from '../io/kernel/trace/refused-flows.ts';
import { joinHostPort } from '../lib/ip.ts';
import type { Explanation } from '../model/explanation.ts';
import { describeFailedConnections, type FailedConnections } from '../model/failed-connections.ts';
import type { Flow } from '../model/flow.ts';
import { gapFromError } from '../model/reading.ts';
import { familyIn, type Subject } from './subject.ts';

/** For each outcome. */
const MOST_BACKENDS = 100;

export async function flowNotes(
  all: readonly Subject[],
  paths: KernelPaths,
  signal: AbortSignal,
): Promise<Pick<Explanation, 'notes' | 'failedConnections'>> {
  const subjects = all.filter(({ frontend }) => frontend.protocol === 'TCP');
  const endpoints = new Map(subjects.flatMap((subject) => subject.endpoints).map((each) => [each.address, each]));
  if (endpoints.size === 0) return { notes: [] };
  const [refused, unanswered] = [new Map<string, number>(), new Map<string, number>()];
  const countIn = (counts: Map<string, number>) => (flow: Flow) => {
    const backend = joinHostPort(flow.replySource, flow.replySourcePort);
    if (endpoints.has(backend)) counts.set(backend, (counts.get(backend) ?? 0) + 1);
  };
  const families = [...new Set(subjects.map(({ frontend }) => familyIn(frontend.address)))];
  // A table of millions is read only in part, so that the answer does not wait for it.
  const soon = AbortSignal.any([signal, AbortSignal.timeout(REFUSALS_WATCHED_MS)]);
  try {
    await Promise.all([
      watchRefusedFlows(paths, signal, countIn(refused)),
      dumpFlows(paths, { ...UNANSWERED, families }, soon, onUnanswered(paths, countIn(unanswered))),
    ]);
  } catch (error) {
    return { notes: [`Real connections were not looked at: ${gapFromError(error).why}.`] };
  }

  const list = (outcome: FailedConnections['outcome'], counts: ReadonlyMap<string, number>): FailedConnections[] =>
    [...counts]
      .sort(([, a], [, b]) => b - a)
      .slice(0, MOST_BACKENDS)
      .map(([backend, count]) => ({ backend, local: endpoints.get(backend)?.local ?? false, outcome, count }));
  const failedConnections = [...list('refused', refused), ...list('unanswered', unanswered)];
  return { notes: describeFailedConnections(failedConnections), failedConnections };
}
