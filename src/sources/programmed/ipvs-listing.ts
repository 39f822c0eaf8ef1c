// One family's virtual servers as frontends, with the addresses and set members that they depend on.
import { type Family, joinHostPort } from '../../lib/ip.ts';
import type { VirtualServer } from '../../io/kernel/ipvs-servers.ts';
import {
  type Backends,
  packBackends,
  frontendKey,
  type FrontendKey,
  type FrontendLabel,
  NOT_PROGRAMMED,
  parseFrontendKey,
  type Programmed,
} from '../../model/frontend.ts';
import type { FamilyListing } from './listing.ts';
import type { IpvsSets } from './ipvs-sets.ts';
import type { Trait } from '../../model/trait.ts';

export interface IpvsSurroundings {
  /** The addresses on kube-ipvs0. */
  bound: ReadonlySet<string>;
  /** Those on every other interface. */
  own: ReadonlySet<string>;
  sets: IpvsSets;
  isExcluded(address: string): boolean;
}

interface Server {
  address: string;
  /** Those above weight 0. */
  backends: Backends;
  persistentSeconds: number;
}

export class IpvsListing implements FamilyListing {
  /** A NodePort has a virtual server on each of the node's addresses. */
  readonly frontends = new Map<FrontendKey, Server[]>();
  readonly #nodePortAddresses = new Set<string>();

  constructor(
    private readonly family: Family,
    private readonly around: IpvsSurroundings,
  ) {}

  add({ frontend, realServers }: VirtualServer, persistentSeconds = 0): void {
    if (!frontend) return;
    const live = realServers.filter(({ weight }) => weight > 0);
    const backends = packBackends(live.map(({ address, port }) => joinHostPort(address, port)));
    const { family, around } = this;
    const { address } = frontend;
    const key = frontendKey({ family, ...frontend });
    const nodePortKey = frontendKey({ family, ...frontend, address: undefined });
    const [inSet, inNodePortSet] = [around.sets.has(key), around.sets.has(nodePortKey)];
    // Inside an excluded range, only the sets tell kube-proxy's virtual servers from another owner's.
    if (!inSet && !inNodePortSet && around.isExcluded(address)) return;

    const onNode = around.own.has(address);
    if (onNode && inNodePortSet) this.#nodePortAddresses.add(address);
    if (onNode && (inNodePortSet || !inSet)) this.#file(nodePortKey, { address, backends, persistentSeconds });
    // A NodePort can be on other addresses too, and is not judged there. kube-proxy looks for `nodePortAddresses` on
    // kube-ipvs0 as well, and one on an address that the node has lost stays until the next sync.
    if (inSet || (!onNode && !inNodePortSet)) this.#file(key, { address, backends, persistentSeconds });
  }

  #file(key: FrontendKey, server: Server): void {
    this.frontends.set(key, (this.frontends.get(key) ?? []).concat(server));
  }

  describe(key: FrontendKey): FrontendLabel {
    return { isClusterIp: this.around.sets.isClusterIp(key) };
  }

  resolve(key: FrontendKey, _signal?: AbortSignal, _client?: string, asked?: readonly Trait[]): Promise<Programmed> {
    const servers = this.frontends.get(key) ?? [];
    const backends = servers[0]?.backends;
    if (backends === undefined) return Promise.resolve(NOT_PROGRAMMED);
    const outcome = backends === '' ? ({ kind: 'reject' } as const) : ({ kind: 'backends', backends } as const);
    const found = { external: outcome, internal: outcome, defects: this.#defects(key, servers) };
    if (!asked || backends === '') return Promise.resolve(found);
    return Promise.resolve({ ...found, traits: asked.flatMap((trait) => this.#answer(key, servers, trait) ?? []) });
  }

  #answer(key: FrontendKey, servers: Server[], trait: Trait): Trait | undefined {
    if (trait.kind === 'wrong_affinity') {
      const other = servers.find(({ persistentSeconds }) => persistentSeconds !== trait.value);
      return other ? { ...trait, value: other.persistentSeconds } : trait;
    }
    const value = this.around.sets.answer(key, trait);
    return value === undefined ? undefined : { ...trait, value };
  }

  #defects(key: FrontendKey, servers: Server[]): string[] {
    const { bound, own, sets } = this.around;
    const { address } = parseFrontendKey(key);
    const defects = sets.has(key) ? [] : ["it is in none of kube-proxy's ipsets"];
    if (address !== undefined) {
      return bound.has(address) || own.has(address) ? defects : [...defects, 'its address is not on kube-ipvs0'];
    }
    const lacking = [...this.#nodePortAddresses].filter((each) => !servers.some((server) => server.address === each));
    if (lacking.length > 0) defects.push(`it has no virtual server on ${lacking.sort().join(', ')}`);
    if (servers.some((server) => server.backends !== servers[0]?.backends)) {
      defects.push("its virtual servers on the node's addresses lead to different backends");
    }
    return defects;
  }
}
