// What kube-proxy should have programmed on this node for one Service.
import { isDeepStrictEqual } from 'node:util';
import { type Family, familyOf } from '../lib/ip.ts';
import { addressText, cidrRange } from '../netfilter/bytes.ts';
import { outsider } from './rules/probe.ts';
import type { Port, ServiceRecord, SliceRecord } from '../model/kubernetes-records.ts';
import type { ClusterCache } from '../model/cluster-cache.ts';
import { selectBackends, type Selection } from './endpoints.ts';
import {
  type Backends,
  frontendKey,
  type FrontendKey,
  packBackends,
  parseFrontendKey,
  unpackBackends,
} from '../model/frontend.ts';
import type { NodeProfile } from './node-profile.ts';
import type { Trait } from '../model/trait.ts';
import { clusterIpTraits, externalTraits } from './traits.ts';

/** The backends on each path. None means that connections are refused or dropped. */
export interface Expectation {
  readonly external: Backends;
  readonly internal: Backends;
  /** Any of the backends may be left out. */
  readonly atMost?: boolean;
  /** There may be other backends too. */
  readonly incomplete?: boolean;
  /** An address that the frontend's source ranges let in, if it has any. */
  readonly client?: string;
  readonly traits?: readonly Trait[];
}

/** One port of a Service in one family. */
interface Unit {
  readonly family: Family;
  readonly port: Port;
  readonly clusterIp: FrontendKey;
  readonly external: readonly FrontendKey[];
  readonly nodePort?: FrontendKey;
}

function unitsOf(service: ServiceRecord | undefined, { features, families }: NodeProfile): Unit[] {
  if (!service) return [];
  const addresses = [
    ...(features.externalIps ? service.externalIps : []),
    ...service.ingressIps,
    ...(features.skipsProxyIngress ? [] : service.proxyIngressIps),
  ];
  return families.flatMap((family) => {
    const inFamily = (address: string): boolean => address.includes(':') === (family === 'IPv6');
    const clusterIp = service.clusterIps.find(inFamily);
    if (!clusterIp) return [];
    return service.ports.map((port) => {
      const at = (address: string | undefined, number = port.port): FrontendKey =>
        frontendKey({ family, protocol: port.protocol, address, port: number });
      const nodePort = port.nodePort ? at(undefined, port.nodePort) : undefined;
      const external = addresses.filter(inFamily).map((address) => at(address));
      return {
        family,
        port,
        clusterIp: at(clusterIp),
        external: nodePort ? [...external, nodePort] : external,
        nodePort,
      };
    });
  });
}

export const frontendsOf = (service: ServiceRecord | undefined, profile: NodeProfile): FrontendKey[] =>
  unitsOf(service, profile).flatMap((unit) => [unit.clusterIp, ...unit.external]);

const isExternalLocal = (service: ServiceRecord, { features }: NodeProfile): boolean =>
  service.externalLocal && (features.localExternalIps || !service.clusterIpType);

/** Of the ClusterIP, and of the other frontends. */
function expectationsOf(
  service: ServiceRecord,
  unit: Unit,
  selection: Selection,
  profile: NodeProfile,
): [Expectation, Expectation] {
  const both = (backends: Backends): Expectation => ({ external: backends, internal: backends });
  const { cluster, local, possible } = selection;
  if (possible !== undefined) {
    const loose = { ...both(possible), atMost: true };
    return [loose, loose];
  }
  const externalLocal = isExternalLocal(service, profile);
  if (profile.mode !== 'ipvs') {
    return [
      both(service.internalLocal ? local : cluster),
      { external: externalLocal ? local : cluster, internal: cluster },
    ];
  }
  // IPVS has one path, so it falls back to the Cluster set, which is only worked out if something else uses it.
  const fallback = service.internalLocal && unit.external.length === 0 ? '' : cluster;
  return [both(service.internalLocal ? local || fallback : cluster), both(externalLocal ? local || cluster : cluster)];
}

