// How much of the node's Services a report speaks for.
import type { Status } from './check.ts';
import { factsOf } from './reading.ts';
import type { Snapshot } from './snapshot.ts';

/** The check that judges each part of the coverage. */
export const COVERING_CHECKS = {
  servicesCompared: 'dataplane_drift',
  addressesTraced: 'service_path_blocked',
} as const;
export type CoveragePart = keyof typeof COVERING_CHECKS;
export const COVERAGE_PARTS = Object.keys(COVERING_CHECKS) as CoveragePart[];

export interface Share {
  readonly checked: number;
  readonly total: number;
}

/** A part is absent unless its check passes or fails. */
export type Coverage = Readonly<Partial<Record<CoveragePart, Share>>>;

/** The part of a finding that matters here. */
interface Judged {
  readonly id: string;
  readonly status: Status;
}

export const isJudged = (part: CoveragePart, findings: readonly Judged[]): boolean =>
  findings.some(({ id, status }) => id === COVERING_CHECKS[part] && (status === 'ok' || status === 'failing'));

/** What was read counts only if a check has judged it. */
export function onlyJudged(coverage: Coverage, findings: readonly Judged[]): Coverage {
  const parts = COVERAGE_PARTS.filter((part) => coverage[part] && isJudged(part, findings));
  return Object.fromEntries(parts.map((part) => [part, coverage[part]]));
}

export function coverageOf(snapshot: Snapshot, findings: readonly Judged[]): Coverage {
  const services = factsOf(snapshot.audit)?.comparison?.services;
  const frontends = factsOf(snapshot.service_paths)?.frontends;
  const servicesCompared = services && {
    checked: services.matching + services.drifted,
    total: Object.values(services).reduce((sum, count) => sum + count),
  };
  const addressesTraced = frontends && { checked: frontends.sampled, total: frontends.programmed };
  return onlyJudged({ servicesCompared, addressesTraced }, findings);
}
