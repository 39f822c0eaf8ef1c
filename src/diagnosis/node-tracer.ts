// One moment of the node's kernel, with kube-proxy's rules in it, ready for any number of traces.
import { existsSync } from 'node:fs';
import type { KernelPaths } from '../io/kernel/procfs.ts';
import { readNetwork } from '../io/kernel/network.ts';
import type { NftSession } from '../io/kernel/rules/nftables.ts';
import { ruleBudget } from '../io/kernel/rules/rule-budget.ts';
import { LiveKernel } from '../io/kernel/trace/live-kernel.ts';
import { FAMILIES, type Family, hostOf, familyIn } from '../lib/ip.ts';
import { PROTOCOL_NUMBER } from '../lib/protocol.ts';
import type { ClusterCache } from '../model/cluster-cache.ts';
import type { ReadContext } from '../model/collector.ts';
import type { ExplainedFrontend } from '../model/explanation.ts';
import { type FrontendKey, parseFrontendKey, type Programmed, unpackBackends } from '../model/frontend.ts';
import { Unavailable } from '../model/reading.ts';
import { addressBytes, addressText, be16 } from '../netfilter/bytes.ts';
import { requiredLink } from '../netfilter/rule.ts';
import type { BaseChain, RuleStore } from '../netfilter/table.ts';
import { type Branch, stepsOf } from '../netfilter/trace/branch.ts';
import { type Origin, trace, type Trace } from '../netfilter/trace/trace.ts';
import { translationOf } from './blame.ts';
import { isHandover } from './handover.ts';
import { Origins } from './origins.ts';
import type { Subject } from './subject.ts';
import { readLabel } from '../proxy/rules/dispatch.ts';
import { isOwnChain, KUBE_PROXY_TABLE, ownChains } from '../proxy/rules/own-chains.ts';
import { ProgrammedRules } from '../proxy/rules/programmed.ts';
import { describeTopology } from '../topology/links.ts';
import { OWNERS } from '../topology/owners.ts';
import type { Pods } from '../topology/pods.ts';
import { findPods } from '../sources/pods.ts';
import { listIpvs } from '../sources/programmed/ipvs.ts';
import type { FamilyListing } from '../sources/programmed/listing.ts';
import { hasNftables, probeSetting } from '../sources/programmed/own-rules.ts';
import { replacingDataplane } from '../proxy/replacement.ts';

const STORES: Record<string, RuleStore[]> = { iptables: ['nft', 'legacy'], nftables: ['nftables'], ipvs: [] };
const ALL_STORES: RuleStore[] = ['nft', 'legacy', 'nftables'];
/** The rules of about this many backends are kept from one trace to the next. */
const MOST_BACKENDS_KEPT = 2000;

/** kube-proxy's maps are read whole, to list its frontends. */
const isForeignTable = (name: string): boolean => name !== KUBE_PROXY_TABLE;

/** For one reading of every owner's rules. */
export const boundedSession = (signal: AbortSignal): NftSession => ({
  signal,
  asksLargeSetsOf: isForeignTable,
  filter: ruleBudget((table, chain) => !isOwnChain(table, chain)),
});

export interface TracerOptions {
  /** The audit's copy, while that is current. */
  readonly cluster?: ClusterCache;
  /** Addresses that may be pods behind a gateway port, beside the endpoints and conntrack's clients. */
  readonly candidates?: readonly string[];
  /** How long a large list of nftables chains may serve again, while every table holds as many as before. */
  readonly chainListMs?: number;
}

export class NodeTracer {
  readonly cluster?: ClusterCache;
  readonly signal: AbortSignal;
  readonly #nodeIps: readonly string[];
  #pods?: Promise<Pods>;
  #backendsKept = 0;
  readonly #listings = new Map<Family, Promise<FamilyListing[]>>();
  /** Those that the running kube-proxy may write to. */
  readonly #stores: RuleStore[];

