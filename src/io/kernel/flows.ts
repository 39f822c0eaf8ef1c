// The entries of the conntrack table. The numbers are those of include/uapi/linux/netfilter/nfnetlink_conntrack.h.
import { SECOND } from '../../lib/duration.ts';
import type { Family } from '../../lib/ip.ts';
import { type Attribute, attribute, be32 } from '../../lib/netlink-attributes.ts';
import { type Protocol, PROTOCOL_NUMBER, protocolFromNumber } from '../../lib/protocol.ts';
import { errorCode } from '../../lib/text.ts';
import type { Flow } from '../../model/flow.ts';
import { Unavailable } from '../../model/reading.ts';
import type { NetlinkRequest } from './netlink/messages.ts';
import { familyFromNumber, NETFILTER_HEADER_BYTES, netfilterRequest } from './netlink/requests.ts';
import { netlink } from './netlink/socket.ts';
import type { KernelPaths } from './procfs.ts';
import { hasSubsystem } from './subsystems.ts';

const GET_FLOWS = 1;
const FLOW = { original: 1, reply: 2, status: 3, protocolInfo: 4, timeout: 7, id: 12, filter: 25, statusMask: 26 };
const TUPLE = { addresses: 1, transport: 2 };
const ADDRESSES = { IPv4: { source: 1, destination: 2 }, IPv6: { source: 3, destination: 4 } };
const TRANSPORT = { protocol: 1, sourcePort: 2, destinationPort: 3 };
const TCP_INFO = 1;
const TCP_STATE = 1;
const TCP_STATES: Partial<Record<number, Flow['tcpState']>> = {
  1: 'SYN_SENT',
  3: 'ESTABLISHED',
  7: 'TIME_WAIT',
  8: 'CLOSE',
};
const FILTER = { originalFields: 1, replyFields: 2 };
const FILTER_BY = { protocol: 1 << 3, destinationPort: 1 << 5 };
const [SEEN_REPLY, ASSURED] = [1 << 1, 1 << 2];

const TIME_LIMIT_MS = 20 * SECOND;

/** The kernel applies the protocol and port from 5.8, and `replied` from 5.15. Older ones send more. */
export interface FlowFilter {
  readonly families: readonly Family[];
  readonly protocol?: Protocol;
  /** The kernel applies it only together with a protocol. */
  readonly destinationPort?: number;
  readonly replied?: boolean;
}

/** Undefined for a flow that the filter leaves out, or of a protocol that no Service has. */
export function decodeFlow(payload: Attribute, filter: Omit<FlowFilter, 'families'>): Flow | undefined {
  const family = familyFromNumber(payload.u8());
  const flow = payload.after(NETFILTER_HEADER_BYTES);
  const original = flow.need(FLOW.original);
  const transport = original.need(TUPLE.transport);
  const protocol = protocolFromNumber(transport.need(TRANSPORT.protocol).u8());
  if (!family || !protocol || protocol !== (filter.protocol ?? protocol)) return undefined;
  const status = flow.need(FLOW.status).be32();
  const replied = (status & SEEN_REPLY) !== 0;
  const destinationPort = transport.need(TRANSPORT.destinationPort).be16();
  if (replied !== (filter.replied ?? replied) || destinationPort !== (filter.destinationPort ?? destinationPort)) {
    return undefined;
  }

  const addresses = original.need(TUPLE.addresses);
  const reply = flow.need(FLOW.reply);
  const replyAddresses = reply.need(TUPLE.addresses);
  const destination = addresses.need(ADDRESSES[family].destination).ip();
  const replySource = replyAddresses.need(ADDRESSES[family].source).ip();
  const replySourcePort = reply.need(TUPLE.transport).need(TRANSPORT.sourcePort).be16();
  return {
    family,
    protocol,
    id: flow.need(FLOW.id).be32(),
    timeoutSeconds: flow.find(FLOW.timeout)?.be32(),
    tcpState: TCP_STATES[flow.find(FLOW.protocolInfo)?.find(TCP_INFO)?.find(TCP_STATE)?.u8() ?? 0],
    translated: replySource !== destination || replySourcePort !== destinationPort,
    replied,
    assured: (status & ASSURED) !== 0,
    source: addresses.need(ADDRESSES[family].source).ip(),
    sourcePort: transport.need(TRANSPORT.sourcePort).be16(),
    destination,
    destinationPort,
    replySource,
    replySourcePort,
    replyDestination: replyAddresses.need(ADDRESSES[family].destination).ip(),
  };
}

function filterAttributes({ protocol, destinationPort, replied }: Omit<FlowFilter, 'families'>): Buffer[] {
  const status =
    replied === undefined
      ? []
      : [attribute(FLOW.status, be32(replied ? SEEN_REPLY : 0)), attribute(FLOW.statusMask, be32(SEEN_REPLY))];
  if (!protocol) return status;
  const transport = [attribute(TRANSPORT.protocol, Buffer.from([PROTOCOL_NUMBER[protocol]]))];
  let fields = FILTER_BY.protocol;
  if (destinationPort !== undefined) {
    transport.push(attribute(TRANSPORT.destinationPort, be32(destinationPort).subarray(2)));
    fields |= FILTER_BY.destinationPort;
  }
  return [
    attribute(FLOW.original, [attribute(TUPLE.transport, transport)]),
    attribute(FLOW.filter, [
      attribute(FILTER.originalFields, Buffer.from([fields, 0, 0, 0])),
      attribute(FILTER.replyFields, Buffer.alloc(4)),
    ]),
    ...status,
  ];
}

export function flowsRequest(family: Family, filter: Omit<FlowFilter, 'families'>): NetlinkRequest {
  const request = netfilterRequest({
    subsystem: 'conntrack',
    command: GET_FLOWS,
    what: 'listing conntrack flows',
    dump: true,
    family,
    attributes: filterAttributes(filter),
  });
  // The kernel may search millions of other flows between two answers.
  return { ...request, offThread: true };
}

/** Streams the flows, keeping none. The dump is not `complete` if `onFlow`, the signal or the time limit ended it. */
export async function dumpFlows(
  paths: KernelPaths,
  filter: FlowFilter,
  signal: AbortSignal,
  onFlow: (flow: Flow) => void | 'stop',
): Promise<{ complete: boolean }> {
  if (!(await hasSubsystem(paths, 'conntrack'))) {
    throw new Unavailable('absent', 'the nf_conntrack_netlink module is not loaded');
  }
  const endsAt = performance.now() + TIME_LIMIT_MS;
  let complete = true;
  const onMessage = (payload: Attribute): 'stop' | undefined => {
    const flow = decodeFlow(payload, filter);
    if ((flow && onFlow(flow) === 'stop') || performance.now() > endsAt) complete = false;
    return complete ? undefined : 'stop';
  };
  try {
    for (const family of filter.families) {
      if (!complete) break;
      await netlink(flowsRequest(family, filter), signal, onMessage).catch((error: unknown) => {
        const refusedFilter = ['EINVAL', 'EOPNOTSUPP', 'ENOTSUP'].includes(errorCode(error) ?? '');
        if (!refusedFilter) throw error;
        return netlink(flowsRequest(family, {}), signal, onMessage);
      });
    }
  } catch (error) {
    if (!signal.aborted) throw error;
    complete = false;
  }
  return { complete };
}
