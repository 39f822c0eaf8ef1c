// What kube-proxy makes of a Service's masquerading, hairpin, affinity and source ranges.
// Where that is not known for sure, there is no trait, and so nothing is compared.
import { cidrsOf } from '../lib/cidrs.ts';
import { type Family } from '../lib/ip.ts';
import { type Backends, unpackBackends } from '../model/frontend.ts';
import type { ServiceRecord } from '../model/kubernetes-records.ts';
import type { Trait } from '../model/trait.ts';
import { addressBytes, addressText, type ByteRange, type Bytes, cidrRange, inRange, u8 } from '../netfilter/bytes.ts';
import type { NodeProfile } from './node-profile.ts';
import { outsider, STRANGERS } from './rules/probe.ts';

/** Each hairpin takes a trace to every backend, so a frontend's hairpins times its backends stay below this. */
const MOST_HAIRPIN_BRANCHES = 20_000;
const MOST_SOURCE_RANGES = 32;

/** One frontend, with the backends that it should have. */
export interface TraitSubject {
  readonly service: ServiceRecord;
  readonly family: Family;
  readonly external: Backends;
  readonly internal: Backends;
}

const masquerade = (client: string, value: boolean): Trait => ({ kind: 'wrong_masquerade', client, value });

/** With one backend, affinity changes nothing. */
function affinity({ service, external, internal }: TraitSubject): Trait[] {
  return (external || internal).includes(' ') ? [{ kind: 'wrong_affinity', value: service.affinitySeconds }] : [];
}

/** The range by which kube-proxy recognises pods, if it goes by a range that leaves room for other clients. */
function podRange(family: Family, { localRanges = [] }: NodeProfile): string | undefined {
  const range = localRanges.find((cidr) => cidr.includes(':') === (family === 'IPv6'));
  return range && outsider(STRANGERS[family].slice(0, 1), [range]) ? range : undefined;
}

function podAddress(family: Family, profile: NodeProfile): string | undefined {
  const range = cidrRange(podRange(family, profile) ?? '');
  return range && addressText(range.high);
}

/** `local` are the Service port's backends on this node. */
export function clusterIpTraits(subject: TraitSubject, local: Backends, profile: NodeProfile): Trait[] {
  const { family, internal } = subject;
  const traits = affinity(subject);
  // In IPVS mode one rule masquerades for every ClusterIP.
  if (profile.mode !== 'ipvs') {
    if (profile.masqueradeAll || podRange(family, profile)) traits.push(masquerade('outside', true));
    const pod = profile.masqueradeAll && podAddress(family, profile);
    if (pod) traits.push(masquerade(pod, true));
  }
  if (local === '') return traits;
  const backends = new Set(unpackBackends(internal));
  const hairpins = unpackBackends(local).filter((backend) => backends.has(backend));
  for (const client of hairpins.slice(0, Math.ceil(MOST_HAIRPIN_BRANCHES / backends.size))) {
    traits.push({ kind: 'missing_hairpin', client, value: true });
  }
  return traits;
}

/** The address just below or above, if there is one. */
function neighbour(address: Bytes, step: -1 | 1): Bytes | undefined {
  if (address === '') return undefined;
  const last = address.charCodeAt(address.length - 1) + step;
  const rest = last < 0 || last > 255 ? neighbour(address.slice(0, -1), step) : address.slice(0, -1);
  return rest === undefined ? undefined : rest + u8(last);
}

/** Clients at each range's edge, inside and outside, and a stranger. */
function sourceRangeTraits(cidrs: readonly string[], address: string, family: Family): Trait[] {
  const ranges = cidrs.flatMap((cidr) => cidrRange(cidr) ?? []);
  // Versions differ on a range that takes in everyone.
  if (ranges.length < cidrs.length || cidrs.some((cidr) => cidr.endsWith('/0'))) return [];
  const some: readonly ByteRange[] = ranges.slice(0, MOST_SOURCE_RANGES);
  const beyond = some.flatMap(({ low, high }) => [neighbour(low, -1) ?? [], neighbour(high, 1) ?? []].flat());
  const strangers = [...STRANGERS[family].slice(0, 1).map(addressBytes), ...beyond]
    .filter((client) => !ranges.some((range) => inRange(client, range)))
    .map(addressText)
    // kube-proxy lets the load balancer's own address in where the node's is allowed.
    .filter((client) => client !== address);
  const allowed = some.flatMap(({ low, high }) => [low, high].map(addressText));
  return [
    ...[...new Set(strangers)].map((client): Trait => ({ kind: 'load_balancer_open', client, value: false })),
    ...[...new Set(allowed)].map((client): Trait => ({ kind: 'allowed_source_blocked', client, value: true })),
  ];
}

/** Of an external IP, a load balancer IP or, without an address, a NodePort. `isLocal`: a Local policy binds it. */
export function externalTraits(
  subject: TraitSubject,
  address: string | undefined,
  isLocal: boolean,
  profile: NodeProfile,
): Trait[] {
  const { service, family, external } = subject;
  const traits = [...affinity(subject), masquerade('outside', !isLocal)];
  const isIngress = address !== undefined && [...service.ingressIps, ...service.proxyIngressIps].includes(address);
  const ranges = isIngress ? cidrsOf(family, service.sourceRanges) : [];
  // An ingress address that is an external IP as well is open to everyone in some modes.
  if (address && ranges.length > 0 && external !== '' && !service.externalIps.includes(address)) {
    traits.push(...sourceRangeTraits(ranges, address, family));
  }
  if (profile.mode === 'ipvs' || !isLocal) return traits;
  traits.push(masquerade('node', true));
  const client = ranges.length === 0 && podAddress(family, profile);
  if (client) traits.push({ kind: 'missing_pod_bypass', client, value: true });
  return traits;
}
