// The exporter's only writes: one condition of its own Node, and Events about that Node.
import { SECOND } from '../../lib/duration.ts';
import { CONDITION_TYPE, type ConditionState, type NodeCondition, type NodeEvent } from '../../model/node-report.ts';
import { type ApiClient, ApiError } from './client.ts';

const COMPONENT = 'kube-proxy-exporter';

interface StoredCondition extends Partial<ConditionState> {
  readonly type: string;
  readonly lastTransitionTime?: string | null;
  readonly lastHeartbeatTime?: string | null;
}

export class NodeWriter {
  /** Kept as it was stored, since the clock's offset is known only to the second and would make it wander. */
  #transition?: { at: number; time: string };

  constructor(
    private readonly client: ApiClient,
    private readonly nodeName: string,
    private readonly signal: AbortSignal,
  ) {}

  /** An empty patch stores nothing and returns the Node, so the exporter needs no right to read nodes. */
  async readCondition(): Promise<NodeCondition | undefined> {
    const node = (await this.#patchStatus({})) as { status?: { conditions?: StoredCondition[] } };
    const stored = node.status?.conditions?.find(({ type }) => type === CONDITION_TYPE);
    if (!stored?.status || !stored.lastTransitionTime) return undefined;
    const { status, reason = '', message = '', lastTransitionTime, lastHeartbeatTime } = stored;
    const at = (time: string): number => Date.parse(time) - this.client.clockOffsetMs;
    this.#transition = { at: at(lastTransitionTime), time: lastTransitionTime };
    const heartbeatAt = Math.min(at(lastHeartbeatTime ?? lastTransitionTime), performance.now());
    return { status, reason, message, transitionAt: this.#transition.at, heartbeatAt };
  }

  async writeCondition({ status, reason, message, transitionAt, heartbeatAt }: NodeCondition): Promise<void> {
    if (this.#transition?.at !== transitionAt) this.#transition = { at: transitionAt, time: this.#time(transitionAt) };
    const times = { lastTransitionTime: this.#transition.time, lastHeartbeatTime: this.#time(heartbeatAt) };
    await this.#patchStatus({ status: { conditions: [{ type: CONDITION_TYPE, status, reason, message, ...times }] } });
  }

  /** A second attempt with the same `id` makes no second Event. */
  async createEvent(id: string, { type, reason, message, at }: NodeEvent): Promise<void> {
    const { nodeName } = this;
    const body = {
      metadata: { name: `${COMPONENT}.${id}` },
      // `kubectl describe node` omits an Event without a uid, and takes the Node's name for one.
      involvedObject: { apiVersion: 'v1', kind: 'Node', name: nodeName, uid: nodeName },
      type,
      reason,
      message,
      source: { component: COMPONENT, host: nodeName },
      firstTimestamp: this.#time(at),
      lastTimestamp: this.#time(at),
      count: 1,
    };
    const write = { method: 'POST', contentType: 'application/json', body } as const;
    try {
      // The Events of an object that has no namespace belong in `default`.
      await this.client.write('/api/v1/namespaces/default/events', write, this.signal);
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 409)) throw error;
    }
  }

  /** A strategic merge joins conditions by their type, and so leaves the others as they are. */
  #patchStatus(body: object): Promise<unknown> {
    const write = { method: 'PATCH', contentType: 'application/strategic-merge-patch+json', body } as const;
    return this.client.write(`/api/v1/nodes/${encodeURIComponent(this.nodeName)}/status`, write, this.signal);
  }

  /** By the API server's clock, since the node's may be wrong. */
  #time(at: number): string {
    return new Date(Math.floor((at + this.client.clockOffsetMs) / SECOND) * SECOND).toISOString().replace('.000', '');
  }
}
