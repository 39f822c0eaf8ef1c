// Interfaces and their addresses, close to how `ip` writes them. The numbers are those of linux/if_link.h.
import type { Listing } from '../../../model/listing.ts';
import { decodeAddress, decodeLink } from '../interfaces.ts';
import { routeDump } from '../netlink/requests.ts';
import { collect } from '../netlink/socket.ts';
import { hardwareAddress, labelled, words } from './words.ts';

const LINK = { get: 18, headerBytes: 16, address: 1, mtu: 4, parent: 5, qdisc: 6, parentNamespace: 37, xdp: 43 };
const ADDRESS = { get: 22, headerBytes: 8 };
const XDP_ATTACHED = 2;

/** On a node whose pods come and go, a list with a hole is better than none. */
export const tolerantDump = (type: number, headerBytes: number, what: string): ReturnType<typeof routeDump> => ({
  ...routeDump(type, headerBytes, what),
  toleratesChange: true,
});

const LINKS = tolerantDump(LINK.get, LINK.headerBytes, 'listing interfaces');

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
    const parent = attributes.find(LINK.parent)?.u32();
    return words(
      `${link.index}: ${link.name}${parent ? `@${attributes.find(LINK.parentNamespace) ? `if${parent}` : nameOf(parent)}` : ''}`,
      link.up ? (link.running ? 'up' : 'up no-carrier') : 'down',
      labelled('type', link.kind),
      labelled('mtu', attributes.find(LINK.mtu)?.u32()),
      labelled('address', hardwareAddress(attributes.find(LINK.address))),
      labelled('qdisc', attributes.find(LINK.qdisc)?.text()),
      link.master && `master ${nameOf(link.master)}`,
      !link.arp && 'noarp',
      link.promiscuous && 'promiscuous',
      link.hairpin && 'hairpin',
      link.bridgeFilters.IPv4 && 'nf_call_iptables',
      link.bridgeFilters.IPv6 && 'nf_call_ip6tables',
      attributes.find(LINK.xdp)?.find(XDP_ATTACHED)?.u8() ? 'xdp' : undefined,
    );
  });
  for (const line of lines) out.line(line);
}

export async function listAddresses(out: Listing): Promise<void> {
  const nameOf = await linkNames(out.signal);
  const request = tolerantDump(ADDRESS.get, ADDRESS.headerBytes, 'listing addresses');
  for (const { index, address, prefixLength } of await collect(request, out.signal, decodeAddress))
    out.line(`${address}/${prefixLength} dev ${nameOf(index)}`);
}
