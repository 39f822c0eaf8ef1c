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
  /** A Prometheus template that names the place, the cause, the impact and the command to run next. */
  readonly description: string;
  /** Its condition, as it is now. The rule adds what holds the alert while the condition cannot be seen. */
  readonly expr: string;
  /** A lesser form of the fault: a second rule of the same name, which is never more than a warning. */
  readonly mildExpr?: string;
  /** What it is about. An alert about a cluster's monitoring as a whole is neither held nor counted. */
  readonly scope?: 'node' | 'cluster' | 'monitoring';
  /** The nodes on which the condition cannot be seen, though their exporter answers and their checks are decided. */
  readonly unknownWhile?: string;
  /** Begins with `unless`, and keeps the alert quiet where another one says more. */
  readonly except?: string;
  /** The names of the alerts that hide it on the same node. A check's alert gets these from the check. */
  readonly causedBy?: readonly string[];
  /** Further labels that tell a node's alerts apart, with commas between them. */
  readonly per?: string;
  /** How long it outlasts its hold, where that is not the usual time. A cause must outlast its effects. */
  readonly keepFiringFor?: string;
}

export const WIDESPREAD = 'KubeProxyFaultWidespread';
