// What a trace shows for certain, and which of its obstacles to blame.
import { HOOKS } from '../netfilter/table.ts';
import { backendOf, type Branch, type ChainPath, isStopped } from '../netfilter/trace/branch.ts';
import type { Trace } from '../netfilter/trace/trace.ts';
import { emptyChainOn } from './blame.ts';
import type { Subject } from './subject.ts';

/** Connections that fail whatever the undecidable matches do. */
export interface Cut {
  /** Absent if they fail before they are given a backend. */
  readonly backend?: string;
  /** The way to the obstacle that is to blame. */
  readonly branch: Branch;
}

const TURNS = ['first', 'reply', 'next'];

/** How far a branch got, as numbers that compare in order. */
function progressOf({ trail, packet }: Branch): number[] {
  const turn = TURNS.indexOf(packet.turn);
  const step = trail?.step;
  // A packet is routed after the prerouting hook.
  if (!step || step.kind === 'kernel') return [turn, step?.where === 'route' && packet.input ? 0.5 : Infinity];
  const positions = [step.kind === 'rule' ? step.position : Infinity];
  for (let at: ChainPath | undefined = step.kind === 'rule' ? step.chain : undefined; at?.enteredAt; at = at.from)
    positions.unshift(at.enteredAt);
  return [turn, HOOKS.indexOf(step.base.hook), step.base.priority, ...positions];
}

function isFurther(a: readonly number[], b: readonly number[]): boolean {
  const at = a.findIndex((value, index) => value !== b[index]);
  return at >= 0 && (a[at] ?? 0) > (b[at] ?? -Infinity);
}

/**
 * Of the stopped branches, the one that got furthest. An earlier obstacle rests on a guess, such as that a rate limit
 * is reached, and a packet that it spares still meets this one.
 */
export function furthest(branches: readonly Branch[]): Branch | undefined {
  let best: { branch: Branch; progress: number[] } | undefined;
  for (const branch of branches.filter(isStopped)) {
    const progress = progressOf(branch);
    if (!best || isFurther(progress, best.progress)) best = { branch, progress };
  }
  return best?.branch;
}

/** For a blocked trace there is at least one. For one that depends, they are the backends that are surely cut off. */
export function certainCuts({ verdict, branches, mayBypass }: Trace, { endpoints }: Subject): Cut[] {
  if (mayBypass || verdict === 'delivered') return [];
  const known = new Set(endpoints.filter(({ state }) => state !== 'not ready').map(({ address }) => address));
  const byBackend = new Map<string, Branch[]>();
  for (const branch of branches) {
    const backend = backendOf(branch);
    if (backend && known.has(backend)) byBackend.set(backend, [...(byBackend.get(backend) ?? []), branch]);
  }
  const cuts: Cut[] = [...byBackend].flatMap(([backend, ways]) => {
    const branch = ways.every(isStopped) ? furthest(ways) : undefined;
    return branch ? { backend, branch } : [];
  });
  const emptied = branches.find(emptyChainOn);
  if (emptied) cuts.push({ branch: emptied });
  if (cuts.length > 0 || verdict !== 'blocked') return cuts;
  const branch = furthest(branches);
  return branch ? [{ branch }] : [];
}
