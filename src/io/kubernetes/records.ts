// The little that the audit keeps of each API object.
import type { KubernetesObject, V1Endpoint, V1EndpointSlice, V1Node, V1Service } from '@kubernetes/client-node';
import { canonicalIp, FAMILIES, type Family, familyOf } from '../../lib/ip.ts';
import { type Protocol, PROTOCOLS } from '../../lib/protocol.ts';

export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';
const CLEANUP_FINALIZER = 'service.kubernetes.io/load-balancer-cleanup';

export interface Port {
  readonly name: string;
  readonly protocol: Protocol;
  readonly port: number;
  readonly nodePort?: number;
}

export interface ServiceRecord {
  readonly ports: readonly Port[];
  readonly clusterIps: readonly string[];
  readonly externalIps: readonly string[];
  readonly ingressIps: readonly string[];
  /** Ingress addresses with `ipMode: Proxy`. */
  readonly proxyIngressIps: readonly string[];
  /** The only clients that the ingress addresses take, if there are any. */
  readonly sourceRanges: readonly string[];
  readonly clusterIpType: boolean;
  readonly internalLocal: boolean;
  readonly externalLocal: boolean;
  /** The annotation that older versions need before they follow hints. */
  readonly asksForHints: boolean;
  /** The deletion time in Unix milliseconds, while the load balancer finalizer holds it up. */
  readonly deletingSince?: number;
}

export interface SliceRecord {
  readonly service: string;
  readonly family: Family;
  readonly ports: readonly Port[];
  /** For `unpackEndpoints`. One string takes a fifth of the memory of as many objects. */
  readonly endpoints: string;
}

export interface NodeRecord {
  readonly zone?: string;
  readonly internalIps: readonly string[];
  /** Those of its addresses and pod ranges. */
  readonly families: readonly Family[];
}

export const [READY, SERVING, TERMINATING, LOCAL, NODE_HINTED, HINTED_HERE] = [1, 2, 4, 8, 16, 32];

export interface Endpoint {
  readonly address: string;
  readonly flags: number;
  readonly zoneHints: readonly string[];
}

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
    clusterIpType: (spec.type ?? 'ClusterIP') === 'ClusterIP',
    internalLocal: spec.internalTrafficPolicy === 'Local',
    externalLocal: spec.externalTrafficPolicy === 'Local',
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

export function unpackEndpoints({ endpoints }: SliceRecord): Endpoint[] {
  if (endpoints === '') return [];
  return endpoints.split(' ').map((packed) => {
    const [address = '', flags, ...zoneHints] = packed.split(',');
    return { address, flags: Number(flags), zoneHints };
  });
}

/** Undefined for a slice that kube-proxy skips: one of names, or of no Service. */
export function sliceRecord(slice: V1EndpointSlice, node: string): SliceRecord | undefined {
  const service = slice.metadata?.labels?.[SERVICE_NAME_LABEL];
  const family = FAMILIES.find((each) => each === slice.addressType);
  if (!service || !family) return undefined;
  return {
    service: qualified(slice.metadata?.namespace, service),
    family,
    ports: compact((slice.ports ?? []).map((port) => (typeof port.name === 'string' ? portRecord(port) : undefined))),
    endpoints: compact((slice.endpoints ?? []).map((endpoint) => packEndpoint(endpoint, family, node))).join(' '),
  };
}

export function nodeRecord({ metadata, spec, status }: V1Node): NodeRecord {
  const addresses = status?.addresses ?? [];
  const all = [...addresses.map(({ address }) => address), ...(spec?.podCIDRs ?? [])];
  return {
    zone: metadata?.labels?.['topology.kubernetes.io/zone'],
    internalIps: parseIps(addresses.map(({ type, address }) => (type === 'InternalIP' ? address : undefined))),
    families: FAMILIES.filter((family) => all.some((text) => familyOf(text.split('/')[0] ?? '') === family)),
  };
}
