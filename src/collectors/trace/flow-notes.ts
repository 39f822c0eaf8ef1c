// What real connections show beyond the node's edge, where a trace ends.
import type { KernelPaths } from '../../io/kernel/procfs.ts';
import { dumpUnansweredFlows } from '../../io/kernel/service-flows.ts';
import { REFUSALS_WATCHED_MS, watchRefusedFlows } from '../../io/kernel/trace/refused-flows.ts';
import { joinHostPort } from '../../lib/ip.ts';
import { listSome } from '../../lib/text.ts';
import type { Flow } from '../../model/flow.ts';
import { gapFromError } from '../../model/reading.ts';
import { familyIn, type Subject } from '../../proxy/explain/subject.ts';

const counted = (counts: ReadonlyMap<string, number>): string =>
  listSome(
    [...counts].map(([backend, count]) => `${backend} (${count})`),
    5,
  );

export async function flowNotes(all: readonly Subject[], paths: KernelPaths, signal: AbortSignal): Promise<string[]> {
  const subjects = all.filter(({ frontend }) => frontend.protocol === 'TCP');
  const endpoints = new Map(subjects.flatMap((subject) => subject.endpoints).map((each) => [each.address, each]));
  if (endpoints.size === 0) return [];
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
      dumpUnansweredFlows(paths, { families }, soon, countIn(unanswered)),
    ]);
  } catch (error) {
    return [`Real connections were not looked at: ${gapFromError(error).why}.`];
  }

  const notes: string[] = [];
  if (refused.size > 0) {
    const onlyLocal = [...refused.keys()].every((backend) => endpoints.get(backend)?.local);
    const who = onlyLocal
      ? 'The node is not the problem: '
      : 'The backend, or a firewall beyond this node, resets them: ';
    notes.push(
      `Connections to ${counted(refused)} are being refused right now. ${who}check that the application listens on that port.`,
    );
  }
  if (unanswered.size > 0) {
    notes.push(
      `Connections to ${counted(unanswered)} left this node's rules in the last minutes and got no answer. Check that backend, its NetworkPolicy and the network on the way to it.`,
    );
  }
  return notes;
}
