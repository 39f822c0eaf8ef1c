import {
  describe,
  describeClients,
  type Difference,
  dropsOwnTraffic,
  frontendInWords,
  kindOf,
  problemOf,
  PROBLEMS,
} from './differences.ts';
import { type Comparison, DIFFERENCE_KINDS, MOST_NAMED } from '../../model/audit-facts.ts';
import type { FrontendKey } from '../../model/frontend.ts';
import type { Steps } from '../../lib/steps.ts';
import type { PendingDrift } from './pending-drift.ts';
import type { Scanner } from './scanner.ts';

const MOST_FRONTENDS_DESCRIBED = 3;

/** Counts what differs, and puts the worst of it in words. */
export function* summarise(
  scanner: Scanner,
  driftOf: (entry: PendingDrift) => readonly Difference[],
): Steps<Omit<Comparison, 'graceMs'>> {
  const { cache, profile } = scanner.desired;
  const differences = Object.fromEntries(DIFFERENCE_KINDS.map((kind) => [kind, 0])) as Comparison['differences'];
  const drifted = new Map<string, { rank: number; frontends: [FrontendKey, PendingDrift][] }>();
  const differing = new Set<string>();
  let oldestDifferenceAt: number | undefined;
  for (const [key, entry] of scanner.pending.byFrontend) {
    yield;
    const name = entry.service ?? frontendInWords(key);
    differing.add(name);
    oldestDifferenceAt = Math.min(oldestDifferenceAt ?? Infinity, entry.oldest);
    const drift = driftOf(entry);
    if (drift.length === 0) continue;
    for (const difference of drift) differences[kindOf(difference)]++;
    const rank = PROBLEMS.indexOf(entry.isDead ? 'no_backends' : problemOf(drift));
    const known = drifted.get(name) ?? { rank, frontends: [] };
    known.frontends[rank < known.rank ? 'unshift' : 'push']([key, entry]);
    drifted.set(name, { ...known, rank: Math.min(rank, known.rank) });
  }

  const unrecognised = [...scanner.unrecognised.keys()].filter((name) => !differing.has(name));
  const unread = scanner.resized ? cache.services.keys() : scanner.priorityQueue;
  const unchecked = [...unread].filter((name) => !differing.has(name) && !scanner.unrecognised.has(name));
  const notMatching = [...differing, ...unrecognised, ...unchecked].filter((name) => cache.services.has(name)).length;
  const hasBug = profile.mode === 'nftables' && profile.features.dropsOwnLocalTraffic;
  const dropped = [...(hasBug ? drifted.values() : [])].filter(({ frontends }) =>
    frontends.every(([key, { expected, sample }]) => dropsOwnTraffic(key, expected, sample.found)),
  );
  // By name among equals, so that the same Services stay named from one scrape to the next.
  const worst = [...drifted].sort(([a, first], [b, second]) => first.rank - second.rank || (a < b ? -1 : 1));
  return {
    differences,
    services: {
      matching: cache.services.size - notMatching,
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
        .map(([key, { expected, sample }]) => describe(key, expected, sample.found)),
      confidential: frontends
        .slice(0, MOST_FRONTENDS_DESCRIBED)
        .flatMap(([key, { expected, sample }]) => describeClients(key, expected, sample.found)),
    })),
    oldestDifferenceAt,
    fullPassAt: scanner.lastPassEndedAt,
    readSince: scanner.readSince,
  };
}
