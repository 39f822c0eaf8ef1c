// Every ipset, close to how `ipset save` writes it. The numbers are those of linux/netfilter/ipset/ip_set.h.
import { type Attribute, attribute } from '../../../lib/netlink-attributes.ts';
import { protocolFromNumber } from '../../../lib/protocol.ts';
import type { Listing } from '../../../model/listing.ts';
import { Unavailable } from '../../../model/reading.ts';
import { ipsetHeaders } from '../ipset.ts';
import { NETFILTER_HEADER_BYTES, netfilterRequest } from '../netlink/requests.ts';
import { netlink } from '../netlink/socket.ts';
import type { KernelPaths } from '../procfs.ts';
import { presenceOf } from '../subsystems.ts';
import { hardwareAddress, hex, labelled, words } from './words.ts';

const [PROTOCOL, LIST, NO_MATCH] = [6, 7, 4];
const SET = { protocol: 1, name: 2, members: 8 };
const MEMBER = {
  ip: 1,
  cidr: 3,
  port: 4,
  timeout: 6,
  protocol: 7,
  flags: 8,
  mark: 10,
  ether: 17,
  set: 18,
  ip2: 20,
  cidr2: 21,
  link: 23,
};

function memberText(member: Attribute): string {
  const network = (ip: number, cidr: number): string | undefined => {
    const [address, length] = [member.find(ip)?.children()[0], member.find(cidr)?.u8()];
    return (
      address && (length === undefined || length === address.length * 8 ? address.ip() : `${address.ip()}/${length}`)
    );
  };
  const [port, protocol] = [member.find(MEMBER.port)?.be16(), member.find(MEMBER.protocol)?.u8()];
  const parts = [
    network(MEMBER.ip, MEMBER.cidr),
    protocol === undefined ? port : `${protocolFromNumber(protocol)?.toLowerCase() ?? protocol}:${port}`,
    network(MEMBER.ip2, MEMBER.cidr2),
    hardwareAddress(member.find(MEMBER.ether)),
    hex(member.find(MEMBER.mark)?.be32()),
    member.find(MEMBER.link)?.text(),
    member.find(MEMBER.set)?.text(),
  ];
  return words(
    parts.filter((part) => part !== undefined).join(),
    labelled('timeout', member.find(MEMBER.timeout)?.be32()),
    ((member.find(MEMBER.flags)?.be32() ?? 0) & NO_MATCH) !== 0 && 'nomatch',
  );
}

export async function listIpsets(out: Listing, paths: KernelPaths): Promise<void> {
  const present = await presenceOf(paths, 'ipset');
  if (!present)
    throw new Unavailable(
      'absent',
      present === false ? 'the ip_set module is not loaded' : 'nothing shows that the ip_set module is loaded',
    );
  const headers = await ipsetHeaders(out.signal);
  if (headers.length === 0) throw new Unavailable('absent', 'the node has no ipset');
  for (const { name, type, family, entries, limit } of headers)
    out.line(words('set', name, type, family, labelled('entries', entries), labelled('limit', limit)));

  const attributes = [attribute(SET.protocol, Buffer.from([PROTOCOL]))];
  const request = netfilterRequest({
    subsystem: 'ipset',
    command: LIST,
    dump: true,
    what: 'listing ipsets',
    attributes,
  });
  await netlink(request, out.signal, (payload) => {
    const set = payload.after(NETFILTER_HEADER_BYTES);
    const name = set.need(SET.name).text();
    for (const member of set.find(SET.members)?.children() ?? []) out.line(`add ${name} ${memberText(member)}`);
  });
}
