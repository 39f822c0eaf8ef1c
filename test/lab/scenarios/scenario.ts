import type { Finding, LabNode, NotifiedAlert } from '../harness/index.ts';
import type { Stage } from './stage.ts';

interface Row {
  /** As in docs/scoreboard.md: F for a fault or H for a healthy state, and a number. */
  id: string;
  /** Tells apart several scenarios of one id, such as one a mode. All of them must pass. */
  variant?: string;
  title: string;
  /** Says which part is a recording or a stand-in. Absent when all of it is real. */
  replayed?: string;
  /** Checks that may fail along the way. Any other that is not expected fails the scenario. */
  tolerates?: string[];
}

export interface Fault extends Row {
  /** Each must come to fail on the node, and pass again after the repair. */
  checks: string[];
  /** Each must be received from Alertmanager, and then its resolution. Awaited only on the scoreboard. */
  alerts: string[];
  /** True of the node too, and so may be received as well. Any other alert is a false one. */
  sideAlerts?: string[];
  /** Builds a healthy node. */
  setUp(stage: Stage): Promise<FaultSteps>;
}

export interface FaultSteps {
  /** The node that must be named. */
  node: LabNode;
  /** A milder form, brought about first, and the alert that it must raise. */
  warning?: { alert: string; cause(): unknown };
  cause(): unknown;
  /** Throws unless the fault is what it should be. Gets the findings of `checks`, in order, once all fail. */
  confirm?(findings: Finding[]): unknown;
  /** Throws unless the notifications of `alerts` say what they should. Runs only on the scoreboard. */
  confirmAlerts?(notified: NotifiedAlert[]): unknown;
  repair(): unknown;
  /** Throws unless the node works again. Runs once the checks pass. */
  confirmRepaired?(): unknown;
}

export interface HealthyState extends Row {
  /** Checks may end up unknown. Otherwise each must be decided. */
  staysUnknown?: boolean;
  /** Checks that may fail, to the end, and alerts that may be received, but only as warnings. */
  mayWarn?: string[];
  /**
   * Brings the state about, and throws if it does not come about. Every node is watched from the moment its
   * exporter starts, until every threshold has passed after this returns.
   */
  play(stage: Stage): Promise<void>;
}

export type Scenario = Fault | HealthyState;

export const isFault = (scenario: Scenario): scenario is Fault => 'setUp' in scenario;

export const nameOf = ({ id, variant }: Scenario): string => (variant ? `${id}-${variant}` : id);
