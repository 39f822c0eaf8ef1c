// Reduces API objects to the records that the audit keeps.
import type { KubernetesObject, V1Endpoint, V1EndpointSlice, V1Node, V1Service } from '@kubernetes/client-node';
import { canonicalIp, FAMILIES, type Family, familyOf } from '../../lib/ip.ts';
import { PROTOCOLS } from '../../lib/protocol.ts';
import {
  HINTED_HERE,
  LOCAL,
  NODE_HINTED,
  type NodeRecord,
  type Port,
  READY,
  type ServiceRecord,
  SERVING,
  type SliceRecord,
  TERMINATING,
} from '../../model/kubernetes-records.ts';

export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';
const DEFAULT_AFFINITY_SECONDS = 10_800;
const CLEANUP_FINALIZER = 'service.kubernetes.io/load-balancer-cleanup';

const NONE: readonly never[] = [];

// Joining gives one flat string, where a template would keep each of its parts alive.
const qualified = (namespace = '', name = ''): string => [namespace, name].join('/');

export function keyOf({ metadata }: KubernetesObject): string {
  if (!metadata?.name) throw new RangeError('an object has no name');
  return qualified(metadata.namespace, metadata.name);
}

/** Kubernetes reads `010.0.0.1` as `10.0.0.1`. */
function parseIp(text = ''): string | undefined {
  return canonicalIp(text) ?? canonicalIp(text.replace(/\b0+(?=\d)/g, ''));
}

/** Arrays that are filtered keep spare room, which a copy does not. */
function compact<Item>(items: readonly (Item | undefined)[]): readonly Item[] {
  const present = items.filter((item) => item !== undefined);
  return present.length === 0 ? NONE : present.slice();
}

const parseIps = (texts?: readonly (string | undefined)[]): readonly string[] => compact((texts ?? NONE).map(parseIp));

function portRecord(raw: { name?: string; protocol?: string; port?: number; nodePort?: number }): Port | undefined {
  const protocol = PROTOCOLS.find((each) => each === (raw.protocol ?? 'TCP'));
  if (!protocol || !raw.port) return undefined;
  return { name: raw.name ?? '', protocol, port: raw.port, nodePort: raw.nodePort || undefined };
}

/** Undefined for a Service that kube-proxy skips: headless or ExternalName. */
export function serviceRecord({ metadata = {}, spec = {}, status }: V1Service): ServiceRecord | undefined {
  const clusterIps = parseIps(spec.clusterIPs ?? [spec.clusterIP]);
  if (clusterIps.length === 0 || spec.type === 'ExternalName') return undefined;
  const ingress = status?.loadBalancer?.ingress ?? [];
  const { annotations, deletionTimestamp, finalizers } = metadata;
  const hints =
    annotations?.['service.kubernetes.io/topology-aware-hints'] ?? annotations?.['service.kubernetes.io/topology-mode'];
  const deleting = deletionTimestamp && finalizers?.includes(CLEANUP_FINALIZER);
  return {
    ports: compact((spec.ports ?? []).map(portRecord)),
    clusterIps,
    externalIps: parseIps(spec.externalIPs),
    ingressIps: parseIps(ingress.map(({ ip, ipMode }) => (ipMode === 'Proxy' ? undefined : ip))),
    proxyIngressIps: parseIps(ingress.map(({ ip, ipMode }) => (ipMode === 'Proxy' ? ip : undefined))),
    sourceRanges: compact((spec.loadBalancerSourceRanges ?? NONE).map((range) => range.trim())),
    affinitySeconds:
      spec.sessionAffinity === 'ClientIP'
        ? (spec.sessionAffinityConfig?.clientIP?.timeoutSeconds ?? DEFAULT_AFFINITY_SECONDS)
        : 0,
    clusterIpType: (spec.type ?? 'ClusterIP') === 'ClusterIP',
    internalLocal: spec.internalTrafficPolicy === 'Local',
    externalLocal: spec.externalTrafficPolicy === 'Local',
    healthCheckNodePort: spec.healthCheckNodePort || undefined,
    asksForHints: !['', 'disabled', 'Disabled'].includes(hints ?? ''),
    deletingSince: deleting ? new Date(deletionTimestamp).getTime() : undefined,
  };
}

function packEndpoint(endpoint: V1Endpoint, family: Family, node: string): string | undefined {
  const { addresses, conditions, hints, nodeName } = endpoint;
  const address = parseIp(addresses[0]);
  if (!address || familyOf(address) !== family) return undefined;
  const flags =
    ((conditions?.ready ?? true) ? READY : 0) |
    ((conditions?.serving ?? true) ? SERVING : 0) |
    (conditions?.terminating ? TERMINATING : 0) |
    (nodeName === node ? LOCAL : 0) |
    (hints?.forNodes?.length ? NODE_HINTED : 0) |
    (hints?.forNodes?.some(({ name }) => name === node) ? HINTED_HERE : 0);
  return [address, flags, ...(hints?.forZones ?? []).map(({ name }) => name)].join(',');
}

const MOST_NODE_NAMES = 10_000;
const nodeNames = new Map<string, string>();

/** One copy of a node's name serves all of its endpoints. Nodes come and go, so the table starts afresh when full. */
function shared(nodeName: string): string {
  if (nodeNames.size >= MOST_NODE_NAMES) nodeNames.clear();
  if (!nodeNames.has(nodeName)) nodeNames.set(nodeName, nodeName);
  return nodeNames.get(nodeName) ?? nodeName;
}

/** Undefined for a slice that kube-proxy skips: one of names, or of no Service. */
export function sliceRecord(slice: V1EndpointSlice, node: string): SliceRecord | undefined {
  const service = slice.metadata?.labels?.[SERVICE_NAME_LABEL];
  const family = FAMILIES.find((each) => each === slice.addressType);
  if (!service || !family) return undefined;
  const packed = (slice.endpoints ?? []).map((endpoint) => packEndpoint(endpoint, family, node));
  const kept = slice.endpoints?.filter((_, index) => packed[index] !== undefined) ?? [];
  return {
    service: qualified(slice.metadata?.namespace, service),
    family,
    ports: compact((slice.ports ?? []).map((port) => (typeof port.name === 'string' ? portRecord(port) : undefined))),
    endpoints: compact(packed).join(' '),
    nodes: kept.some(({ nodeName }) => nodeName) ? kept.map(({ nodeName }) => nodeName && shared(nodeName)) : undefined,
  };
}

export function nodeRecord({ metadata, spec, status }: V1Node): NodeRecord {
  const addresses = status?.addresses ?? [];
  const ofType = (wanted: string): string[] =>
    addresses.flatMap(({ type, address }) => (type === wanted ? address : []));
  const all = [...addresses.map(({ address }) => address), ...(spec?.podCIDRs ?? [])];
  return {
    zone: metadata?.labels?.['topology.kubernetes.io/zone'],
    nodeIps: parseIps([...ofType('InternalIP'), ...ofType('ExternalIP')]),
    podCidrs: spec?.podCIDRs,
    families: FAMILIES.filter((family) => all.some((text) => familyOf(text.split('/')[0] ?? '') === family)),
  };
}
