import { parseDuration } from '../../lib/duration.ts';
import type { ProxyConfig } from '../../model/kube-proxy-facts.ts';

const IPVS_TIMEOUTS = ['tcpTimeout', 'tcpFinTimeout', 'udpTimeout'];
const CONNTRACK_TIMEOUTS = ['tcpEstablishedTimeout', 'tcpCloseWaitTimeout', 'udpTimeout', 'udpStreamTimeout'];

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Ignores case: the shapes up to 1.35 use Go's field names, and 1.36 the same names in JSON's style. */
function lookUp(root: unknown, path: string): unknown {
  return path.split('.').reduce((value, key) => {
    if (!isObject(value)) return undefined;
    return Object.entries(value).find(([name]) => name.toLowerCase() === key.toLowerCase())?.[1];
  }, root);
}

/** Reads /configz in its shape up to 1.30, from 1.31, or from 1.36. A field of the wrong type counts as not given. */
export function parseConfigz(json: string, runningMode?: string): ProxyConfig {
  const document: unknown = JSON.parse(json);
  const root = isObject(document) ? document['kubeproxy.config.k8s.io'] : undefined;
  if (!isObject(root)) throw new SyntaxError('it has no kubeproxy.config.k8s.io object');

  const first = (...paths: string[]): unknown =>
    paths.map((path) => lookUp(root, path)).find((value) => value !== undefined);
  const text = (...paths: string[]): string | undefined => {
    const value = first(...paths);
    return typeof value === 'string' ? value : undefined;
  };
  const list = (...paths: string[]): string[] => {
    const value = first(...paths);
    const items: unknown[] = Array.isArray(value) ? value : typeof value === 'string' ? value.split(',') : [];
    return items.flatMap((item) => (typeof item === 'string' && item.trim() ? item.trim() : []));
  };
  const flag = (...paths: string[]): boolean | undefined => {
    const value = first(...paths);
    return typeof value === 'boolean' ? value : undefined;
  };
  const count = (...paths: string[]): number | undefined => {
    const value = first(...paths);
    // kube-proxy takes a null pointer as 0.
    if (value === null) return 0;
    return typeof value === 'number' && Number.isSafeInteger(value) && value >= 0 ? value : undefined;
  };
  const conntrack = (key: string): string[] => [`linux.conntrack.${key}`, `conntrack.${key}`];
  const timeouts = (keys: string[], paths: (key: string) => string[]): Record<string, number> =>
    Object.fromEntries(
      keys.map((key) => [key, parseDuration(text(...paths(key)) ?? '') ?? 0] as const).filter(([, ms]) => ms > 0),
    );

  const mode = text('mode') || undefined;
  const period = (key: string): number | undefined =>
    parseDuration(text(key, `${runningMode ?? mode ?? 'iptables'}.${key}`) ?? '');
  // IPVS mode takes it from the iptables section.
  const section = (runningMode ?? mode) === 'nftables' ? 'nftables' : 'iptables';
  const gates = first('featureGates');
  return {
    mode,
    nodeName: text('hostnameOverride')?.trim().toLowerCase() || undefined,
    bindAddress: text('bindAddress'),
    healthAddress: text('healthzBindAddress'),
    clusterCidrs: list('detectLocal.clusterCIDRs', 'clusterCIDR'),
    detectLocalMode: text('detectLocalMode'),
    masqueradeAll: first('linux.masqueradeAll', `${section}.masqueradeAll`) === true,
    masqueradeBit: count(`${section}.masqueradeBit`),
    nftablesMasqueradeBit: count('nftables.masqueradeBit'),
    podInterfacePrefix: text('detectLocal.interfaceNamePrefix') || undefined,
    podBridge: text('detectLocal.bridgeInterface') || undefined,
    nodePortAddresses: list('nodePortAddresses'),
    localhostNodePorts: flag('iptables.localhostNodePorts'),
    ipvsExcludeCidrs: list('ipvs.excludeCIDRs'),
    ipvsScheduler: text('ipvs.scheduler') || undefined,
    ipvsTimeoutsMs: timeouts(IPVS_TIMEOUTS, (key) => [`ipvs.${key}`]),
    conntrackTimeoutsMs: timeouts(CONNTRACK_TIMEOUTS, conntrack),
    tcpBeLiberal: flag(...conntrack('tcpBeLiberal')),
    featureGates: Object.fromEntries(
      Object.entries(isObject(gates) ? gates : {}).filter(
        (gate): gate is [string, boolean] => typeof gate[1] === 'boolean',
      ),
    ),
    strictArp: flag('ipvs.strictARP'),
    syncPeriodMs: period('syncPeriod'),
    minSyncPeriodMs: period('minSyncPeriod'),
    conntrackMaxPerCore: count(...conntrack('maxPerCore')),
    conntrackMin: count(...conntrack('min')),
  };
}
