// A number that changes with the node's rules, routes and links, and costs far less than a trace.
import { crc32 } from 'node:zlib';
import { FAMILIES } from '../../../lib/ip.ts';
import { readLinks } from '../interfaces.ts';
import { routeDump } from '../netlink/requests.ts';
import { netlink } from '../netlink/socket.ts';
import type { KernelPaths } from '../procfs.ts';
import { legacyTables, readLegacyTable, readShape } from '../rules/legacy.ts';
import { nftGeneration } from '../rules/nftables.ts';

/** From linux/rtnetlink.h. `timers` is the attribute that changes by itself. */
const DUMPS = [
  { what: 'listing addresses', type: 22, headerBytes: 8, timers: 6 },
  { what: 'listing routes', type: 26, headerBytes: 12, timers: 12 },
  { what: 'listing routing rules', type: 34, headerBytes: 12 },
  { what: 'listing rp_filter and forwarding', type: 82, headerBytes: 4 },
];
const SMALL_TABLE_BYTES = 2 ** 20;

export async function fingerprint(paths: KernelPaths, hasNftables: boolean, signal: AbortSignal): Promise<number> {
  const parts: unknown[] = [hasNftables && (await nftGeneration({ signal })), await readLinks(signal)];
  for (const family of FAMILIES) {
    for (const name of legacyTables(paths, family)) {
      const shape = await readShape(family, name);
      // A new policy leaves a table's shape as it was.
      const table =
        name !== 'nat' && shape.bytes < SMALL_TABLE_BYTES
          ? await readLegacyTable(paths, family, name, signal)
          : undefined;
      parts.push(
        shape,
        table?.baseChains.map(({ policy }) => policy),
      );
    }
  }
  let sum = crc32(JSON.stringify(parts));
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
