import type { UnknownReason } from './audit-facts.ts';
import type { FaultSubject } from './fault-subject.ts';

/** Who opened a connection. Those from outside the node are never judged. */
export type FlowOrigin = 'node' | 'pod';

/** A path on which connections to several Services have gone unanswered, and none has been answered. */
export interface SilentPath {
  origin: FlowOrigin;
  /** `origin`: nothing that leaves by this interface is answered. `peer`: only one node or subnet is silent. */
  scope: 'origin' | 'peer';
  /** The interface by which the connections leave. */
  link: string;
  /** The backends' nodes where they are known, or else their subnets: `node worker-2`, `10.244.2.0/24`. */
  peers: string[];
  /** `namespace/name`, or the address where the rules name no Service. */
  services: string[];
  /** One silent connection for each of the Services. */
  subjects: FaultSubject[];
  flows: number;
  /** The source addresses that the backends are asked to answer. */
  leavesAs: string[];
  /** No remote backend has answered any origin either. */
  isolated: boolean;
}

export interface ServiceFlowFacts {
  /** Translated TCP connections to other nodes whose SYN has had no answer. */
  unanswered: number;
  /** The worst first. */
  silent: SilentPath[];
  /** Present when a path is silent, but this program's NetworkPolicies could account for it. */
  policyEngine?: string;
  /** Present when a lack of silent paths does not prove health. */
  unknownReason?: UnknownReason;
}
