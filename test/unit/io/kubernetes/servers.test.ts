import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { ApiClient } from '../../../../src/io/kubernetes/client.ts';
import { Credentials } from '../../../../src/io/kubernetes/credentials.ts';
import { NODE } from '../../../../src/io/kubernetes/protobuf/kinds.ts';
import { getObject } from '../../../../src/io/kubernetes/reads.ts';
import { Servers } from '../../../../src/io/kubernetes/servers.ts';
import { keyPair, pem, scratchFolder } from '../../outputs/web/fixtures.ts';
import { signal } from '../../../support/rules/context.ts';
import { encodeObject } from '../../../support/kubernetes/protobuf-encoding.ts';

// The certificate `neighbour` is for this name, so it plays the API server's. Nothing connects to the name itself.
beforeEach(() => {
  vi.stubEnv('KUBERNETES_SERVICE_HOST', 'neighbour.test');
  vi.stubEnv('KUBERNETES_SERVICE_PORT', '443');
});
afterEach(() => vi.unstubAllEnvs());

async function serve(certificate: string) {
  const tokens: unknown[] = [];
  const server = createServer(keyPair(certificate), (request, response) => {
    tokens.push(request.headers.authorization);
    response.end(encodeObject('Node', {}));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { tokens, host: `127.0.0.1:${(server.address() as AddressInfo).port}` };
}

function inPod(learned: string[], given?: string) {
  const root = scratchFolder();
  const account = join(root, 'var/run/secrets/kubernetes.io/serviceaccount');
  mkdirSync(account, { recursive: true });
  writeFileSync(join(account, 'token'), 'secret');
  writeFileSync(join(account, 'ca.crt'), pem('ca.crt'));
  const credentials = new Credentials(undefined, root);
  const servers = new Servers(credentials, given, () => learned);
  const node = { kind: NODE, path: '/api/v1/nodes/n1' };
  return { servers, get: () => getObject(new ApiClient(credentials, servers), node, signal) };
}

describe('in a pod', () => {
  it("uses a learned address that has the API server's certificate", async () => {
    const api = await serve('neighbour');
    await inPod([api.host]).get();
    expect(api.tokens).toEqual(['Bearer secret']);
  });

  it.each([
    ['from another CA', 'renewed-server'],
    ["from the cluster's CA for that address alone, as a kubelet has", 'server'],
  ])('sends no token to a learned address with a certificate %s, and moves on', async (_, certificate) => {
    const [impostor, api] = [await serve(certificate), await serve('neighbour')];
    const { get } = inPod([impostor.host, api.host]);
    await expect(get()).rejects.toThrow(/cannot reach .*cert/);
    await get();
    expect([impostor.tokens, api.tokens]).toEqual([[], ['Bearer secret']]);
  });

  it('comes to the ClusterIP last, and then starts over', () => {
    const { servers } = inPod(['neighbour.test:443', 'http://127.0.0.1:1', '127.0.0.1:2', '[::1]:3']);
    const tried = Array.from({ length: 4 }, () => {
      const server = servers.pick();
      servers.failed(server);
      return server.url.host;
    });
    expect(tried).toEqual(['127.0.0.1:2', '[::1]:3', 'neighbour.test', '127.0.0.1:2']);
  });

  it('uses only the address that it was given, under its own name if need be', async () => {
    const api = await serve('server');
    await inPod(['127.0.0.1:1'], api.host).get();
    expect(api.tokens).toHaveLength(1);
  });

  it('refuses a given address without TLS', () => {
    expect(() => inPod([], 'http://127.0.0.1:1').servers.pick()).toThrow(/--kubernetes.api-server must be/);
  });
});

it('does not quote a broken kubeconfig, which holds secrets', () => {
  const path = join(scratchFolder(), 'kubeconfig');
  writeFileSync(path, 'users:\n- user:\n    token: hunter2\n  : [');
  expect(() => new Credentials(path).server()).toThrow(/^cannot use [^\n]*$/);
});
