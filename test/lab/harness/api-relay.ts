import { readFileSync } from 'node:fs';
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import http2 from 'node:http2';
import https from 'node:https';
import type { Socket } from 'node:net';
import type { Cluster } from './cluster.ts';
import { API_ADDRESS } from './environment.ts';
import { listen } from './http.ts';

const ALL_NAMESPACES = /^(\/api\/v1|\/apis\/discovery\.k8s\.io\/v1)\/(services|endpoints|endpointslices)(?=\?|$)/;
const ANY_LIST = /\/(services|endpoints|endpointslices)(\?|$)/;
const NOT_FORWARDED = /^(:.*|connection|keep-alive|transfer-encoding)$/;

const endToEnd = (headers: IncomingHttpHeaders) =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !NOT_FORWARDED.test(name)));

/**
 * Stands before the API server, on a port of its own, and passes each client's credentials on.
 * Given a namespace, it shows its clients that namespace's Services alone: cases then share one API server
 * without sharing their Services or their churn.
 */
export class ApiRelay {
  url = '';
  port = 0;
  /** How many times a client has listed all Services, Endpoints or EndpointSlices. */
  lists = 0;
  /** Watch events reach the client this much later, in order. */
  eventDelayMs = 0;
  /** Shows the Services and EndpointSlices that have this label, in any namespace, in place of one namespace's. */
  label?: string;
  private upstreamUrl: string;
  private readonly sentBytes = new Map<string | undefined, number>();
  private readonly server: http2.Http2SecureServer;
  private readonly sockets = new Set<Socket>();
  private readonly ca: Buffer;
  private readonly watches = new Set<IncomingMessage>();
  private withholding = false;

  constructor(
    cluster: Cluster,
    private readonly namespace?: string,
  ) {
    this.upstreamUrl = cluster.url;
    this.ca = readFileSync(cluster.caPath);
    // HTTP/2, like the API server: its pings are how kube-proxy notices a dead connection within a minute.
    const tls = { cert: this.ca, key: readFileSync(cluster.keyPath), allowHTTP1: true };
    this.server = http2.createSecureServer(tls, (request, response) => this.forward(request, response));
    this.server.on('connection', (socket: Socket) => {
      this.sockets.add(socket.on('close', () => this.sockets.delete(socket)));
    });
  }

  async start(): Promise<void> {
    this.port = await listen(this.server, API_ADDRESS);
    this.url = `https://${API_ADDRESS}:${this.port}`;
  }

  private narrow(url: string): string {
    if (!this.label) return this.namespace ? url.replace(ALL_NAMESPACES, `$1/namespaces/${this.namespace}/$2`) : url;
    const { pathname, searchParams: query } = new URL(url, this.url);
    if (!ANY_LIST.test(url) || query.get('fieldSelector')?.includes('metadata.name=')) return url;
    query.set('labelSelector', [query.get('labelSelector'), this.label].filter(Boolean).join());
    return `${pathname}?${query.toString()}`;
  }

  private forward(request: http2.Http2ServerRequest, response: http2.Http2ServerResponse): void {
    const { method, url } = request;
    const headers = endToEnd(request.headers);
    let answered = false;
    const path = this.narrow(url);
    const isWatch = /[?&]watch=(true|1)/.test(url);
    if (!isWatch && ALL_NAMESPACES.test(url)) this.lists++;
    const deliver = (send: () => unknown) =>
      isWatch && this.eventDelayMs > 0 ? setTimeout(send, this.eventDelayMs) : send();
    const upstream = https.request(this.upstreamUrl + path, { method, headers, ca: this.ca }, (answer) => {
      response.writeHead(answer.statusCode ?? 502, endToEnd(answer.headers));
      // Sends the headers, which a watch with no events would otherwise keep back.
      response.write('');
      answer.on('end', () => (answered = true));
      const client = request.headers.authorization;
      answer.on('data', (chunk) => this.sentBytes.set(client, (this.sentBytes.get(client) ?? 0) + chunk.length));
      // Not piped, because a pipe resumes a paused stream whenever its destination drains.
      answer.on('data', (chunk) => deliver(() => response.write(chunk)));
      answer.on('end', () => deliver(() => response.end())).on('error', () => response.destroy());
      if (!isWatch) return;
      this.watches.add(answer.on('close', () => this.watches.delete(answer)));
      if (this.withholding) answer.pause();
    });
    upstream.on('error', () => response.destroy());
    response.on('close', () => answered || upstream.destroy());
    request.on('error', () => {}).pipe(upstream);
    response.on('error', () => {});
  }

  /** The size of the answers that the client with this token has had, compressed if they were. */
  bytesSentTo(token: string): number {
    return this.sentBytes.get(`Bearer ${token}`) ?? 0;
  }

  /** Watches stay open, and hear nothing. Other requests are answered as usual. */
  withholdEvents(): void {
    this.withholding = true;
    for (const watch of this.watches) watch.pause();
  }

  /** Delivers what was withheld. */
  releaseEvents(): void {
    this.withholding = false;
    for (const watch of this.watches) watch.resume();
  }

  /** Moves its clients to another API server with the same certificate, as a load balancer would. */
  switchTo(url: string): void {
    this.upstreamUrl = url;
    this.closeConnections();
  }

  closeConnections(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  /** Refuses connections until resume(). */
  stop(): void {
    this.server.close();
    this.closeConnections();
  }

  async resume(): Promise<void> {
    await listen(this.server, API_ADDRESS, this.port);
  }
}
