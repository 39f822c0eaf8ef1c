// A reset to a SYN deletes its conntrack entry at once, so a refusal can be seen only as it happens.
import type { Flow } from '../../../model/flow.ts';
import { decodeFlow } from '../flows.ts';
import { NETLINK_NETFILTER } from '../netlink/requests.ts';
import { overhear } from '../netlink/socket.ts';
import type { KernelPaths } from '../procfs.ts';
import { hasSubsystem } from '../subsystems.ts';

const DESTROY_EVENTS = 0x4;
const REFUSALS_WATCHED_MS = 600;

/** Streams the TCP flows that are refused in the next moment. Kernels before 5.11 do not tell them from those that time out. */
export async function watchRefusedFlows(
  paths: KernelPaths,
  signal: AbortSignal,
  onFlow: (flow: Flow) => void,
): Promise<void> {
  if (!(await hasSubsystem(paths, 'conntrack'))) return;
  const subscription = {
    protocol: NETLINK_NETFILTER,
    what: 'watching conntrack',
    groups: DESTROY_EVENTS,
    forMs: REFUSALS_WATCHED_MS,
  };
  await overhear(subscription, signal, (payload) => {
    const flow = decodeFlow(payload, { protocol: 'TCP', replied: false });
    if (flow?.timeoutSeconds) onFlow(flow);
  });
}
