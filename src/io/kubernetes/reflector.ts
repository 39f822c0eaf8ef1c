import { setTimeout as sleep } from 'node:timers/promises';
import type { KubernetesObject } from '@kubernetes/client-node';
import { MINUTE, SECOND } from '../../lib/duration.ts';
import { type ApiClient, ApiError, type Query, Silence } from './client.ts';
import { listObjects, type Resource, watchObjects } from './reads.ts';
import { keyOf } from './records.ts';

/** Where a collection's objects go. Keys are `namespace/name`. */
export interface Sink<Item> {
  /** `undefined` removes it. */
  set(key: string, object: Item | undefined): void;
  keys(): Iterable<string>;
}

export interface Collection<Item> extends Resource<Item> {
  readonly selectors: Query;
  /** A list of one name. It costs etcd a single key, and carries the current resource version like any other. */
  readonly probe: { readonly path: string; readonly name: string };
}

export const PACING = {
  firstRetryMs: SECOND,
  longestRetryMs: 30 * SECOND,
  /** A watch that says nothing for so long is opened afresh. Bookmarks come about once a minute. */
  silenceMs: 2.5 * MINUTE,
  /** How far a working watch may be behind a direct read. */
  lagMs: 15 * SECOND,
  /** The first pause between two lists that make up for a watch. */
  relistMs: MINUTE,
};
export type Pacing = typeof PACING;

const LONGEST_RETRY_AFTER_MS = 5 * MINUTE;
const SHORTEST_WATCH_SECONDS = 300;

export const jittered = (amount: number): number => amount * (1 + Math.random());

/** Undefined unless both are numbers, as they are wherever etcd or a stand-in for it is the store. */
function isOlder(version: string, than: string): boolean | undefined {
  return /^\d+$/.test(version) && /^\d+$/.test(than) ? BigInt(version) < BigInt(than) : undefined;
}

/** Keeps a sink equal to one collection: lists it, watches it, and lists again only when the watch cannot resume. */
export class Reflector<Item extends KubernetesObject = KubernetesObject> {
  listed = false;
  /** Since when no watch has been open, and the newest reason. */
  outage?: { since: number; error: unknown; attempts: number };
  /** The last in which a retry failed too. A load balancer that cuts idle connections causes none. */
  lastOutage?: { endedAt: number; lastedMs: number };
  /** The sink is known to hold every change made before this time. When an event arrives says nothing about that. */
  currentAsOf = -Infinity;
  /** The version that the API server had at some time, until the watch reaches it. */
  checkpoint?: { at: number; version: string };
  private version?: string;
  private distrustsCache = false;
  private retries = 0;
  private stopped = false;
  private attempt = new AbortController();

  constructor(
    private readonly client: ApiClient,
    private readonly collection: Collection<Item>,
    private readonly sink: Sink<Item>,
    private readonly pacing = PACING,
  ) {}

  /** Ends only when stopped, and never rejects. */
  async run(delayMs: number): Promise<void> {
    let pauseMs = delayMs;
    while (!this.stopped) {
      const { signal } = (this.attempt = new AbortController());
      try {
        await sleep(pauseMs, undefined, { signal });
        pauseMs = 0;
        if (await this.probe(signal)) this.forget();
        this.version ??= await this.list(signal);
        await this.watch(signal);
      } catch (error) {
        if (!signal.aborted) pauseMs = this.noteFailure(error);
      }
    }
  }

  /** Lists afresh from etcd, unless it is waiting to retry anyway. */
  relist(): void {
    this.forget();
    if (!this.outage) this.attempt.abort();
  }

  /**
   * Sets a checkpoint, and returns whether the API server's version has gone back, as when etcd is restored. A watch
   * does not tell: one from a future version is accepted, and stays silent.
   */
  async probe(signal: AbortSignal): Promise<boolean> {
    const [at, known] = [performance.now(), this.version];
    if (known === undefined) return false;
    const { kind, probe } = this.collection;
    const query = { fieldSelector: `metadata.name=${probe.name}` };
    const version = await listObjects(this.client, { kind, path: probe.path }, query, signal, () => {});
    if (isOlder(version, known)) return true;
    this.checkpoint = { at, version };
    this.passCheckpoint();
    return false;
  }

  private passCheckpoint(): void {
    const { checkpoint, version } = this;
    if (!checkpoint || version === undefined || isOlder(version, checkpoint.version) !== false) return;
    this.currentAsOf = Math.max(this.currentAsOf, checkpoint.at);
    this.checkpoint = undefined;
  }

  private forget(): void {
    this.version = undefined;
    this.checkpoint = undefined;
    this.distrustsCache = true;
  }

  stop(): void {
    this.stopped = true;
    this.attempt.abort();
  }

  private noteFailure(error: unknown): number {
    const { since = performance.now(), attempts = 0 } = this.outage ?? {};
    this.outage = { since, error, attempts: attempts + 1 };
    const refusal = error instanceof ApiError ? error : undefined;
    if (refusal?.status === 410) this.version = undefined;
    const backOffMs = Math.min(this.pacing.firstRetryMs * 2 ** this.retries++, this.pacing.longestRetryMs);
    return jittered(Math.max(backOffMs, Math.min(refusal?.retryAfterMs ?? 0, LONGEST_RETRY_AFTER_MS)));
  }

  private async list(signal: AbortSignal): Promise<string> {
    const [startedAt, consistent] = [performance.now(), this.distrustsCache];
    const gone = new Set(this.sink.keys());
    // Version 0 is served from the API server's cache, and spares etcd.
    const query = { ...this.collection.selectors, resourceVersion: consistent ? undefined : '0' };
    const version = await listObjects(this.client, this.collection, query, signal, (item) => {
      signal.throwIfAborted();
      const key = keyOf(item);
      gone.delete(key);
      this.sink.set(key, item);
    });
    signal.throwIfAborted();
    for (const key of gone) this.sink.set(key, undefined);
    this.listed = true;
    if (consistent) [this.currentAsOf, this.distrustsCache] = [startedAt, false];
    return version;
  }

  private async watch(signal: AbortSignal): Promise<void> {
    const query = {
      ...this.collection.selectors,
      allowWatchBookmarks: 'true',
      resourceVersion: this.version,
      timeoutSeconds: jittered(SHORTEST_WATCH_SECONDS).toFixed(),
    };
    let openedAt = Infinity;
    const onOpen = (): void => {
      openedAt = performance.now();
      const { since = openedAt, attempts = 0 } = this.outage ?? {};
      if (attempts > 1) this.lastOutage = { endedAt: openedAt, lastedMs: openedAt - since };
      this.outage = undefined;
    };
    try {
      const { silenceMs } = this.pacing;
      await watchObjects(this.client, this.collection, query, { signal, silenceMs, onOpen }, (type, object) => {
        signal.throwIfAborted();
        this.apply(type, object);
      });
    } catch (error) {
      // An idle collection may get no bookmarks, so silence is no failure. The next connection tells.
      if (!(error instanceof Silence)) throw error;
    } finally {
      if (performance.now() - openedAt > this.pacing.longestRetryMs) this.retries = 0;
    }
    if (performance.now() - openedAt < this.pacing.firstRetryMs) throw new Error('the watch ended at once');
  }

  private apply(type: string, object: Item): void {
    const version = object.metadata?.resourceVersion;
    if (!version) throw new RangeError('a watch event has no resource version');
    if (type !== 'BOOKMARK') this.sink.set(keyOf(object), type === 'DELETED' ? undefined : object);
    this.version = version;
    this.passCheckpoint();
  }
}
