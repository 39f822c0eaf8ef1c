import type { FaultSubject } from './fault-subject.ts';
import type { Family } from '../lib/ip.ts';
import { TRAIT_KINDS } from './trait.ts';

export const DIFFERENCE_KINDS = [
  'missing_frontend',
  'leftover_frontend',
  'missing_backend',
  'stale_backend',
  ...TRAIT_KINDS,
] as const;
export type DifferenceKind = (typeof DIFFERENCE_KINDS)[number];

/** The worst that is wrong with a Service. `no_backends`: a frontend leads to none of the backends that it should. */
export type Problem = DifferenceKind | 'no_backends';

/** How many Services are named, in metrics and in findings. */
export const MOST_NAMED = 10;

export interface DriftedService {
  /** `namespace/name`; for a leftover whose Service was never seen, its address and port. */
  service: string;
  problem: Problem;
  /** Expected against found, for its first few frontends that differ. */
  details: string[];
  /** The clients that its source ranges treat wrongly. */
  confidential?: string[];
}

/** Why the kernel is not known to match. */
export interface UnknownReason {
  reason: string;
  summary: string;
  remedy?: string;
  details?: string[];
  confidential?: string[];
}

/** Times are `performance.now()` milliseconds. */
export interface Comparison {
  /** Only differences that have outlasted the grace. */
  differences: Record<DifferenceKind, number>;
  /**
   * `settling`: differs, but not yet for the grace. `unrecognised`: has a rule that the audit cannot interpret.
   * `unchecked`: has not been read since it changed, or since the number of rules jumped.
   */
  services: Record<'matching' | 'settling' | 'drifted' | 'unrecognised' | 'unchecked', number>;
  /** The names of the settling Services, at most MOST_NAMED. */
  settling: string[];
  /** How many of the drifted Services differ only by the bug that `ProxyFeatures.dropsOwnLocalTraffic` describes. */
  droppedByProxyBug: number;
  /** The worst first, at most MOST_NAMED. */
  drifted: DriftedService[];
  /** Of any difference, inside the grace or past it. */
  oldestDifferenceAt?: number;
  /** When the last pass over every Service ended. */
  fullPassAt?: number;
  /** No matching Service was last read before this. */
  readSince?: number;
  graceMs: number;
}

export interface StuckLoadBalancer {
  service: string;
  /** When its deletion was asked for, in `performance.now()` milliseconds. */
  since: number;
}

export interface AuditFacts {
  /** The families that have Services, and that this node is in. */
  families: Family[];
  /** The addresses of the API server's own endpoints. */
  apiAddresses: string[];
  /** This node's ready endpoints of Services with an external Local policy, which is never masqueraded. */
  localPolicyBackends: { service: string; address: string }[];
  /** Services whose deletion waits for the load balancer clean-up finalizer, the oldest first. */
  deletingLoadBalancers: StuckLoadBalancer[];
  /** An estimate of what the audit holds, against its budget. */
  memory: { bytes: number; budgetBytes: number };
  /** Absent while nothing can be compared; `unknownReason` then says why. */
  comparison?: Comparison;
  /** Present when a lack of drift does not prove health. */
  unknownReason?: UnknownReason;
}

export const STALE_FLOW_KINDS = ['stale_backend', 'untranslated'] as const;
export type StaleFlowKind = (typeof STALE_FLOW_KINDS)[number];

export interface UdpFlowFacts {
  /** Flows to Services that are still in use past the grace. */
  stale: Record<StaleFlowKind, number>;
  /** At most MOST_NAMED. */
  examples: (FaultSubject & { service: string; kind: StaleFlowKind; flow: string })[];
  /** Present when a lack of stale flows does not prove health. */
  unknownReason?: UnknownReason;
}