/** Source ranges bind only the ingress addresses, and only in their own family. */
function behindSourceRanges(
  service: ServiceRecord,
  key: FrontendKey,
  open: Expectation,
  profile: NodeProfile,
): Expectation {
  if (service.sourceRanges.length === 0 || profile.mode === 'ipvs') return open;
  const { address = '', family } = parseFrontendKey(key);
  if (!service.ingressIps.includes(address) && !service.proxyIngressIps.includes(address)) return open;
  const allowed = service.sourceRanges
    .flatMap((cidr) => cidrRange(cidr) ?? [])
    .flatMap(({ low, high }) => [high, low].map(addressText))
    .filter((each) => familyOf(each) === family);
  if (allowed.length === 0) return open;
  const client = outsider(allowed, profile.podRanges);
  // Only pods are let in, and a Local policy may or may not bind them.
  if (!client)
    return {
      ...open,
      external: packBackends([open.external, open.internal].flatMap(unpackBackends)),
      atMost: true,
      client: allowed[0],
    };
  return { ...open, client };
}

/** `local` are the unit's backends on this node. */
function withTraits(
  service: ServiceRecord,
  { family, clusterIp }: Unit,
  key: FrontendKey,
  { expectation, local }: { expectation: Expectation; local: Backends },
  profile: NodeProfile,
): Expectation {
  const { external, internal, client, atMost } = expectation;
  if (atMost || !profile.features.knownTraits || (external === '' && internal === '')) return expectation;
  const subject = { service, family, external, internal };
  const traits =
    key === clusterIp
      ? clusterIpTraits(subject, local, profile)
      : externalTraits(subject, parseFrontendKey(key).address, isExternalLocal(service, profile), profile);
  return { external, internal, client, traits };
}

/** What the frontends of one port have in common. */
interface UnitState {
  readonly unit: Unit;
  readonly slices: readonly SliceRecord[];
  readonly local: Backends;
  readonly ofClusterIp: Expectation;
  readonly ofExternal: Expectation;
  lastExternal?: Expectation;
}

/**
 * What one Service asks for, as if no other claimed its addresses. Backends are worked out for one port at a time, from
 * the slices as they are then, and that port's frontends share them.
 */
export class OwnExpectations {
  /** The frontends that must be programmed, a port at a time. */
  readonly units = new Map<FrontendKey, Unit>();
  private last?: UnitState;

  constructor(
    readonly name: string,
    readonly record: ServiceRecord | undefined,
    private readonly cache: ClusterCache,
    private readonly profile: NodeProfile,
  ) {
    for (const unit of unitsOf(record, profile)) {
      for (const key of unit.external) {
        if (key !== unit.nodePort || profile.nodePortFamilies.includes(unit.family)) this.units.set(key, unit);
      }
      this.units.set(unit.clusterIp, unit);
    }
  }

  get(key: FrontendKey): Expectation | undefined {
    const { record, profile } = this;
    const unit = this.units.get(key);
    if (!record || !unit) return undefined;
    const state = this.stateOf(record, unit);
    // An external address may repeat the ClusterIP.
    const isClusterIp = key === unit.clusterIp;
    const expectation = isClusterIp ? state.ofClusterIp : behindSourceRanges(record, key, state.ofExternal, profile);
    const whole = withTraits(record, unit, key, { expectation, local: state.local }, profile);
    if (isClusterIp) return whole;
    if (!isDeepStrictEqual(whole, state.lastExternal)) state.lastExternal = whole;
    return state.lastExternal;
  }

  private stateOf(record: ServiceRecord, unit: Unit): UnitState {
    const slices = this.cache.slicesOf(this.name);
    if (this.last?.unit === unit && this.last.slices === slices) return this.last;
    const selection = selectBackends(record, slices, unit, this.profile);
    const [ofClusterIp, ofExternal] = expectationsOf(record, unit, selection, this.profile);
    return (this.last = { unit, slices, local: selection.local, ofClusterIp, ofExternal });
  }
}
