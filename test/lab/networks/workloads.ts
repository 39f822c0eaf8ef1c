// What runs in pods: a DNS server, and a client that keeps calling.
import type { Daemon, Host } from '../harness/index.ts';

export interface Target {
  address: string;
  port: number;
  protocol: 'TCP' | 'UDP';
}

const socketType = (address: string) => (address.includes(':') ? 'udp6' : 'udp4');

/** Answers a query with NXDOMAIN, and anything too short to be one with its own address, as `sendUdp` expects. */
export async function serveDns(host: Host, address: string): Promise<void> {
  const server = host.spawnScript(
    'dns',
    `import { createSocket } from 'node:dgram';
    const socket = createSocket('${socketType(address)}', (query, from) => {
      if (query.length >= 12) query.writeUInt16BE(0x8183, 2);
      socket.send(query.length >= 12 ? query : '${address}', from.port, from.address, () => {});
    });
    socket.bind(53, '${address}', () => console.log('Ready.'));`,
  );
  await server.waitFor(`${host.name} to listen`, () => server.log().includes('Ready.'));
}

/** A query for the address of `web`. */
const QUERY = '123401000001000000000000037765620000010001';
let clients = 0;

/** Opens a new flow to each target at every interval, for half an hour at most. */
export function startClient(host: Host, targets: Target[], interval: number): Daemon {
  return host.spawnScript(
    `traffic-${++clients}`,
    `import { createSocket } from 'node:dgram';
    import { connect } from 'node:net';
    setTimeout(process.exit, 1_800_000);
    setInterval(() => {
      for (const { address, port, protocol } of ${JSON.stringify(targets)}) {
        if (protocol === 'TCP') {
          const socket = connect(port, address, () => socket.end()).resume();
          socket.on('error', () => {}).setTimeout(1500, () => socket.destroy());
        } else {
          const socket = createSocket(address.includes(':') ? 'udp6' : 'udp4').on('error', () => {});
          socket.send(Buffer.from('${QUERY}', 'hex'), port, address, () => {});
          setTimeout(() => socket.close(), 1500);
        }
      }
    }, ${interval});`,
  );
}
