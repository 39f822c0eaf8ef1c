// Asks the kernel whether a packet is in an ipset, as `ipset test` does. The numbers are those of linux/netfilter/ipset/ip_set.h.
import type { IpsetHeader } from '../../../model/kernel-facts.ts';
import { type Bytes, u8 } from '../../../netfilter/bytes.ts';
import type { IpsetQuery, IpsetSide } from '../../../netfilter/kernel.ts';
import { DATA, PROTOCOL, SET } from '../ipset.ts';
import { getSocketOption } from '../libc.ts';
import { attribute, be32 } from '../../../lib/netlink-attributes.ts';
import type { NetlinkRequest } from '../netlink/messages.ts';
import { FAMILY_NUMBER, familyFromNumber, NETFILTER_HEADER_BYTES, netfilterRequest } from '../netlink/requests.ts';
import { collect, netlink } from '../netlink/socket.ts';

const COMMAND = { test: 11, header: 12 };
const NETWORK_ORDER = 0x4000;
const [SO_IP_SET, GET_BY_INDEX] = [83, 7];
/** Not in the set, and outside a bitmap's range. */
const [ERR_EXIST, ERR_TYPE_SPECIFIC] = [4103, 4352];

export type IpsetInfo = Pick<IpsetHeader, 'name' | 'type' | 'family'>;

function request(command: number, name: string, ...attributes: Buffer[]): NetlinkRequest {
  const about = [attribute(SET.protocol, Buffer.from([PROTOCOL])), attribute(SET.name, name), ...attributes];
  return netfilterRequest({
    subsystem: 'ipset',
    command,
    dump: false,
    what: `asking ipset ${name}`,
    attributes: about,
  });
}

/** A rule that names the index proves that the module is loaded. */
export async function ipsetAt(index: number, signal: AbortSignal): Promise<IpsetInfo> {
  const buffer = Buffer.alloc(40);
  buffer.writeUInt32LE(GET_BY_INDEX, 0);
  buffer.writeUInt32LE(PROTOCOL, 4);
  buffer.writeUInt16LE(index, 8);
  await getSocketOption("asking for an ipset's name", FAMILY_NUMBER.IPv4, 0, SO_IP_SET, buffer);
  const [name = ''] = buffer.toString('utf8', 8).split('\0');
  const [info] = await collect(request(COMMAND.header, name), signal, (payload) => {
    const set = payload.after(NETFILTER_HEADER_BYTES);
    return { name, type: set.need(SET.type).text(), family: familyFromNumber(set.find(SET.family)?.u8()) };
  });
  return info ?? { name, type: '' };
}

const raw = (type: number, bytes: Bytes): Buffer => attribute(type, Buffer.from(bytes, 'latin1'));

/** Undefined for a part of the set's type, such as a hardware address, that the packet's side does not give. */
function encodePart(
  part: string,
  side: IpsetSide,
  query: IpsetQuery,
  isFirstAddress: boolean,
  isBitmap: boolean,
): Buffer[] | undefined {
  const { address, port, link } = side;
  if ((part === 'ip' || part === 'net') && address) {
    return [
      attribute(isFirstAddress ? DATA.ip : DATA.ip2, [raw((address.length === 4 ? 1 : 2) | NETWORK_ORDER, address)]),
    ];
  }
  if (part === 'port' && port)
    return [raw(DATA.port | NETWORK_ORDER, port), ...(isBitmap ? [] : [raw(DATA.protocol, u8(query.protocol))])];
  if (part === 'mark') return [attribute(DATA.mark | NETWORK_ORDER, be32(query.mark))];
  return part === 'iface' && link !== undefined ? [attribute(DATA.link, link)] : undefined;
}

export async function isInIpset(set: IpsetInfo, query: IpsetQuery, signal: AbortSignal): Promise<boolean | undefined> {
  const [method, type = ''] = set.type.split(':');
  const parts = type.split(',');
  if (method !== 'hash' && method !== 'bitmap') return undefined;
  if (parts.length > query.sides.length || (set.family ?? query.family) !== query.family) return false;
  if (set.type === 'bitmap:port' && query.protocol !== 6 && query.protocol !== 17) return false;
  const data: Buffer[] = [];
  for (const [at, part] of parts.entries()) {
    const encoded = encodePart(part, query.sides[at] ?? {}, query, at === 0, method === 'bitmap');
    if (!encoded) return undefined;
    data.push(...encoded);
  }
  try {
    await netlink(
      { ...request(COMMAND.test, set.name, attribute(SET.data, data)), acknowledged: true },
      signal,
      () => {},
    );
    return true;
  } catch (error) {
    const { errno = 0 } = error as { errno?: number };
    if (errno === ERR_EXIST || errno >= ERR_TYPE_SPECIFIC) return false;
    throw error;
  }
}
