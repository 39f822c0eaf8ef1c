// Wires the Node condition and Events to the flags and the API server.
import type { Logger } from 'pino';
import { ApiClient } from '../io/kubernetes/client.ts';
import { Credentials } from '../io/kubernetes/credentials.ts';
import { hasPodToken } from '../io/kubernetes/pod-token.ts';
import { Servers } from '../io/kubernetes/servers.ts';
import { UsageError } from '../lib/usage-error.ts';
import { type Listener, reportToNode } from '../outputs/node-report/reporter.ts';
import type { Settings } from './flags.ts';
import type { Wiring } from './wiring.ts';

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

  const recoveryMs = 2 * intervalMs;
  return reportToNode({
    client,
    nodeName: policy.nodeName,
    condition: settings['kubernetes.node-condition'],
    events: settings['kubernetes.events'],
    checks,
    timing: { recoveryMs, settleMs: recoveryMs + 2 * Math.max(policy.staleAfterMs, graceMs) },
    intervalMs,
    log,
    subscribe,
  });
}
