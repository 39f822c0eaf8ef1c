// Every ipset, close to how `ipset save` writes it. The numbers are those of linux/netfilter/ipset/ip_set.h.
import type { Attribute } from '../../../lib/netlink-attributes.ts';
import { protocolFromNumber } from '../../../lib/protocol.ts';
import type { Listing } from '../../../model/listing.ts';
import { Unavailable } from '../../../model/reading.ts';
import { DATA, ipsetHeaders, listRequest, SET } from '../ipset.ts';
import { NETFILTER_HEADER_BYTES } from '../netlink/requests.ts';
import { netlink } from '../netlink/socket.ts';
import type { KernelPaths } from '../procfs.ts';
import { presenceOf } from '../subsystems.ts';
import { hardwareAddress, hex, labelled, network, words } from './words.ts';

const NO_MATCH = 4;

function memberText(member: Attribute): string {
  const range = (ip: number, cidr: number): string | undefined =>
    network(member.find(ip)?.children()[0], member.find(cidr)?.u8());
  const [port, protocol] = [member.find(DATA.port)?.be16(), member.find(DATA.protocol)?.u8()];
  const parts = [
    range(DATA.ip, DATA.cidr),
    protocol === undefined ? port : `${protocolFromNumber(protocol)?.toLowerCase() ?? protocol}:${port}`,
    range(DATA.ip2, DATA.cidr2),
    hardwareAddress(member.find(DATA.ether)),
    hex(member.find(DATA.mark)?.be32()),
    member.find(DATA.link)?.text(),
    member.find(DATA.set)?.text(),
  ];
  return words(
    parts.filter((part) => part !== undefined).join(),
    labelled('timeout', member.find(DATA.timeout)?.be32()),
    ((member.find(DATA.flags)?.be32() ?? 0) & NO_MATCH) !== 0 && 'nomatch',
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

  await netlink(listRequest('listing ipsets'), out.signal, (payload) => {
    const set = payload.after(NETFILTER_HEADER_BYTES);
    const name = set.need(SET.name).text();
    for (const member of set.find(SET.members)?.children() ?? []) out.line(`add ${name} ${memberText(member)}`);
  });
}