  static async open(paths: KernelPaths, context: ReadContext, options: TracerOptions = {}): Promise<NodeTracer> {
    if (process.platform !== 'linux') throw new Unavailable('absent', 'this host does not run Linux');
    const present = await hasNftables(paths, context);
    if (present === undefined) {
      const why = 'nothing shows whether this kernel has nf_tables, and asking could load it';
      throw new Unavailable(
        'absent',
        why,
        'Let the exporter read /proc/kallsyms, or wait until kube-proxy has synced.',
      );
    }
    const { signal, history } = context;
    const network = await readNetwork(signal);
    const topology = describeTopology(network, history.lastKnown?.config?.clusterCidrs);
    const session = { ...boundedSession(signal), chainListMs: options.chainListMs ?? 0 };
    return new NodeTracer(new LiveKernel(paths, session, present, network, topology), paths, context, options);
  }

  private constructor(
    readonly kernel: LiveKernel,
    readonly paths: KernelPaths,
    readonly context: ReadContext,
    private readonly options: TracerOptions,
  ) {
    [this.cluster, this.signal] = [options.cluster, context.signal];
    this.#nodeIps = options.cluster?.node?.nodeIps ?? [];
    this.#stores = STORES[context.history.lastKnown?.mode ?? ''] ?? ALL_STORES;
  }

  async origins(family: Family): Promise<Origins> {
    const pods = await (this.#pods ??= this.#findPods());
    return new Origins(this.kernel, family, this.context.history.lastKnown?.config?.clusterCidrs ?? [], pods);
  }

  async #findPods(): Promise<Pods> {
    const { network, topology } = this.kernel;
    const runtimeBridges: string[] = [];
    for (const { table, hook } of topology.podBridges.length > 0 ? await this.kernel.baseChains('IPv4') : []) {
      if (table.name !== 'filter' || hook !== 'forward') continue;
      for (const chain of OWNERS.flatMap(({ runtimeChains }) => runtimeChains ?? []))
        for (const rule of await table.rules(chain)) runtimeBridges.push(requiredLink(rule, 'iifname') ?? '');
    }
    const { cluster: cache, candidates } = this.options;
    return findPods({ paths: this.paths, network, topology, cache, runtimeBridges, candidates }, this.context);
  }

