import {
  describe,
  type Difference,
  dropsOwnTraffic,
  frontendInWords,
  kindOf,
  problemOf,
  PROBLEMS,
} from './differences.ts';
import { type Comparison, MOST_NAMED } from './facts.ts';
import type { FrontendKey } from './model.ts';
import type { Steps } from './steps.ts';
import type { Suspect } from './suspects.ts';
import type { Sweep } from './sweep.ts';

const MOST_FRONTENDS_DESCRIBED = 3;

/** Counts what differs, and puts the worst of it in words. */
export function* summarise(
  sweep: Sweep,
  driftOf: (suspect: Suspect) => readonly Difference[],
): Steps<Omit<Comparison, 'graceMs'>> {
  const { store, site } = sweep.desired;
  const differences = { missing_frontend: 0, leftover_frontend: 0, missing_backend: 0, stale_backend: 0 };
  const drifted = new Map<string, { rank: number; frontends: [FrontendKey, Suspect][] }>();
  const differing = new Set<string>();
  let oldestDifferenceAt: number | undefined;
  for (const [key, suspect] of sweep.suspects.byFrontend) {
    yield;
    const name = suspect.service ?? frontendInWords(key);
    differing.add(name);
    oldestDifferenceAt = Math.min(oldestDifferenceAt ?? Infinity, suspect.oldest);
    const drift = driftOf(suspect);
    if (drift.length === 0) continue;
    for (const difference of drift) differences[kindOf(difference)]++;
    const rank = PROBLEMS.indexOf(problemOf(suspect.expected, suspect.look.found, drift));
    const entry = drifted.get(name) ?? { rank, frontends: [] };
    entry.frontends[rank < entry.rank ? 'unshift' : 'push']([key, suspect]);
    drifted.set(name, { ...entry, rank: Math.min(rank, entry.rank) });
  }

  const unrecognised = [...sweep.unrecognised.keys()].filter((name) => !differing.has(name));
  const unread = sweep.resized ? store.services.keys() : sweep.pressing;
  const unchecked = [...unread].filter((name) => !differing.has(name) && !sweep.unrecognised.has(name));
  const notMatching = [...differing, ...unrecognised, ...unchecked].filter((name) => store.services.has(name)).length;
  const hasBug = site.mode === 'nftables' && site.behaviour.dropsOwnLocalTraffic;
  const dropped = [...(hasBug ? drifted.values() : [])].filter(({ frontends }) =>
    frontends.every(([key, { expected, look }]) => dropsOwnTraffic(key, expected, look.found)),
  );
  // By name among equals, so that the same Services stay named from one scrape to the next.
  const worst = [...drifted].sort(([a, first], [b, second]) => first.rank - second.rank || (a < b ? -1 : 1));
  return {
    differences,
    services: {
      matching: store.services.size - notMatching,
      settling: differing.size - drifted.size,
      drifted: drifted.size,
      unrecognised: unrecognised.length,
      unchecked: unchecked.length,
    },
    settling: [...differing].filter((name) => !drifted.has(name)).slice(0, MOST_NAMED),
    droppedByProxyBug: dropped.length,
    drifted: worst.slice(0, MOST_NAMED).map(([service, { rank, frontends }]) => ({
      service,
      problem: PROBLEMS[rank] ?? 'missing_frontend',
      details: frontends
        .slice(0, MOST_FRONTENDS_DESCRIBED)
        .map(([key, { expected, look }]) => describe(key, expected, look.found)),
    })),
    oldestDifferenceAt,
    fullPassAt: sweep.lastPassEndedAt,
    readSince: sweep.readSince,
  };
}
