// Where kube-proxy's versions and feature gates differ in what they program.
import type { History } from '../model/history.ts';
import { atLeast, parseVersion } from '../lib/version.ts';
import type { Selectors } from '../model/kubernetes-records.ts';

const PROXY_NAME = 'service.kubernetes.io/service-proxy-name';
const HEADLESS = 'service.kubernetes.io/headless';

export interface ProxyFeatures {
  /** Before 1.22 kube-proxy may read Endpoints, and not slices. */
  readonly supported: boolean;
  readonly externalIps: boolean;
  /** An external Local policy binds the external IPs of a plain ClusterIP Service too. */
  readonly localExternalIps: boolean;
  readonly skipsProxyIngress: boolean;
  readonly terminatingFallback: boolean;
  readonly zoneHints: boolean;
  readonly hintsNeedAnnotation: boolean;
  readonly nodeHints: boolean;
  /** Of two endpoints with one address and port, which counts. */
  readonly duplicateWinner: 'local' | 'not_terminating';
  /**
   * In nftables mode, an external Local policy with no local endpoint also drops the node's and its pods' connections
   * to a load balancer or external IP (kubernetes/kubernetes#131765).
   */
  readonly dropsOwnLocalTraffic: boolean;
}

/** A version that cannot be read is taken for the newest. */
export function featuresOf(known: History['lastKnown']): ProxyFeatures {
  const version = parseVersion(known?.version);
  const since = (minor: number): boolean => !version || atLeast(version, 1, minor);
  const gate = (name: string, onSince: number): boolean => known?.config?.featureGates[name] ?? since(onSince);
  return {
    supported: since(22),
    externalIps: known?.config?.featureGates.AllowServiceExternalIPs ?? !(version && since(40)),
    localExternalIps: since(29),
    skipsProxyIngress: gate('LoadBalancerIPMode', 30),
    terminatingFallback: gate('ProxyTerminatingEndpoints', 26),
    zoneHints: gate('TopologyAwareHints', 24),
    hintsNeedAnnotation: !gate('ServiceTrafficDistribution', 31),
    nodeHints: gate('PreferSameTrafficDistribution', 34),
    duplicateWinner: since(36) ? 'not_terminating' : 'local',
    dropsOwnLocalTraffic: version !== undefined && !atLeast(version, 1, 33, 6),
  };
}

export function selectorsOf(known: History['lastKnown']): Selectors {
  const version = parseVersion(known?.version);
  const since = (minor: number): boolean => version !== undefined && atLeast(version, 1, minor);
  return {
    serviceLabels: since(36) ? [PROXY_NAME] : [PROXY_NAME, HEADLESS],
    sliceLabels: since(36) ? [HEADLESS] : [PROXY_NAME, HEADLESS],
    // An older API server refuses this field, and none is older than its kube-proxy.
    serviceFields: since(31) ? 'spec.clusterIP!=None' : undefined,
  };
}
