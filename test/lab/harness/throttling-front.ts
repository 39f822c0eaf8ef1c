import { readFileSync } from 'node:fs';
import { createServer as createHttpsServer } from 'node:https';
import { connect, createServer, type Server, type Socket } from 'node:net';
import type { Cluster } from './cluster.ts';
import { API_ADDRESS } from './environment.ts';
import { listen } from './http.ts';

/** Passes connections on to a port of the API server's address, or rejects each request as an overloaded one does. */
export class ThrottlingFront {
  url = '';
  private readonly server: Server;
  private readonly sockets = new Set<Socket>();
  private throttling = false;

  constructor(cluster: Cluster, upstreamPort: number) {
    const tls = { cert: readFileSync(cluster.caPath), key: readFileSync(cluster.keyPath) };
    const rejecter = createHttpsServer(tls, (_, response) => {
      response.writeHead(429, { 'retry-after': '1', 'content-type': 'text/plain; charset=utf-8' });
      response.end('Too many requests, please try again later.\n');
    });
    this.server = createServer((socket) => {
      this.sockets.add(socket.on('close', () => this.sockets.delete(socket)).on('error', () => {}));
      if (this.throttling) {
        rejecter.emit('connection', socket);
        return;
      }
      const upstream = connect(upstreamPort, API_ADDRESS).on('error', () => socket.destroy());
      socket.on('close', () => upstream.destroy());
      socket.pipe(upstream).pipe(socket);
    });
  }

  async start(): Promise<void> {
    this.url = `https://${API_ADDRESS}:${await listen(this.server, API_ADDRESS)}`;
  }

  /** Also closes the open connections, since a watch that is running is never throttled. */
  throttle(on: boolean): void {
    this.throttling = on;
    for (const socket of this.sockets) socket.destroy();
  }

  stop(): void {
    this.server.close();
    this.throttle(false);
  }
}
