import type { Family } from '../lib/ip.ts';
import type { CountedUses } from './migration-facts.ts';

/** Before 1.33 both address families write to one series, called `shared` here. */
export type SyncScope = Family | 'shared';
export type ByScope<Value> = Partial<Record<SyncScope, Value>>;

export interface Distribution {
  sum: number;
  count: number;
  /** Cumulative counts by upper bound, without +Inf. */
  buckets: Map<number, number>;
}

export const API_OUTCOMES = [
  'success',
  'connection_error',
  'unauthorized',
  'forbidden',
  'throttled',
  'client_error',
  'server_error',
] as const;
export type ApiOutcome = (typeof API_OUTCOMES)[number];
/** For a GET, a 404 is told apart from the other client errors. */
export type GetOutcome = ApiOutcome | 'not_found';

/** What kube-proxy's /metrics page says, with version differences removed. Times are Unix seconds. */
export interface Page {
  version?: string;
  /** Other components write to this page too (k3s), so its API and process series are not kube-proxy's alone. */
  shared: boolean;
  /** Whether syncs are reported for each family. */
  perFamily: boolean;
  /** Absent before the first good sync. */
  syncedAt: ByScope<number>;
  /** The sample was there, but NaN, infinite or negative. That does not mean that there was no sync. */
  unusableSyncTime: ByScope<true>;
  queuedAt: ByScope<number>;
  syncFailures: ByScope<number>;
  partialSyncFailures: ByScope<number>;
  cleanupFailures: ByScope<number>;
  syncDuration: ByScope<Distribution>;
  fullSyncDuration: ByScope<Distribution>;
  partialSyncDuration: ByScope<Distribution>;
  programmingDuration: ByScope<Distribution>;
  reconcilerDuration: ByScope<Distribution>;
  reconcilerDeleted: ByScope<number>;
  changes: { service?: number; endpoint?: number };
  pendingChanges: { service?: number; endpoint?: number };
  iptablesRules: { nat: ByScope<number>; filter: ByScope<number> };
  withoutLocalEndpoints: { internal: ByScope<number>; external: ByScope<number> };
  invalidDropped?: number;
  localhostNodePortPackets?: number;
  apiRequests: Record<ApiOutcome, number>;
  /** Only GETs: the lists and watches that keep kube-proxy informed. */
  apiGets: Record<GetOutcome, number>;
  /** The host names or addresses at which kube-proxy calls the API server, with the port. */
  apiHosts: string[];
  /** A start time that is there but unusable reads 0. */
  process: { startedAt?: number; cpuSeconds?: number; residentBytes?: number };
}

/** What /configz says, from any of its three shapes. */
export interface ProxyConfig {
  mode?: string;
  nodeName?: string;
  bindAddress?: string;
  /** Empty when kube-proxy's health server is off. */
  healthAddress?: string;
  clusterCidrs: string[];
  /** How kube-proxy recognises pods' traffic: `ClusterCIDR`, `NodeCIDR`, or by an interface. */
  detectLocalMode?: string;
  masqueradeAll?: boolean;
  /** The bit of the packet mark that asks for masquerading, in the running mode and in nftables mode. */
  masqueradeBit?: number;
  nftablesMasqueradeBit?: number;
  /** The bridge by which kube-proxy recognises pods' traffic, if it is configured so. */
  podBridge?: string;
  /** Or the prefix of the pods' interface names. */
  podInterfacePrefix?: string;
  /** Ranges and, from 1.36, keywords such as `primary`. */
  nodePortAddresses: string[];
  localhostNodePorts?: boolean;
  ipvsExcludeCidrs: string[];
  ipvsScheduler?: string;
  /** The timeouts that kube-proxy sets, by the name of their field. It leaves the others as the kernel has them. */
  ipvsTimeoutsMs?: Record<string, number>;
  conntrackTimeoutsMs?: Record<string, number>;
  tcpBeLiberal?: boolean;
  featureGates: Record<string, boolean>;
  strictArp?: boolean;
  syncPeriodMs?: number;
  minSyncPeriodMs?: number;
  conntrackMaxPerCore?: number;
  conntrackMin?: number;
}

export interface Liveness {
  live: boolean;
  /** Given from 1.33. */
  families: Partial<Record<Family, boolean>>;
}

export interface KubeProxyFacts {
  metricsUrl: string;
  /** This node's clock when the page arrived, in Unix seconds. */
  clock: number;
  page: Page;
  /** `iptables`, `ipvs`, `nftables`, or a mode that does not exist yet. */
  mode?: string;
  config?: ProxyConfig;
  liveness?: Liveness;
  countedUses?: CountedUses;
  /** How many API requests one attempt to list a resource takes. */
  requestsPerAttempt: number;
}

export const MAX_PAGE_BYTES = 64 * 2 ** 20;
