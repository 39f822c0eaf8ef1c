// Reports lasting faults to the API server, as a condition of this Node and as Events.
import { randomUUID } from 'node:crypto';
import type { Logger } from 'pino';
import { ConditionJudge, type ConditionTiming, conditionToWrite } from '../engine/node-report/condition.ts';
import { EventJudge, EventQueue } from '../engine/node-report/events.ts';
import { ApiClient } from '../io/kubernetes/client.ts';
import { Credentials } from '../io/kubernetes/credentials.ts';
import { NodeWriter } from '../io/kubernetes/node-writer.ts';
import { hasPodToken } from '../io/kubernetes/pod-token.ts';
import { Retrier, type WriteKind } from '../io/kubernetes/retrier.ts';
import { Servers } from '../io/kubernetes/servers.ts';
import { MINUTE, SECOND } from '../lib/duration.ts';
import type { Check } from '../model/check.ts';
import type { Assessment } from '../model/metric.ts';
import { CONDITION_TYPE, type NodeCondition, type NodeEvent } from '../model/node-report.ts';
import { UsageError } from '../lib/usage-error.ts';
import type { Settings } from './flags.ts';
import type { Wiring } from './wiring.ts';

type Listener = (assessment: Assessment) => void;

const CONDITION: WriteKind = { action: `set the Node condition ${CONDITION_TYPE}`, right: 'patch nodes/status' };
const EVENTS: WriteKind = { action: 'create Events', right: 'create events in the namespace default' };
const LONGEST_START_DELAY_MS = 10 * SECOND;

const nextHeartbeatMs = (): number => (8 + 4 * Math.random()) * MINUTE;

function reportCondition(
  writer: NodeWriter,
  retrier: Retrier,
  checks: readonly Check[],
  timing: ConditionTiming,
): Listener {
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

function reportEvents(
  writer: NodeWriter,
  retrier: Retrier,
  checks: readonly Check[],
  timing: ConditionTiming,
): Listener {
  const judge = new EventJudge(checks, timing.recoveryMs);
  const queue = new EventQueue<{ id: string; event: NodeEvent }>();
  return ({ findings, now }) => {
    queue.add(judge.judge(findings, now).map((event) => ({ id: randomUUID(), event })));
    const next = queue.next(now);
    if (next) retrier.offer(() => writer.createEvent(next.id, next.event).then(() => queue.sent(next, now)));
  };
}

function connect({ options, sources, scheduler }: Wiring, flag: string): ApiClient {
  if (!options.kubeconfig && !hasPodToken()) {
    throw new UsageError(`${flag} needs credentials for the API server: give --kubeconfig, or mount the pod's token.`);
  }
  const credentials = new Credentials(options.kubeconfig);
  const servers = new Servers(
    credentials,
    options.apiServer,
    () => scheduler.observe().history.lastKnown?.apiHosts ?? [],
  );
  // A bad kubeconfig or address is an error now, and not on the day of a fault.
  servers.pick();
  // The audit knows more ways to the API server.
  return sources.cluster?.client ?? new ApiClient(credentials, servers);
}

/** Throws if it has no credentials or no node name. After that, a failed write is only logged. */
export async function startNodeReporter(
  wiring: Wiring,
  settings: Settings,
  log: Logger,
  subscribe: (listener: Listener) => unknown,
): Promise<{ stop(): Promise<void> }> {
  const { checks, policy } = wiring.judging;
  const { intervalMs, graceMs } = wiring.options;
  const flag = settings['kubernetes.node-condition'] ? '--kubernetes.node-condition' : '--kubernetes.events';
  const client = connect(wiring, flag);
  // A guessed name could be another node's.
  if (!policy.nodeName) throw new UsageError(`${flag} needs this node's name: give --node-name, or set $NODE_NAME.`);

  const stopping = new AbortController();
  const writer = new NodeWriter(client, policy.nodeName, stopping.signal);
  const recoveryMs = 2 * intervalMs;
  const timing = { recoveryMs, settleMs: recoveryMs + 2 * Math.max(policy.staleAfterMs, graceMs) };
  // A DaemonSet's pods start together.
  const notBefore = performance.now() + Math.random() * Math.min(LONGEST_START_DELAY_MS, intervalMs);
  const retriers: Retrier[] = [];
  for (const [isOn, kind, report] of [
    [settings['kubernetes.node-condition'], CONDITION, reportCondition],
    [settings['kubernetes.events'], EVENTS, reportEvents],
  ] as const) {
    if (!isOn) continue;
    const retrier = new Retrier(kind, log, stopping.signal, notBefore);
    retriers.push(retrier);
    subscribe(report(writer, retrier, checks, timing));
  }
  return {
    // The condition stays as it is: the exporter that replaces this one takes it over.
    async stop() {
      stopping.abort();
      await Promise.all(retriers.map((retrier) => retrier.idle()));
    },
  };
}
