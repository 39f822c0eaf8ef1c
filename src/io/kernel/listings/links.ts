// Interfaces and their addresses, close to how `ip` writes them. The numbers are those of linux/if_link.h.
import type { Listing } from '../../../model/listing.ts';
import { decodeAddress, decodeLink, LINK } from '../interfaces.ts';
import { tolerantDump } from '../netlink/requests.ts';
import { collect } from '../netlink/socket.ts';
import { hardwareAddress, labelled, words } from './words.ts';

const [QDISC, XDP, XDP_ATTACHED] = [6, 43, 2];
const LINKS = tolerantDump('interfaces');

/** Gives an interface's name by its index. */
export async function linkNames(signal: AbortSignal): Promise<(index: number) => string> {
  const names = new Map((await collect(LINKS, signal, decodeLink)).map(({ index, name }) => [index, name]));
  return (index) => names.get(index) ?? `if${index}`;
}

export async function listLinks(out: Listing): Promise<void> {
  const nameOf = await linkNames(out.signal);
  const lines = await collect(LINKS, out.signal, (payload) => {
    const link = decodeLink(payload);
    const attributes = payload.after(LINK.headerBytes);
    const parent = attributes.find(LINK.peer)?.u32();
    return words(
      `${link.index}: ${link.name}${parent ? `@${link.otherEnd ? `if${parent}` : nameOf(parent)}` : ''}`,
      link.up ? (link.running ? 'up' : 'up no-carrier') : 'down',
      labelled('type', link.kind),
      labelled('mtu', link.mtu),
      labelled('address', hardwareAddress(attributes.find(LINK.hardware))),
      labelled('qdisc', attributes.find(QDISC)?.text()),
      link.master && `master ${nameOf(link.master)}`,
      !link.arp && 'noarp',
      link.promiscuous && 'promiscuous',
      link.hairpin && 'hairpin',
      link.bridgeFilters.IPv4 && 'nf_call_iptables',
      link.bridgeFilters.IPv6 && 'nf_call_ip6tables',
      attributes.find(XDP)?.find(XDP_ATTACHED)?.u8() ? 'xdp' : undefined,
    );
  });
  for (const line of lines) out.line(line);
}

export async function listAddresses(out: Listing): Promise<void> {
  const nameOf = await linkNames(out.signal);
  for (const { index, address, prefixLength } of await collect(tolerantDump('addresses'), out.signal, decodeAddress))
    out.line(`${address}/${prefixLength} dev ${nameOf(index)}`);
}
