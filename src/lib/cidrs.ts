import { BlockList } from 'node:net';
import { canonicalIp, familyOf, ipFromBytes } from './ip.ts';

const TYPE = { IPv4: 'ipv4', IPv6: 'ipv6' } as const;

/** A test of whether an address lies in any of these ranges. Entries that are not ranges match nothing. */
export function inAnyCidr(cidrs: readonly string[]): (address: string) => boolean {
  if (cidrs.length === 0) return () => false;
  // Kept apart, since one list would find IPv4 addresses in ::/0.
  const lists = { IPv4: new BlockList(), IPv6: new BlockList() };
  for (const cidr of cidrs) {
    const [, network = '', length] = /^(.+)\/(\d{1,3})$/.exec(cidr) ?? [];
    const family = familyOf(network);
    if (family && Number(length) <= (family === 'IPv4' ? 32 : 128)) {
      lists[family].addSubnet(network, Number(length), TYPE[family]);
    }
  }
  return (address) => {
    const family = familyOf(address);
    return family !== undefined && lists[family].check(address, TYPE[family]);
  };
}

function bytesOf(canonical: string): Buffer {
  if (!canonical.includes(':')) return Buffer.from(canonical.split('.').map(Number));
  const [head = '', tail = ''] = canonical.split('::').map((half) =>
    half
      .split(':')
      .map((group) => group.padStart(4, '0'))
      .join(''),
  );
  return Buffer.from(head + tail.padStart(32 - head.length, '0'), 'hex');
}

/** One spelling for each range: `10.1.2.3/16` is `10.1.0.0/16`. Undefined if the text is not a range. */
export function canonicalCidr(cidr: string): string | undefined {
  const [, network = '', digits] = /^(.+)\/(\d{1,3})$/.exec(cidr) ?? [];
  const address = canonicalIp(network);
  const length = Number(digits);
  const bytes = address === undefined ? undefined : bytesOf(address);
  if (!bytes || length > bytes.length * 8) return undefined;
  const masked = bytes.map((byte, index) => byte & (0xff00 >> Math.min(8, Math.max(0, length - index * 8))));
  return `${ipFromBytes(Buffer.from(masked))}/${length}`;
}
