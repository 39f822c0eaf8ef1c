// The node's listening sockets. They come from procfs, since asking sock_diag would load its modules.
import { createReadStream, existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { be16, type Bytes } from '../../../netfilter/bytes.ts';
import type { KernelPaths } from '../procfs.ts';

const [TCP_LISTEN, UDP_UNCONNECTED] = ['0A', '07'];
const IPV4_MAPPED = '\xff\xff'.padStart(12, '\0');

export interface Listener {
  readonly address: Bytes;
  readonly port: Bytes;
}

export async function readListeners(
  paths: KernelPaths,
  protocol: 'tcp' | 'udp',
  signal: AbortSignal,
): Promise<Listener[]> {
  const listeners: Listener[] = [];
  for (const path of [protocol, `${protocol}6`].map((name) => `${paths.procfs}/net/${name}`).filter(existsSync)) {
    const input = createReadStream(path, { encoding: 'latin1', signal, highWaterMark: 4096 });
    for await (const line of createInterface({ input })) {
      const [, hex, port = '', state] = /^ *\d+: (\w+):(\w+) \S+ (\w+)/.exec(line) ?? [];
      // Listeners come first, and after them may be a million connections.
      if (hex && protocol === 'tcp' && state !== TCP_LISTEN) break;
      if (!hex || (protocol === 'udp' && state !== UDP_UNCONNECTED)) continue;
      const address = Buffer.from(hex, 'hex').swap32().toString('latin1');
      listeners.push({
        address: address.startsWith(IPV4_MAPPED) ? address.slice(12) : address,
        port: be16(parseInt(port, 16)),
      });
    }
    input.destroy();
  }
  return listeners;
}
