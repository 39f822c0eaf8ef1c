// The UDP entries of the conntrack table. The numbers are those of include/uapi/linux/netfilter/nfnetlink_conntrack.h.
import { SECOND } from '../../lib/duration.ts';
import { FAMILIES, type Family } from '../../lib/ip.ts';
import { PROTOCOL_NUMBER } from '../../lib/protocol.ts';
import { errorCode } from '../../lib/text.ts';
import { Unavailable } from '../../model/reading.ts';
import { type Attribute, attribute } from '../../lib/netlink-attributes.ts';
import type { NetlinkRequest } from './netlink/messages.ts';
import { familyFromNumber, NETFILTER_HEADER_BYTES, netfilterRequest } from './netlink/requests.ts';
import { netlink } from './netlink/socket.ts';
import type { KernelPaths } from './procfs.ts';
import { hasSubsystem } from './subsystems.ts';

const GET_FLOWS = 1;
const FLOW = { original: 1, reply: 2, status: 3, timeout: 7, id: 12, filter: 25 };
const TUPLE = { addresses: 1, transport: 2 };
const ADDRESSES = { IPv4: { source: 1, destination: 2 }, IPv6: { source: 3, destination: 4 } };
const TRANSPORT = { protocol: 1, sourcePort: 2, destinationPort: 3 };
const FILTER = { originalFields: 1, replyFields: 2 };
const FILTER_BY_PROTOCOL = 1 << 3;
const SEEN_REPLY = 1 << 1;

const TIME_LIMIT_MS = 20 * SECOND;

export interface UdpFlow {
  family: Family;
  id: number;
  /** What is left of it. Each packet winds it up again. */
  timeoutSeconds: number;
  /** The answers come from elsewhere than the destination. IPVS does that without setting the kernel's NAT bit. */
  translated: boolean;
  replied: boolean;
  source: string;
  sourcePort: number;
  destination: string;
  destinationPort: number;
  /** The backend, for a translated flow. */
  replySource: string;
  replySourcePort: number;
}

/** Undefined for a flow of another protocol, or an offloaded one whose timeout the kernel does not give. */
export function decodeUdpFlow(payload: Attribute): UdpFlow | undefined {
  const family = familyFromNumber(payload.u8());
  const flow = payload.after(NETFILTER_HEADER_BYTES);
  const original = flow.need(FLOW.original);
  const transport = original.need(TUPLE.transport);
  if (!family || transport.need(TRANSPORT.protocol).u8() !== PROTOCOL_NUMBER.UDP) return undefined;

  const timeoutSeconds = flow.find(FLOW.timeout)?.be32();
  if (timeoutSeconds === undefined) return undefined;

  const addresses = original.need(TUPLE.addresses);
  const reply = flow.need(FLOW.reply);
  const destination = addresses.need(ADDRESSES[family].destination).ip();
  const destinationPort = transport.need(TRANSPORT.destinationPort).be16();
  const replySource = reply.need(TUPLE.addresses).need(ADDRESSES[family].source).ip();
  const replySourcePort = reply.need(TUPLE.transport).need(TRANSPORT.sourcePort).be16();
  return {
    family,
    id: flow.need(FLOW.id).be32(),
    timeoutSeconds,
    translated: replySource !== destination || replySourcePort !== destinationPort,
    replied: (flow.need(FLOW.status).be32() & SEEN_REPLY) !== 0,
    source: addresses.need(ADDRESSES[family].source).ip(),
    sourcePort: transport.need(TRANSPORT.sourcePort).be16(),
    destination,
    destinationPort,
    replySource,
    replySourcePort,
  };
}

/** Kernels before 5.8 ignore the filter, and send every flow of the family. */
export function udpFlowsRequest(family: Family, filtered: boolean): NetlinkRequest {
  const protocol = attribute(TRANSPORT.protocol, Buffer.from([PROTOCOL_NUMBER.UDP]));
  const filter = [
    attribute(FLOW.original, [attribute(TUPLE.transport, [protocol])]),
    attribute(FLOW.filter, [
      attribute(FILTER.originalFields, Buffer.from([FILTER_BY_PROTOCOL, 0, 0, 0])),
      attribute(FILTER.replyFields, Buffer.alloc(4)),
    ]),
  ];
  const attributes = filtered ? filter : [];
  const what = 'listing UDP flows';
  const request = netfilterRequest({
    subsystem: 'conntrack',
    command: GET_FLOWS,
    what,
    dump: true,
    family,
    attributes,
  });
  // The kernel may search millions of other flows between two answers.
  return { ...request, offThread: true };
}

/** Streams the flows, keeping none. The dump is not `complete` if `onFlow`, the signal or the time limit ended it. */
export async function dumpUdpFlows(
  paths: KernelPaths,
  signal: AbortSignal,
  onFlow: (flow: UdpFlow) => void | 'stop',
  families: readonly Family[] = FAMILIES,
): Promise<{ complete: boolean }> {
  if (!(await hasSubsystem(paths, 'conntrack'))) {
    throw new Unavailable('absent', 'the nf_conntrack_netlink module is not loaded');
  }
  const endsAt = performance.now() + TIME_LIMIT_MS;
  let complete = true;
  const onMessage = (payload: Attribute): 'stop' | undefined => {
    const flow = decodeUdpFlow(payload);
    if ((flow && onFlow(flow) === 'stop') || performance.now() > endsAt) complete = false;
    return complete ? undefined : 'stop';
  };
  try {
    for (const family of families) {
      if (!complete) break;
      await netlink(udpFlowsRequest(family, true), signal, onMessage).catch((error: unknown) => {
        const refusedFilter = ['EINVAL', 'EOPNOTSUPP', 'ENOTSUP'].includes(errorCode(error) ?? '');
        if (!refusedFilter) throw error;
        return netlink(udpFlowsRequest(family, false), signal, onMessage);
      });
    }
  } catch (error) {
    if (!signal.aborted) throw error;
    complete = false;
  }
  return { complete };
}
