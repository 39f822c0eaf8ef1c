// Decides when a blocked path has lasted, and when real connections have proved its trace wrong.
import { MINUTE } from '../../lib/duration.ts';
import type { FrontendKey } from '../../model/frontend.ts';
import { type BlockedPath, PATH_ORIGINS } from '../../model/path-facts.ts';
import type { Example } from './groups.ts';
import { Lasting } from '../lasting.ts';

const OVERRULED_FOR_MS = 10 * MINUTE;

export interface Sighting {
  readonly key: FrontendKey;
  readonly path: BlockedPath;
  /** The ids of the flows on this path that a backend has answered. Absent if they could not all be read. */
  readonly answered?: ReadonlySet<number>;
  /** The trace allows this fault without predicting it, and no flow shows it now. */
  readonly unproven?: boolean;
}

const gravity = ({ essential, origin, backends }: BlockedPath): number =>
  PATH_ORIGINS.indexOf(origin) + PATH_ORIGINS.length * (backends ? 1 : essential ? -1 : 0);
const obstacleKey = ({ origin, obstacle }: BlockedPath): string => `${origin} ${obstacle}`;

export class PathConfirmation {
  #seen = new Map<string, Sighting & { hasLasted: boolean }>();
  readonly #lasting = new Lasting();
  /** When a new flow last got past each obstacle. */
  readonly #overruled = new Map<string, number>();

  /** Those to trace again. */
  get troubled(): Example[] {
    const examples = [...this.#seen.values()].map(({ key, path }) => ({ key, backend: path.backends?.[0] }));
    return examples.filter(({ key }, at) => examples.findIndex((each) => each.key === key) === at);
  }

  /** Takes all that one round of traces found blocked. */
  update(
    sightings: readonly Sighting[],
    graceMs: number,
    now: number,
  ): { blocked: BlockedPath[]; settling: BlockedPath[] } {
    const [before, lastedMs] = [this.#seen, this.#lasting.round(now)];
    this.#seen = new Map();
    // A flow says nothing of an obstacle that went and came back.
    const met = new Set(sightings.map(({ path }) => obstacleKey(path)));
    for (const [key, at] of this.#overruled)
      if (now - at > OVERRULED_FOR_MS || !met.has(key)) this.#overruled.delete(key);
    for (const sighting of sightings) {
      const name = `${sighting.path.origin} ${sighting.key} ${sighting.path.problem === 'captured'}`;
      const earlier = before.get(name);
      const known = earlier?.answered;
      // In a rollout one backend after another is gone a moment before its rule, and those moments do not add up.
      const cuts = sighting.path.backends?.length ? sighting.path.backends : [''];
      const longestMs = Math.max(...cuts.map((backend) => lastedMs(`${name} ${backend}`)));
      // No sync is on its way to mend another owner's rule or route, so half of the grace is enough.
      const hasLasted = longestMs > 0 && longestMs >= graceMs / 2;
      // A proof outlasts its flow, for as long as the same obstacle stands.
      const wasProven = earlier && !earlier.unproven && earlier.path.obstacle === sighting.path.obstacle;
      // An entry outlives its path by days, so only one that is new since the last round is evidence.
      if (known && [...(sighting.answered ?? [])].some((id) => !known.has(id)))
        this.#overruled.set(obstacleKey(sighting.path), now);
      this.#seen.set(name, { ...sighting, hasLasted, unproven: sighting.unproven && !wasProven });
    }

    const standing = [...this.#seen.values()]
      .filter(({ path, unproven }) => !unproven && !this.#overruled.has(obstacleKey(path)))
      .sort((a, b) => gravity(a.path) - gravity(b.path) || (a.path.service < b.path.service ? -1 : 1));
    return {
      blocked: standing.filter(({ hasLasted }) => hasLasted).map(({ path }) => path),
      settling: standing.filter(({ hasLasted }) => !hasLasted).map(({ path }) => path),
    };
  }
}