  /** Those at which to try a NodePort, the likeliest first. */
  readonly nodeAddresses = (family: Family): readonly string[] => {
    const known = probeSetting(family, this.context, this.#nodeIps).nodePortAddresses;
    const held = known.filter((address) => this.kernel.linksHolding(addressBytes(address)).length > 0);
    if (held.length > 0) return held;
    const onUplinks = this.kernel.uplinks.flatMap((link) => this.kernel.addresses(family, link));
    return onUplinks.filter(({ global }) => global).map(({ address }) => addressText(address));
  };

  /** What kube-proxy has programmed: in its mode, or in any mode while that is not known. */
  listings(family: Family): Promise<FamilyListing[]> {
    if (!this.#listings.has(family)) this.#listings.set(family, this.#list(family));
    return this.#listings.get(family) ?? Promise.resolve([]);
  }

  /** kube-proxy serves Services here, and none leads to a backend. The rules that refuse one outlive a flush of nat. */
  async hasLostEveryService(): Promise<boolean> {
    if (this.#stores === ALL_STORES || replacingDataplane(this.context)) return false;
    for (const family of FAMILIES) {
      for (const listing of await this.listings(family)) {
        for (const key of listing.frontends.keys()) {
          if ((await this.resolve(listing, key)).backends.length > 0) return false;
          await this.kernel.pause();
        }
      }
    }
    return true;
  }

  async #list(family: Family): Promise<FamilyListing[]> {
    const { paths, context } = this;
    const listings: FamilyListing[] = [];
    const mayBeIpvs = this.#stores.length === 0 || this.#stores === ALL_STORES;
    if (mayBeIpvs && existsSync(`${paths.procfs}/net/ip_vs`))
      listings.push(...(await listIpvs(paths, [family], context)).values());
    const setting = { ...probeSetting(family, context, this.#nodeIps), nodePortAddresses: this.nodeAddresses(family) };
    const chains = await this.kernel.baseChains(family);
    for (const store of this.#stores) {
      const rules = await ProgrammedRules.read(
        await ownChains(chains.filter(({ table }) => table.store === store)),
        setting,
      );
      const { frontends } = rules;
      listings.push({
        frontends,
        describe: (key) => readLabel(frontends.get(key) ?? ''),
        resolve: (key) => rules.resolve(key),
      });
    }
    for (const { table } of chains) table.pin();
    return listings.filter(({ frontends }) => frontends.size > 0);
  }

  /** A frontend as the rules tell of it. A NodePort is tried at `nodeAddress`. */
  frontend(listing: FamilyListing, key: FrontendKey, nodeAddress?: string): ExplainedFrontend {
    const { family, protocol, address, port } = parseFrontendKey(key);
    const { service, portName, isClusterIp } = listing.describe(key);
    const kind = address === undefined ? 'NodePort' : isClusterIp ? 'ClusterIP' : 'external';
    return {
      protocol,
      address: address ?? nodeAddress ?? this.nodeAddresses(family)[0] ?? '',
      port,
      kind,
      service,
      portName,
    };
  }

  /** Where the rules lead a frontend's connections. */
  async resolve(listing: FamilyListing, key: FrontendKey): Promise<{ found: Programmed; backends: string[] }> {
    const found = await listing.resolve(key, this.context.signal);
    const onPaths = [found.external, found.internal].flatMap((each) =>
      each.kind === 'backends' ? unpackBackends(each.backends) : [],
    );
    const backends = [...new Set(onPaths)];
    await this.#noteRead(parseFrontendKey(key).family, backends.length);
    return { found, backends };
  }

  async subject(frontend: ExplainedFrontend, backends: readonly string[]): Promise<Subject> {
    const { localPods } = await this.origins(familyIn(frontend.address));
    const endpoints = backends.map((address) => {
      const host = hostOf(address);
      const local = localPods.isLocal(host) || this.kernel.linksHolding(addressBytes(host)).length > 0;
      return { address, state: 'programmed' as const, local };
    });
    return { frontend, endpoints };
  }

  async #noteRead(family: Family, backends: number): Promise<void> {
    this.#backendsKept += backends;
    if (this.#backendsKept < MOST_BACKENDS_KEPT) return;
    this.#backendsKept = 0;
    for (const table of new Set((await this.kernel.baseChains(family)).map((chain) => chain.table))) table.turn();
  }

  /** `chains` stand in for the kernel's. With `followed`, the other backends are left out. */
  async trace(
    { frontend, endpoints, record }: Subject,
    origin: Origin,
    { chains, followed }: { readonly chains?: readonly BaseChain[]; readonly followed?: readonly string[] } = {},
  ): Promise<Trace> {
    const family = familyIn(frontend.address);
    await this.#noteRead(family, endpoints.length);
    const origins = await this.origins(family);
    const backends = endpoints.filter(({ state }) => state !== 'not ready').map(({ address }) => address);
    const skipped = followed ? backends.filter((backend) => !followed.includes(backend)) : [];
    const alsoBackend = (branch: Branch): boolean => {
      const step = translationOf(stepsOf(branch));
      if (!step) return false;
      if (!isOwnChain(step.base.table, step.chain.name)) return isHandover(step, frontend, this.kernel, origins);
      // Without the API server's word, kube-proxy's own translations are taken to be right.
      return !record && this.#stores.includes(step.base.table.store);
    };
    return trace(this.kernel, {
      family,
      protocol: PROTOCOL_NUMBER[frontend.protocol],
      address: addressBytes(frontend.address),
      port: be16(frontend.port),
      origin,
      chains,
      backends: new Set(backends),
      skips: skipped.length > 0 ? new Set(skipped) : undefined,
      alsoBackend,
    });
  }
}
