import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { KubeObject } from '../../lab/harness/api-client.ts';
import { scratchFolder } from '../../unit/outputs/web/fixtures.ts';
import { encodeEvent, encodeList, encodeObject } from './protobuf-encoding.ts';

export interface Request {
  resource: string;
  query: Record<string, string>;
  token?: string;
  at: number;
}

const resourceOf = ({ kind }: KubeObject) => `${kind.toLowerCase()}s`;
const kindOf = (resource: string) => ({ services: 'Service', nodes: 'Node' })[resource] ?? 'EndpointSlice';
/** A probe is a list of the one object that is called `kubernetes`. */
const verbOf = ({ query }: Request) =>
  query.watch ? 'watch' : query.fieldSelector === 'metadata.name=kubernetes' ? 'probe' : 'list';
const PATH = /^\/(?:api|apis\/discovery\.k8s\.io)\/v1(?:\/namespaces\/([^/]+))?\/([^/]+)(?:\/([^/]+))?$/;

/** Enough of an API server, on loopback, to list, watch and get from. It lasts as long as the test. */
export class FakeApi {
  readonly requests: Request[] = [];
  readonly watches = new Map<ServerResponse, string>();
  readonly folder = scratchFolder();
  readonly kubeconfig = join(this.folder, 'kubeconfig');
  /** Answers a request in the server's place by returning true. */
  intercept?: (request: Request, response: ServerResponse) => unknown;
  /** Open watches hear of no change. */
  silent = false;
  /** Open watches hear of each change this much later. */
  delayMs = 0;
  private objects = new Map<string, KubeObject>();
  private version = 100;

  static async start(...objects: KubeObject[]): Promise<FakeApi> {
    const api = new FakeApi();
    for (const object of objects) api.put(object);
    const server = createServer((request, response) => api.serve(request, response)).listen(0, '127.0.0.1');
    await once(server, 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    const cluster = {
      server: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
      'insecure-skip-tls-verify': true,
    };
    const config = {
      clusters: [{ name: 'test', cluster }],
      users: [{ name: 'test', user: { tokenFile: 'token' } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
      'current-context': 'test',
    };
    writeFileSync(api.kubeconfig, JSON.stringify(config));
    api.issueToken('first');
    return api;
  }

  issueToken(token: string): void {
    writeFileSync(join(this.folder, 'token'), `${token}\n`);
  }

  put(object: KubeObject, type = 'MODIFIED'): void {
    const stored = { ...object, metadata: { ...object.metadata, resourceVersion: String(++this.version) } };
    const key = `${resourceOf(object)}/${object.metadata.namespace}/${object.metadata.name}`;
    if (type === 'DELETED') this.objects.delete(key);
    else this.objects.set(key, stored);
    if (this.silent) return;
    const send = () => this.send(resourceOf(object), { type, object: stored });
    if (this.delayMs > 0) setTimeout(send, this.delayMs);
    else send();
  }

  /** Returns a function that puts the objects and the version back, and restarts the server. */
  snapshot(): () => void {
    const [objects, version] = [new Map(this.objects), this.version];
    return () => {
      [this.objects, this.version] = [objects, version];
      for (const watch of this.watches.keys()) watch.destroy();
    };
  }

  delete(object: KubeObject): void {
    this.put(object, 'DELETED');
  }

  send(resource: string, event: { type: string; object: object }): void {
    for (const watch of this.watchesOf(resource)) watch.write(encodeEvent(kindOf(resource), event));
  }

  watchesOf(resource: string): ServerResponse[] {
    return [...this.watches].filter(([, watched]) => watched === resource).map(([response]) => response);
  }

  requestsFor(resource: string, verb: ReturnType<typeof verbOf>): Request[] {
    return this.requests.filter((each) => each.resource === resource && verbOf(each) === verb);
  }

  private serve({ url = '', headers }: IncomingMessage, response: ServerResponse): void {
    const { pathname, searchParams } = new URL(url, 'http://127.0.0.1');
    const [, namespace, resource = '', name] = PATH.exec(pathname) ?? [];
    const query = Object.fromEntries(searchParams);
    const token = headers.authorization?.replace('Bearer ', '');
    const request = { resource: name ? `${resource}/${name}` : resource, query, token, at: performance.now() };
    this.requests.push(request);
    if (this.intercept?.(request, response)) return;
    if (query.watch) {
      response.flushHeaders();
      this.watches.set(
        response.on('close', () => this.watches.delete(response)),
        resource,
      );
    } else if (name) {
      const object = this.objects.get(`${resource}/${namespace}/${name}`);
      response.writeHead(object ? 200 : 404).end(encodeObject(object?.kind ?? 'Status', object ?? { code: 404 }));
    } else {
      const service = /service-name=([^,]+)/.exec(query.labelSelector ?? '')?.[1];
      const only = /^metadata\.name=(.*)/.exec(query.fieldSelector ?? '')?.[1];
      const items = [...this.objects.values()]
        .filter((each) => !only || each.metadata.name === only)
        .filter(
          (each) =>
            resourceOf(each) === resource && (!service || Object.values(each.metadata.labels!).includes(service)),
        );
      response.end(encodeList(kindOf(resource), String(this.version), items));
    }
  }
}
