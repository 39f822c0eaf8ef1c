import type { Severity } from '../../src/model/check.ts';

/** What an operator can set for one alert. Each number replaces its name in the expression: `__THRESHOLD__`. */
export interface AlertSettings {
  readonly enabled: boolean;
  readonly severity: Severity;
  readonly for: string;
  readonly threshold?: number;
  readonly nodes?: number;
}

export interface Alert extends Omit<AlertSettings, 'enabled'> {
  readonly name: string;
  /** What the threshold counts, for the reference. A share lies between 0 and 1. */
  readonly unit?: 'share' | 'seconds' | 'minutes' | 'count';
  /** Completes "Fires when ...", for the reference. */
  readonly firesWhen: string;
  readonly summary: string;
  /** A Prometheus template that names the place and the cause. */
  readonly description: string;
  readonly expr: string;
  /** A lesser form of the fault: a second rule of the same name, which is never more than a warning. */
  readonly mildExpr?: string;
  /** The names of the alerts that hide it on the same node. A check's alert gets these from the check. */
  readonly causedBy?: readonly string[];
  /** A further label that tells a node's alerts apart. */
  readonly per?: string;
  /** Labels that the description uses. They are taken off the alert, so that a change in them is no new page. */
  readonly textOnly?: readonly string[];
  /** How long the fault must stay away before the alert resolves, where that is not the usual time. */
  readonly keepFiringFor?: string;
}

export const WIDESPREAD = 'KubeProxyFaultWidespread';
