// A number that changes with the node's links, addresses and routes, and costs far less than a trace.
import { crc32 } from 'node:zlib';
import { readLinks } from '../interfaces.ts';
import { routeDump } from '../netlink/requests.ts';
import { netlink } from '../netlink/socket.ts';

/** From linux/rtnetlink.h. `timers` is the attribute that changes by itself. */
const DUMPS = [
  { what: 'listing addresses', type: 22, headerBytes: 8, timers: 6 },
  { what: 'listing routes', type: 26, headerBytes: 12, timers: 12 },
  { what: 'listing routing rules', type: 34, headerBytes: 12 },
  { what: 'listing rp_filter and forwarding', type: 82, headerBytes: 4 },
];

export async function fingerprint(signal: AbortSignal): Promise<number> {
  let sum = crc32(JSON.stringify(await readLinks(signal)));
  for (const { what, type, headerBytes, timers } of DUMPS) {
    await netlink({ ...routeDump(type, headerBytes, what), toleratesChange: true }, signal, (payload) => {
      const { buffer, start, end } = payload;
      const skipped = timers === undefined ? undefined : payload.after(headerBytes).find(timers);
      sum = crc32(buffer.subarray(start, skipped?.start ?? end), sum);
      if (skipped) sum = crc32(buffer.subarray(skipped.end, end), sum);
    });
  }
  return sum;
}
