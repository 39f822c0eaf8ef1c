// What shows that a node relies on something that nftables mode lacks. Times are `performance.now()` milliseconds.
import { HOUR } from '../lib/duration.ts';
import type { FrontendKey } from './frontend.ts';

/** How long a use counts after it was last seen. It covers a job that runs once a day. */
export const USE_REMEMBERED_MS = 25 * HOUR;

/** One of kube-proxy's packet counters. The kernel keeps it, so it outlives kube-proxy. */
export interface CountedUse {
  readonly packets: number;
  /** When it was last seen to rise, or was first found above 0. */
  readonly seenAt?: number;
  /** The packets were all there at the first look, so their age is not known. */
  readonly predatesExporter: boolean;
}

/** Each is absent where kube-proxy has no such counter. */
export interface CountedUses {
  readonly localhostNodePorts?: CountedUse;
  readonly invalidDrops?: CountedUse;
}

/** A connection that a firewall would drop without kube-proxy's accept rules. */
export interface AcceptedPath {
  readonly key: FrontendKey;
  /** In words, such as "from outside to 192.0.2.10:30080 (default/web)". */
  readonly path: string;
  readonly obstacle: string;
  /** The obstacle with all that its rule says. It is confidential. */
  readonly wholeRule?: string;
  readonly fix: string;
  /** If not, the firewall goes by something that a trace cannot know, such as the client's address. */
  readonly certain: boolean;
}

/** What the traces add, in iptables and IPVS mode. */
export interface MigrationPaths {
  readonly tracedAt: number;
  readonly accepted: readonly AcceptedPath[];
  readonly nodePorts: readonly FrontendKey[];
  readonly healthCheckPorts: readonly FrontendKey[];
}

/** The last answered connection that was seen to a NodePort on one address. */
export interface NodePortUse {
  readonly address: string;
  readonly port: number;
  readonly client: string;
  readonly seenAt: number;
}

export interface MigrationFlowFacts {
  /** Only on localhost, and on addresses that are not the node's primary ones. */
  readonly uses: readonly NodePortUse[];
  readonly primaryAddresses: readonly string[];
  /** Whether the last look covered the whole table. */
  readonly complete: boolean;
}
