// Decides when a blocked path has lasted, and when real connections have proved its trace wrong.
import { MINUTE } from '../../lib/duration.ts';
import type { FrontendKey } from '../../model/frontend.ts';
import { type BlockedPath, PATH_ORIGINS } from '../../model/path-facts.ts';
import type { Example } from './groups.ts';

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
/** In a rollout one backend after another is gone a moment before its rule, and those moments do not add up. */
const isSameCut = ({ backends: a }: BlockedPath, { backends: b }: BlockedPath): boolean =>
  !a?.length || !b?.length || a.some((backend) => b.includes(backend));
const obstacleKey = ({ origin, obstacle }: BlockedPath): string => `${origin} ${obstacle}`;

export class PathConfirmation {
  #seen = new Map<string, Sighting & { since: number }>();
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
    const before = this.#seen;
    this.#seen = new Map();
    // A flow says nothing of an obstacle that went and came back.
    const met = new Set(sightings.map(({ path }) => obstacleKey(path)));
    for (const [key, at] of this.#overruled)
      if (now - at > OVERRULED_FOR_MS || !met.has(key)) this.#overruled.delete(key);
    for (const sighting of sightings) {
      const name = `${sighting.path.origin} ${sighting.key} ${sighting.path.problem === 'captured'}`;
      const found = before.get(name);
      const earlier = found && isSameCut(found.path, sighting.path) ? found : undefined;
      const { since = now, answered: known } = earlier ?? {};
      // A proof outlasts its flow, for as long as the same obstacle stands.
      const wasProven = earlier && !earlier.unproven && earlier.path.obstacle === sighting.path.obstacle;
      // An entry outlives its path by days, so only one that is new since the last round is evidence.
      if (known && [...(sighting.answered ?? [])].some((id) => !known.has(id)))
        this.#overruled.set(obstacleKey(sighting.path), now);
      this.#seen.set(name, { ...sighting, since, unproven: sighting.unproven && !wasProven });
    }

    const standing = [...this.#seen.values()]
      .filter(({ path, unproven }) => !unproven && !this.#overruled.has(obstacleKey(path)))
      .sort((a, b) => gravity(a.path) - gravity(b.path) || (a.path.service < b.path.service ? -1 : 1));
    // No sync is on its way to mend another owner's rule or route, so half of the grace is enough.
    const hasLasted = ({ since }: { since: number }): boolean => now > since && now - since >= graceMs / 2;
    return {
      blocked: standing.filter(hasLasted).map(({ path }) => path),
      settling: standing.filter((each) => !hasLasted(each)).map(({ path }) => path),
    };
  }
}
