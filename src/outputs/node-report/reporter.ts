// Reports lasting faults to the API server, as a condition of this Node and as Events.
import { randomUUID } from 'node:crypto';
import type { Logger } from 'pino';
import type { ApiClient } from '../../io/kubernetes/client.ts';
import { NodeWriter } from '../../io/kubernetes/node-writer.ts';
import { Retrier, type WriteKind } from '../../io/kubernetes/retrier.ts';
import { MINUTE, SECOND } from '../../lib/duration.ts';
import type { Check } from '../../model/check.ts';
import type { Assessment } from '../../model/metric.ts';
import { CONDITION_TYPE, type NodeCondition, type NodeEvent } from '../../model/node-report.ts';
import { ConditionJudge, type ConditionTiming, conditionToWrite } from './condition.ts';
import { EventJudge, EventQueue } from './events.ts';

export type Listener = (assessment: Assessment) => void;

const CONDITION: WriteKind = { action: `set the Node condition ${CONDITION_TYPE}`, right: 'patch nodes/status' };
const EVENTS: WriteKind = { action: 'create Events', right: 'create events in the namespace default' };
const LONGEST_START_DELAY_MS = 10 * SECOND;

const nextHeartbeatMs = (): number => (8 + 4 * Math.random()) * MINUTE;

function reportCondition(writer: NodeWriter, retrier: Retrier, { checks, timing }: ReporterOptions): Listener {
  const judge = new ConditionJudge(checks, timing);
  let stored: NodeCondition | undefined;
  let wasRead = false;
  let heartbeatMs = nextHeartbeatMs();
  return ({ findings, now }) => {
    const judged = judge.judge(findings, now, stored?.status);
    if (!wasRead) {
      return retrier.offer(async () => {
        stored = await writer.readCondition();
        wasRead = true;
      });
    }
    const condition = conditionToWrite(stored, judged, now, heartbeatMs);
    if (!condition) return;
    retrier.offer(async () => {
      // A write whose answer is lost may still have been stored, so a heartbeat stays due until one succeeds.
      stored &&= { ...stored, heartbeatAt: -Infinity };
      await writer.writeCondition(condition);
      [stored, heartbeatMs] = [condition, nextHeartbeatMs()];
    });
  };
}

function reportEvents(writer: NodeWriter, retrier: Retrier, { checks, timing }: ReporterOptions): Listener {
  const judge = new EventJudge(checks, timing.recoveryMs);
  const queue = new EventQueue<{ id: string; event: NodeEvent }>();
  return ({ findings, now }) => {
    queue.add(judge.judge(findings, now).map((event) => ({ id: randomUUID(), event })));
    const next = queue.next(now);
    if (next) retrier.offer(() => writer.createEvent(next.id, next.event).then(() => queue.sent(next, now)));
  };
}

interface ReporterOptions {
  readonly client: ApiClient;
  readonly nodeName: string;
  readonly condition: boolean;
  readonly events: boolean;
  readonly checks: readonly Check[];
  readonly timing: ConditionTiming;
  readonly intervalMs: number;
  readonly log: Logger;
  readonly subscribe: (listener: Listener) => unknown;
}

/** A failed write is only logged. */
export function reportToNode(options: ReporterOptions): { stop(): Promise<void> } {
  const { client, nodeName, intervalMs, log, subscribe } = options;
  const stopping = new AbortController();
  const writer = new NodeWriter(client, nodeName, stopping.signal);
  // A DaemonSet's pods start together.
  const notBefore = performance.now() + Math.random() * Math.min(LONGEST_START_DELAY_MS, intervalMs);
  const retriers: Retrier[] = [];
  function start(kind: WriteKind, report: typeof reportEvents): void {
    const retrier = new Retrier(kind, log, stopping.signal, notBefore);
    retriers.push(retrier);
    subscribe(report(writer, retrier, options));
  }
  if (options.condition) start(CONDITION, reportCondition);
  if (options.events) start(EVENTS, reportEvents);
  return {
    // The condition stays as it is: the exporter that replaces this one takes it over.
    async stop() {
      stopping.abort();
      await Promise.all(retriers.map((retrier) => retrier.idle()));
    },
  };
}
