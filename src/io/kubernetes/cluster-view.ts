import { setTimeout as sleep } from 'node:timers/promises';
import type { V1EndpointSlice, V1Node, V1Service } from '@kubernetes/client-node';
import { SECOND } from '../../lib/duration.ts';
import type { ApiClient, Query } from './client.ts';
import { ENDPOINT_SLICE, type Kind, NODE, SERVICE } from './protobuf/kinds.ts';
import { getObject, listObjects } from './reads.ts';
import { nodeRecord, SERVICE_NAME_LABEL, serviceRecord, sliceRecord } from './records.ts';
import type { Selectors, SliceRecord } from '../../model/kubernetes-records.ts';
import { type Collection, jittered, PACING, type Pacing, Reflector, type Sink } from './reflector.ts';
import { ClusterCache, type Confirmation } from '../../model/cluster-cache.ts';

export interface ViewOptions {
  readonly nodeName: string;
  readonly selectors: Selectors;
  readonly startDelayMs: number;
  /** Called after each object, and may stop the view. */
  onGrowth(bytes: number): void;
  readonly pacing?: Pacing;
}

const [CORE, DISCOVERY] = ['/api/v1', '/apis/discovery.k8s.io/v1'];
const LIST_WITHIN_MS = 30 * SECOND;
/** The pause between lists doubles up to this many times the first. */
const LONGEST_RELIST_PAUSE = 8;

const without = (labels: readonly string[]): string => labels.map((label) => `!${label}`).join(',');
const printSlices = (slices: readonly (SliceRecord | undefined)[]): string =>
  slices
    .flatMap((slice) => (slice ? [JSON.stringify(slice)] : []))
    .sort()
    .join();

async function eventually(holds: () => boolean, withinMs: number, signal: AbortSignal): Promise<boolean> {
  const deadline = performance.now() + withinMs;
  while (!holds() && performance.now() < deadline) await sleep(50, undefined, { signal });
  return holds();
}

/** Services, EndpointSlices and this Node, kept current by three watches. */
export class ClusterView {
  readonly cache = new ClusterCache();
  readonly reflectors: readonly [services: Reflector, slices: Reflector, node: Reflector];
  private readonly pacing: Pacing;
  private relists = { notBefore: -Infinity, pauseMs: 0 };

  constructor(
    private readonly client: ApiClient,
    readonly options: ViewOptions,
  ) {
    const { cache } = this;
    const { nodeName, selectors, pacing = PACING } = options;
    this.pacing = pacing;
    const into = <Item>(held: ReadonlyMap<string, unknown>, set: Sink<Item>['set']): Sink<Item> => ({
      keys: () => held.keys(),
      set(key, object) {
        set(key, object);
        options.onGrowth(cache.bytes);
      },
    });
    const services = into<V1Service>(cache.services, (key, one) => cache.setService(key, one && serviceRecord(one)));
    const slices = into<V1EndpointSlice>(cache.slices, (key, one) =>
      cache.setSlice(key, one && sliceRecord(one, nodeName)),
    );
    const node: Sink<V1Node> = {
      keys: () => [`/${nodeName}`],
      set(key, object) {
        if (key === `/${nodeName}`) cache.node = object && nodeRecord(object);
      },
    };
    const serviceQuery = { labelSelector: without(selectors.serviceLabels), fieldSelector: selectors.serviceFields };
    const sliceQuery = { labelSelector: without(selectors.sliceLabels) };
    const everywhere = <Item>(kind: Kind<Item>, api: string, resource: string, query: Query): Collection<Item> => ({
      kind,
      path: `${api}/${resource}`,
      selectors: query,
      probe: { path: `${api}/namespaces/default/${resource}`, name: 'kubernetes' },
    });
    const nodes = `${CORE}/nodes`;
    const thisNode = {
      kind: NODE,
      path: nodes,
      selectors: { fieldSelector: `metadata.name=${nodeName}` },
      probe: { path: nodes, name: nodeName },
    };
    this.reflectors = [
      new Reflector(client, everywhere(SERVICE, CORE, 'services', serviceQuery), services, pacing),
      new Reflector(client, everywhere(ENDPOINT_SLICE, DISCOVERY, 'endpointslices', sliceQuery), slices, pacing),
      new Reflector(client, thisNode, node, pacing),
    ];
    for (const reflector of this.reflectors) void reflector.run(options.startDelayMs);
  }

  get listed(): boolean {
    return this.reflectors.every(({ listed }) => listed);
  }

