// A group of like connections, and the things that such groups can have in common.
import { type FrontendKey, parseFrontendKey } from '../../model/frontend.ts';
import type { FlowOrigin } from '../../model/service-flow-facts.ts';

/** Where a backend on another node is, as seen from this one. */
export interface Remote {
  /** Its node, or else its subnet, in words. */
  readonly peer: string;
  readonly node?: string;
  readonly link: string;
  /** This node's addresses on that link. */
  readonly linkAddresses: readonly string[];
  /** Reached without a gateway. Other nodes' own addresses usually are, and their pods are not. */
  readonly onLink: boolean;
}

/** The connections from one source, through one frontend, to one backend. A resolver is its own backend. */
export interface Connections {
  readonly origin: FlowOrigin;
  readonly source: string;
  readonly frontend: FrontendKey;
  /** `ip:port`. */
  readonly backend: string;
  readonly translated: boolean;
  /** A backend that is neither here nor on another node is an outside host. */
  readonly place: 'here' | 'outside' | Remote;
  /** When the oldest and the newest began, or were seen to be answered. */
  readonly firstAt: number;
  readonly at: number;
  readonly count: number;
  readonly leavesAs: string;
  /** They leave with an address of the node's, and not with a pod's. */
  readonly leavesAsNode: boolean;
}

export const remoteOf = ({ place }: Connections): Remote | undefined => (typeof place === 'string' ? undefined : place);

const familyOf = ({ frontend }: Connections): string => parseFrontendKey(frontend).family;

/** An answer from another node's own address says nothing of the network of pods, so the two are kept apart. */
function wayOf(each: Connections): string | undefined {
  const remote = remoteOf(each);
  return remote && `${each.origin} ${familyOf(each)} ${remote.link} ${remote.onLink}`;
}

/** Connections with the same value share the trait. Undefined where it does not apply. */
export const TRAITS = {
  origin: wayOf,
  peer: (each) => wayOf(each) && `${wayOf(each)} ${remoteOf(each)?.peer}`,
  frontend: ({ frontend }) => frontend,
  podsAtFrontend: ({ origin, frontend }) => (origin === 'pod' ? frontend : undefined),
  // No policy keeps a node from its own pods, so their answers to it prove nothing.
  client: ({ origin, place, source, frontend }) =>
    origin === 'node' && place === 'here' ? undefined : `${source} ${frontend}`,
  backend: ({ frontend, backend }) => `${frontend} ${backend}`,
  dnsClient: ({ source, frontend }) => (frontend.endsWith(':53') ? source : undefined),
  anyOrigin: (each) => remoteOf(each) && `${familyOf(each)} ${remoteOf(each)?.onLink}`,
} satisfies Record<string, (each: Connections) => string | undefined>;

export type Trait = keyof typeof TRAITS;

/** The way that is probed for them: to one node, and from one address if that is the node's. */
export function probeKeyOf(each: Connections): string | undefined {
  const remote = remoteOf(each);
  return remote && `${familyOf(each)} ${remote.peer} ${each.leavesAsNode ? each.leavesAs : ''}`;
}
