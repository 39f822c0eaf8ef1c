// What conntrack shows of real connections to Services.
import { SECOND } from '../../lib/duration.ts';
import { FAMILIES, type Family, familyOf } from '../../lib/ip.ts';
import type { Protocol } from '../../lib/protocol.ts';
import type { Flow } from '../../model/flow.ts';
import { dumpFlows } from './flows.ts';
import { type KernelPaths, readSysctl } from './procfs.ts';

/** By then the client has sent its SYN a second time, and a healthy backend has long answered. */
const PATIENCE_MS = 2 * SECOND;
const MOST_ANSWERED = 20_000;

/** A frontend as a client addresses it. For a NodePort, the address is one of the node's. */
export interface Destination {
  readonly protocol: Protocol;
  readonly address: string;
  readonly port: number;
}

export type AnsweredFlow = Pick<Flow, 'id' | 'source' | 'replySource' | 'replySourcePort' | 'assured'>;

/** Tells how long ago a flow's timeout was last wound up, where its state shows what it was wound up to. */
export function flowAges(paths: KernelPaths): (flow: Flow) => number | undefined {
  const full = new Map<string, number>();
  return ({ protocol, tcpState, timeoutSeconds }) => {
    const name = protocol === 'UDP' ? 'udp_timeout' : tcpState && `tcp_timeout_${tcpState.toLowerCase()}`;
    if (!name || timeoutSeconds === undefined) return undefined;
    if (!full.has(name)) full.set(name, readSysctl(paths, `net/netfilter/nf_conntrack_${name}`) ?? NaN);
    const seconds = (full.get(name) ?? NaN) - timeoutSeconds;
    // A UDP stream has a longer timeout. The kernel rounds what is left down to whole seconds.
    return seconds >= 0 ? Math.max(0, seconds - 1) * SECOND : undefined;
  };
}

/** Of the flows without a reply, passes on the SYNs and DNS queries that have waited for some seconds. A refused SYN leaves no flow. */
export function onUnanswered(
  paths: KernelPaths,
  onFlow: (flow: Flow, waitedMs: number) => void | 'stop',
): (flow: Flow) => void | 'stop' {
  const ageOf = flowAges(paths);
  return (flow) => {
    const awaitsAnswer = flow.protocol === 'UDP' ? flow.destinationPort === 53 : flow.tcpState === 'SYN_SENT';
    const waitedMs = (awaitsAnswer && ageOf(flow)) || 0;
    return waitedMs >= PATIENCE_MS ? onFlow(flow, waitedMs) : undefined;
  };
}

function familiesOf(destinations: readonly Destination[]): Family[] {
  return FAMILIES.filter((family) => destinations.some(({ address }) => familyOf(address) === family));
}

function shared<Value>(values: readonly Value[]): Value | undefined {
  return new Set(values).size === 1 ? values[0] : undefined;
}

/**
 * The answered flows to each of these destinations. An entry can outlive its path by days, so only a flow whose `id`
 * an earlier complete call did not return is known to be recent.
 */
export async function answeredFlowsTo<Target extends Destination>(
  paths: KernelPaths,
  destinations: readonly Target[],
  signal: AbortSignal,
): Promise<{ flows: Map<Target, AnsweredFlow[]>; complete: boolean }> {
  const lists = new Map<string, AnsweredFlow[]>();
  const flows = new Map<Target, AnsweredFlow[]>();
  for (const each of destinations) {
    const key = `${each.protocol} ${each.address} ${each.port}`;
    const list = lists.get(key) ?? [];
    lists.set(key, list);
    flows.set(each, list);
  }
  const filter = {
    families: familiesOf(destinations),
    protocol: shared(destinations.map(({ protocol }) => protocol)),
    destinationPort: shared(destinations.map(({ port }) => port)),
    replied: true,
  };
  let kept = 0;
  const { complete } = await dumpFlows(paths, filter, signal, (flow) => {
    const { id, source, replySource, replySourcePort, assured } = flow;
    const list = lists.get(`${flow.protocol} ${flow.destination} ${flow.destinationPort}`);
    list?.push({ id, source, replySource, replySourcePort, assured });
    return list && ++kept === MOST_ANSWERED ? 'stop' : undefined;
  });
  return { flows, complete };
}
