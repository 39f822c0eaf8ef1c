// What kube-proxy should have programmed on this node.
import { type Family, familyOf } from '../lib/ip.ts';
import { addressText, cidrRange } from '../netfilter/bytes.ts';
import { outsider } from './rules/probe.ts';
import type { Port, ServiceRecord } from '../model/kubernetes-records.ts';
import type { ClusterCache } from '../model/cluster-cache.ts';
import { selectBackends, type Selection, servingBackends } from './endpoints.ts';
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

const MOST_FORMER_OWNERS = 2000;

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

const frontendsOf = (units: readonly Unit[]): FrontendKey[] =>
  units.flatMap((unit) => [unit.clusterIp, ...unit.external]);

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

/** Only the frontends' owners are kept; backends are worked out from the cache when they are asked for. */
export class Desired {
  /** Two Services may claim one external address and port. */
  private readonly owners = new Map<FrontendKey, string | readonly string[]>();
  private readonly formerOwners = new Map<FrontendKey, string>();

  constructor(
    readonly cache: ClusterCache,
    readonly profile: NodeProfile,
  ) {}

  /** Takes in a change to a Service, and returns the frontends that it had or has. */
  update(name: string, before: ServiceRecord | undefined): FrontendKey[] {
    const record = this.cache.services.get(name);
    const keys = frontendsOf(unitsOf(record, this.profile));
    if (record === before) return keys;
    const kept = new Set(keys);
    const dropped = frontendsOf(unitsOf(before, this.profile)).filter((key) => !kept.has(key));
    for (const key of keys) this.setOwners(key, [...new Set([...this.ownersOf(key), name])]);
    for (const key of dropped) {
      this.setOwners(
        key,
        this.ownersOf(key).filter((owner) => owner !== name),
      );
      this.formerOwners.delete(key);
      this.formerOwners.set(key, name);
    }
    for (const key of this.formerOwners.keys()) {
      if (this.formerOwners.size <= MOST_FORMER_OWNERS) break;
      this.formerOwners.delete(key);
    }
    return [...keys, ...dropped];
  }

  private setOwners(key: FrontendKey, owners: readonly string[]): void {
    if (owners[0] === undefined) this.owners.delete(key);
    else this.owners.set(key, owners.length === 1 ? owners[0] : owners);
  }

  frontends(): Iterable<FrontendKey> {
    return this.owners.keys();
  }

  wants(key: FrontendKey): boolean {
    return this.owners.has(key);
  }

  ownersOf(key: FrontendKey): readonly string[] {
    const owners = this.owners.get(key) ?? [];
    return typeof owners === 'string' ? [owners] : owners;
  }

  formerOwnerOf(key: FrontendKey): string | undefined {
    return this.formerOwners.get(key);
  }

  private ownExpectations(name: string): Map<FrontendKey, Expectation> {
    const { cache, profile } = this;
    const expectations = new Map<FrontendKey, Expectation>();
    const service = cache.services.get(name);
    if (!service) return expectations;
    for (const unit of unitsOf(service, profile)) {
      const selection = selectBackends(service, cache.slicesOf(name), unit, profile);
      const [ofClusterIp, ofExternal] = expectationsOf(service, unit, selection, profile);
      const expect = (key: FrontendKey, expectation: Expectation): unknown =>
        expectations.set(key, withTraits(service, unit, key, { expectation, local: selection.local }, profile));
      for (const key of unit.external) {
        if (key === unit.nodePort && !profile.nodePortFamilies.includes(unit.family)) continue;
        expect(key, behindSourceRanges(service, key, ofExternal, profile));
      }
      // An external address may repeat the ClusterIP.
      expect(unit.clusterIp, ofClusterIp);
    }
    return expectations;
  }

  /** For each frontend of the Service that must be programmed. */
  expectations(name: string): Map<FrontendKey, Expectation> {
    const expectations = this.ownExpectations(name);
    for (const key of expectations.keys()) {
      const owners = this.ownersOf(key);
      if (owners.length < 2) continue;
      // Which of them gets the frontend is left to chance.
      const claims = owners.flatMap((owner) => this.ownExpectations(owner).get(key) ?? []);
      const any = packBackends(
        claims.flatMap(({ external, internal }) => [external, internal].flatMap(unpackBackends)),
      );
      expectations.set(key, { external: any, internal: any, atMost: true, client: expectations.get(key)?.client });
    }
    return expectations;
  }

  /** The backends to which a flow through this frontend may still lead. */
  serving(key: FrontendKey): string[] {
    return this.ownersOf(key).flatMap((name) =>
      unitsOf(this.cache.services.get(name), this.profile)
        .filter((unit) => unit.clusterIp === key || unit.external.includes(key))
        .flatMap(({ family, port }) => servingBackends(this.cache.slicesOf(name), family, port)),
    );
  }
}
