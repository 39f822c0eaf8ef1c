// What the exporter tells the API server about its Node.

export const CONDITION_TYPE = 'KubeProxyUnhealthy';

export interface ConditionState {
  readonly status: 'True' | 'False' | 'Unknown';
  readonly reason: string;
  readonly message: string;
}

/** Its times are `performance.now()` milliseconds. */
export interface NodeCondition extends ConditionState {
  readonly transitionAt: number;
  readonly heartbeatAt: number;
}

export interface NodeEvent {
  readonly type: 'Warning' | 'Normal';
  readonly reason: string;
  readonly message: string;
  /** `performance.now()` milliseconds. */
  readonly at: number;
}

/** The Kubernetes form of a check's id: `rules_missing` gives `RulesMissing`. */
export function reasonOf(checkId: string): string {
  return checkId.replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase());
}
