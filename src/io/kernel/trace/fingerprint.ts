// A number that changes with the node's links, addresses and routes, and costs far less than a trace.
import { crc32 } from 'node:zlib';
import { readLinks } from '../interfaces.ts';
import { ROUTE_LISTS, type RouteList, tolerantDump } from '../netlink/requests.ts';
import { netlink } from '../netlink/socket.ts';

/** From linux/rtnetlink.h. `timers` is the attribute that changes by itself. */
const DUMPS: [list: RouteList, timers?: number][] = [
  ['addresses', 6],
  ['routes', 12],
  ['routing rules'],
  ['rp_filter and forwarding'],
];

export async function fingerprint(signal: AbortSignal): Promise<number> {
  let sum = crc32(JSON.stringify(await readLinks(signal)));
  for (const [list, timers] of DUMPS) {
    const [, headerBytes] = ROUTE_LISTS[list];
    await netlink(tolerantDump(list), signal, (payload) => {
      const { buffer, start, end } = payload;
      const skipped = timers === undefined ? undefined : payload.after(headerBytes).find(timers);
      sum = crc32(buffer.subarray(start, skipped?.start ?? end), sum);
      if (skipped) sum = crc32(buffer.subarray(skipped.end, end), sum);
    });
  }
  return sum;
}
