// What kube-proxy should have programmed on this node.
import type { ServiceRecord } from '../model/kubernetes-records.ts';
import type { ClusterCache } from '../model/cluster-cache.ts';
import { servingBackends } from './endpoints.ts';
import { type Expectation, frontendsOf, OwnExpectations } from './expectations.ts';
import { type FrontendKey, packBackends, parseFrontendKey, unpackBackends } from '../model/frontend.ts';
import type { NodeProfile } from './node-profile.ts';

export type { Expectation };

const MOST_FORMER_OWNERS = 2000;
/** Where more Services than this claim one frontend, its backends are not compared. */
export const MOST_CLAIMS = 16;

/** What is expected of each frontend of one Service. It follows the cache, and works out only what it is asked for. */
export class Expectations {
  /** Of this Service, and of those that share a frontend with it. */
  private readonly byService = new Map<string, OwnExpectations>();
  private lastShared?: { claims: readonly Expectation[]; expectation: Expectation };

  constructor(
    readonly service: string,
    private readonly desired: Desired,
  ) {}

  /** The frontends that must be programmed, each with what is expected of it when its turn comes. */
  *[Symbol.iterator](): Generator<[FrontendKey, Expectation]> {
    for (const key of this.of(this.service).units.keys()) {
      const expectation = this.get(key);
      if (expectation) yield [key, expectation];
    }
  }

  has(key: FrontendKey): boolean {
    return this.of(this.service).units.has(key);
  }

  get(key: FrontendKey): Expectation | undefined {
    const own = this.of(this.service).get(key);
    const owners = this.desired.ownersOf(key);
    if (!own || owners.length < 2) return own;
    // Which of them gets the frontend is left to chance.
    const incomplete = owners.length > MOST_CLAIMS;
    const others = incomplete ? [] : owners.filter((owner) => owner !== this.service);
    const claims = [own, ...others.flatMap((owner) => this.of(owner).get(key) ?? [])];
    const last = this.lastShared;
    const same = last?.claims.length === claims.length && last.claims.every((claim, at) => claim === claims[at]);
    if (same && last.expectation.incomplete === (incomplete || undefined)) return last.expectation;
    const any = packBackends(claims.flatMap(({ external, internal }) => [external, internal].flatMap(unpackBackends)));
    const expectation = {
      external: any,
      internal: any,
      atMost: true,
      client: own.client,
      ...(incomplete && { incomplete }),
    };
    this.lastShared = { claims, expectation };
    return expectation;
  }

  private of(name: string): OwnExpectations {
    const { cache, profile } = this.desired;
    const [known, record] = [this.byService.get(name), cache.services.get(name)];
    if (known && known.record === record) return known;
    const made = new OwnExpectations(name, record, cache, profile);
    this.byService.set(name, made);
    return made;
  }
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
    const keys = frontendsOf(record, this.profile);
    if (record === before) return keys;
    const kept = new Set(keys);
    const dropped = frontendsOf(before, this.profile).filter((key) => !kept.has(key));
    for (const key of keys) {
      const owners = this.ownersOf(key);
      if (!owners.includes(name)) this.setOwners(key, [...owners, name]);
    }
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

  expectations(name: string): Expectations {
    return new Expectations(name, this);
  }

  /** The backends to which a flow through this frontend may still lead. */
  serving(key: FrontendKey): string[] {
    const { family, protocol, address, port: number } = parseFrontendKey(key);
    return this.ownersOf(key).flatMap((name) =>
      (this.cache.services.get(name)?.ports ?? [])
        .filter((port) => port.protocol === protocol && (address ? port.port : port.nodePort) === number)
        .flatMap((port) => servingBackends(this.cache.slicesOf(name), family, port)),
    );
  }
}