  /** The oldest that goes on. */
  get outage(): Reflector['outage'] {
    return this.reflectors.flatMap(({ outage }) => outage ?? []).sort((a, b) => a.since - b.since)[0];
  }

  /** Waits for the first lists, or until they have failed so many times. */
  async firstLists(attempts: number, withinMs: number, signal: AbortSignal): Promise<void> {
    await eventually(() => this.listed || (this.outage?.attempts ?? 0) >= attempts, withinMs, signal);
  }

  /**
   * Compares direct reads of these Services and of the Node with the watches, which are given time to catch up.
   * If any disagrees, everything is listed afresh. Throws if the API server does not answer.
   */
  async confirm(services: readonly string[], signal: AbortSignal): Promise<Confirmation> {
    const reads = [this.nodeAgrees(signal), ...services.map((service) => this.serviceAgrees(service, signal))];
    const [node, ...agrees] = await Promise.all(reads);
    const agreed = services.filter((_, index) => node && agrees[index]);
    const current = node === true && agreed.length === services.length;
    if (!current) this.relist();
    return { agreed, current };
  }

  /**
   * Works towards knowing every Service that existed at that time, which no GET by name can show, and returns the
   * time up to which they are known. The watch has `patienceMs` to reach a checkpoint before everything is listed.
   */
  async catchUp(at: number, patienceMs: number, signal: AbortSignal): Promise<number> {
    const [services, slices] = this.reflectors;
    if (services.currentAsOf >= at) return services.currentAsOf;
    const restored = !services.checkpoint && (await services.probe(signal));
    const now = performance.now();
    const overdue = services.checkpoint !== undefined && now - services.checkpoint.at >= patienceMs;
    if ((restored || overdue) && this.relist()) {
      // A Service that was missed has EndpointSlices that were missed too.
      await eventually(() => Math.min(services.currentAsOf, slices.currentAsOf) >= now, LIST_WITHIN_MS, signal);
    }
    return services.currentAsOf;
  }

  /** Returns false if it is too soon: whatever holds up this node's watches may hold up those of every node. */
  private relist(): boolean {
    const now = performance.now();
    const { notBefore, pauseMs: before } = this.relists;
    if (now < notBefore) return false;
    const longestMs = LONGEST_RELIST_PAUSE * this.pacing.relistMs;
    const pauseMs = now - notBefore > longestMs ? this.pacing.relistMs : Math.min(2 * before, longestMs);
    this.relists = { notBefore: now + jittered(pauseMs), pauseMs };
    for (const reflector of this.reflectors) reflector.relist();
    return true;
  }

  stop(): void {
    for (const reflector of this.reflectors) reflector.stop();
  }

  private async nodeAgrees(signal: AbortSignal): Promise<boolean> {
    const node = await getObject(this.client, { kind: NODE, path: `${CORE}/nodes/${this.options.nodeName}` }, signal);
    const direct = JSON.stringify(node && nodeRecord(node));
    return eventually(() => JSON.stringify(this.cache.node) === direct, this.pacing.lagMs, signal);
  }

  private async serviceAgrees(key: string, signal: AbortSignal): Promise<boolean> {
    const { cache, client } = this;
    const { nodeName, selectors } = this.options;
    const [namespace, name] = key.split('/');
    // Under churn the two never agree at one instant, but a working watch passes through the state that was read.
    const states = new Set<string | undefined>();
    const note = (changed: string): void => {
      if (changed === key) states.add(JSON.stringify(cache.services.get(key))).add(printSlices(cache.slicesOf(key)));
    };
    note(key);
    cache.listeners.add(note);
    try {
      const path = `${CORE}/namespaces/${namespace}/services/${name}`;
      const service = await getObject(client, { kind: SERVICE, path }, signal);
      const watched = service && !selectors.serviceLabels.some((label) => label in (service.metadata?.labels ?? {}));
      const slices: (SliceRecord | undefined)[] = [];
      const labelSelector = `${SERVICE_NAME_LABEL}=${name},${without(selectors.sliceLabels)}`;
      const inNamespace = { kind: ENDPOINT_SLICE, path: `${DISCOVERY}/namespaces/${namespace}/endpointslices` };
      await listObjects(client, inNamespace, { labelSelector }, signal, (slice) => {
        slices.push(sliceRecord(slice, nodeName));
      });
      const direct = [JSON.stringify(watched ? serviceRecord(service) : undefined), printSlices(slices)];
      return await eventually(() => direct.every((state) => states.has(state)), this.pacing.lagMs, signal);
    } finally {
      cache.listeners.delete(note);
    }
  }
}
