import type { UnknownReason } from './audit-facts.ts';

export type HealthPortProblem = 'no_answer' | 'other_program' | 'says_unhealthy' | 'says_healthy';

export interface WrongHealthPort {
  service: string;
  /** The address and port that were asked. */
  target: string;
  problem: HealthPortProblem;
  /** Absent if nothing answered. */
  status?: number;
  readyEndpoints: number;
}

export interface HealthPortFacts {
  /** The health-check NodePorts that this node should serve. */
  ports: number;
  /** How many of them were asked in the last round. */
  asked: number;
  /** Only those that have been wrong for the grace. */
  wrong: WrongHealthPort[];
  /** Present when a lack of wrong ports does not prove health. */
  unknownReason?: UnknownReason;
}

export interface EphemeralPortFacts {
  /** The first and last port of `net.ipv4.ip_local_port_range`. */
  range: readonly [number, number];
  /** The NodePorts in use that lie in the range and are not reserved, in order. */
  unreservedNodePorts: number[];
}
