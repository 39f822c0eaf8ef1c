// When to trace again, and what the rounds of traces add up to.
import type { BlockedPath, PathFacts, PathOrigin } from '../../model/path-facts.ts';
import type { Timing } from '../timing.ts';
import { PathConfirmation, type Sighting } from './confirmation.ts';
import { type Need, TracePace } from './pace.ts';

export type Changer = 'kube-proxy' | 'others';

export interface PathSample {
  /** Who has changed something since the last traces. */
  readonly changedBy?: Changer;
  /** Absent if no round was due. */
  readonly round?: Omit<PathFacts, 'blocked' | 'settling' | 'allCutOff'> & {
    readonly sightings: readonly Sighting[];
    readonly costMs: number;
  };
}

export class PathJudge {
  readonly confirmation = new PathConfirmation();
  readonly pace: TracePace;
  /** Absent before the first round, and after one that failed. */
  facts?: PathFacts;

  constructor(private readonly timing: Timing) {
    this.pace = new TracePace(timing.intervalMs);
  }

  /** `isBehind` says that a round would look at something that none has yet. */
  wantsRound(changedBy: Changer | undefined, isBehind: boolean, now: number): boolean {
    const { facts } = this;
    if (!facts || this.timing.oneShot) return true;
    let need: Need = changedBy || isBehind || facts.frontends.sampled === 0 ? 'due' : 'none';
    if (this.confirmation.troubled.length > 0) need = 'troubled';
    if (changedBy === 'others' || (facts.settling.length > 0 && facts.blocked.length === 0)) need = 'urgent';
    return this.pace.allows(need, now);
  }

  advance({ changedBy, round }: PathSample): PathFacts | undefined {
    if (!round) return this.facts && { ...this.facts, outdated: changedBy === 'others' };
    const { sightings, costMs, ...traced } = round;
    // One report reads twice, a moment apart.
    const graceMs = this.timing.oneShot ? 0 : this.timing.graceMs;
    const { blocked, settling } = this.confirmation.update(sightings, graceMs, traced.tracedAt);
    const whollyCut = (paths: readonly BlockedPath[], origin: PathOrigin): number =>
      paths.filter((path) => path.origin === origin && !path.backends).length;
    const allCutOff = (['node', 'pod'] as const).some((origin) => {
      const all = Object.values(traced.traces[origin]).reduce((sum, count) => sum + count);
      return whollyCut(blocked, origin) > 0 && whollyCut([...blocked, ...settling], origin) === all;
    });
    this.pace.spend(costMs, traced.tracedAt);
    return (this.facts = { ...traced, blocked, settling, allCutOff });
  }
}
