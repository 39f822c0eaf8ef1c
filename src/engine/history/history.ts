import { SECOND } from '../../lib/duration.ts';
import { factsOf } from '../../model/reading.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { advanceApiTrack } from './api-track.ts';
import { advanceSyncTracks } from './sync-track.ts';
import { advanceTableTracks } from './table-track.ts';
import { type History, syncsOf } from '../../model/history.ts';

// The start time is derived from the boot time, which jitters by a second.
const START_JITTER_MS = 1.5 * SECOND;

function advanceKubeProxy(history: History, reading: Snapshot['kubeproxy'], staleAfterMs: number): History {
  if (reading.state !== 'ok' || reading.at === history.run?.sampledAt) return history;
  const { facts, at } = reading;
  const { cpuSeconds } = facts.page.process;
  const id = facts.page.process.startedAt || undefined;
  const startedAt = at - Math.max(0, facts.clock - (id ?? facts.clock)) * SECOND;
  const { run } = history;
  // A step of the node's clock moves the start time too, but leaves the uptime as it was.
  const restarted =
    run !== undefined &&
    ((id !== undefined &&
      Math.abs(id - (run.id ?? 0)) * SECOND > START_JITTER_MS &&
      Math.abs(startedAt - run.startedAt) > START_JITTER_MS) ||
      (cpuSeconds ?? Infinity) < (run.cpuSeconds ?? 0));
  const before = restarted ? undefined : run;
  return {
    ...history,
    lastKnown: {
      mode: facts.mode ?? history.lastKnown?.mode,
      version: facts.page.version,
      config: facts.config ?? history.lastKnown?.config,
      apiHosts: facts.page.apiHosts.length > 0 ? facts.page.apiHosts : (history.lastKnown?.apiHosts ?? []),
    },
    run: {
      id: before?.id ?? id,
      cpuSeconds,
      startedAt: before?.startedAt ?? startedAt,
      watchedSince: before?.watchedSince ?? at,
      sampledAt: at,
      syncs: advanceSyncTracks(before?.syncs, facts, at),
      api: advanceApiTrack(before?.api, facts, at, staleAfterMs),
      rulesSeen: before?.rulesSeen,
    },
  };
}

function rememberRules(history: History, snapshot: Snapshot): History {
  const { run } = history;
  if (!run) return history;
  const rulesSeen = { ...run.rulesSeen };
  const rules = factsOf(snapshot.rules);
  for (const { family, liveModes, hasServices, missing } of rules?.sets ?? []) {
    if (liveModes.length === 0) continue;
    // Until its first sync, the rules are those of the process before it, which may be another version.
    const areOwn =
      liveModes.some((mode) => mode === history.lastKnown?.mode) &&
      (rules?.asOf ?? -Infinity) >= (syncsOf(history, family)?.firstSyncedAt ?? Infinity);
    const areWhole = areOwn && hasServices && Object.values(missing).every(({ length }) => length === 0);
    const { hadServices = false, wereWhole = false } = rulesSeen[family] ?? {};
    rulesSeen[family] = { hadServices: hadServices || hasServices, wereWhole: wereWhole || areWhole };
  }
  return { ...history, run: { ...run, rulesSeen } };
}

export function advanceHistory(history: History, snapshot: Snapshot, now: number, staleAfterMs: number): History {
  const tables = advanceTableTracks(history.tables, snapshot, now);
  const next = { ...rememberRules(advanceKubeProxy(history, snapshot.kubeproxy, staleAfterMs), snapshot), tables };
  const count = factsOf(snapshot.conntrack_stats)?.invalid;
  const before = history.invalidPackets;
  if (count === undefined || count === before?.count) return next;
  return { ...next, invalidPackets: { count, roseAt: before && count > before.count ? now : undefined } };
}
