import type { Severity, Status } from './check.ts';

export interface Finding {
  readonly id: string;
  readonly status: Status;
  readonly severity: Severity;
  readonly reason: string;
  readonly summary: string;
  readonly details: readonly string[];
  readonly remedy: string;
  /** The failing checks that cause this one, the first cause first. An older exporter's report lacks it. */
  readonly causedBy?: readonly string[];
}

/** What `/api/v1/findings` and `check --output=json` print. */
export interface Report {
  readonly node: string;
  readonly kubeProxy?: { readonly mode?: string; readonly version?: string };
  readonly checks: readonly Finding[];
}

export const needsAttention = ({ status }: Pick<Finding, 'status'>): boolean =>
  status === 'failing' || status === 'unknown';
