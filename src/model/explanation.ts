// What `explain` answers. Its JSON is this, as it stands.
import type { Protocol } from '../lib/protocol.ts';
import type { FailedConnections } from './failed-connections.ts';

export type PathVerdict = 'delivered' | 'blocked' | 'depends';
export type FrontendKind = 'ClusterIP' | 'NodePort' | 'external';

export interface ExplainedFrontend {
  readonly protocol: Protocol;
  /** For a NodePort, the node's address that was traced. */
  readonly address: string;
  readonly port: number;
  /** Absent for an address that is not known to be a Service's. */
  readonly kind?: FrontendKind;
  /** `namespace/name`. */
  readonly service?: string;
  readonly portName?: string;
}

export interface ExplainedEndpoint {
  /** With its port. */
  readonly address: string;
  /** `programmed`: it is in the rules, and the API server was not asked. */
  readonly state: 'ready' | 'terminating' | 'not ready' | 'programmed';
  readonly local: boolean;
  /** The recent real connections to it. Absent if those were not looked at. */
  readonly connections?: { readonly answered: number; readonly unanswered: number };
}

export interface ExplainedTrace {
  readonly frontend: ExplainedFrontend;
  /** The address is empty for an outside client that was not given. */
  readonly origin: { readonly kind: 'node' | 'pod' | 'outside'; readonly address: string };
  readonly verdict: PathVerdict;
  /** Why the Service's own record has kube-proxy block it. Absent for any other obstacle, and without that record. */
  readonly intended?: 'no_endpoints' | 'no_local_endpoint' | 'source_ranges';
  readonly reason: string;
  readonly fix?: string;
  /** Those that the connection may be sent to. */
  readonly backends: readonly string[];
  /** One way through the node: a failing one, if there is any. */
  readonly steps: readonly { readonly where: string; readonly what: string }[];
  readonly undecidable: readonly string[];
}

export interface Explanation {
  readonly node: string;
  readonly target: string;
  /** The worst of the traces' verdicts. */
  readonly status: PathVerdict;
  readonly frontends: readonly ExplainedFrontend[];
  readonly endpoints: readonly ExplainedEndpoint[];
  /** What the traces do not show, in sentences. */
  readonly notes: readonly string[];
  /** What the notes say of real connections, the most frequent first. Absent if those were not looked at. */
  readonly failedConnections?: readonly FailedConnections[];
  /** Empty only if the node holds no Service at all, so that there is no address to trace. The notes then say so. */
  readonly traces: readonly ExplainedTrace[];
}

/** The question cannot be answered as it was put. */
export class BadQuestion extends Error {
  constructor(
    readonly problem: 'malformed' | 'not_found',
    message: string,
  ) {
    super(message);
  }
}
