import { once } from 'node:events';
import { join } from 'node:path';
import { hashSync } from 'bcryptjs';
import express from 'express';
import { expect, onTestFinished, test, vi } from 'vitest';
import { BadQuestion, type Explanation } from '../../../../src/model/explanation.ts';
import { type Explain, explainRoute } from '../../../../src/outputs/web/explain-route.ts';
import { keyPair, pem, request, scratchFolder, start } from './fixtures.ts';

const ca = pem('ca.crt');
const echo: Explain = async (target) => ({ target }) as Explanation;
const handlerFor = (explain = echo) => express().get('/', explainRoute(explain));
const withTls = (type: string) => ({
  tls_server_config: { ...keyPair('server'), client_auth_type: type, client_ca: ca },
});

test.for([
  ['no web config', undefined, {}, 403],
  ['TLS alone', { tls_server_config: keyPair('server') }, {}, 403],
  ['a certificate that is not verified', withTls('RequireAnyClientCert'), keyPair('stranger'), 403],
  ['a certificate that may be left out', withTls('VerifyClientCertIfGiven'), {}, 403],
  ['a verified certificate', withTls('RequireAndVerifyClientCert'), keyPair('prometheus'), 200],
  ['a password', { basic_auth_users: { a: hashSync('b', 4) } }, { auth: 'a:b' }, 200],
] as const)('on the port, with %s', async ([, config, client, status]) => {
  const { http, https } = await start({ config, handler: handlerFor() });
  const url = config && 'tls_server_config' in config ? https : http;
  expect((await request(`${url}?target=a/b`, { ca, ...client })).status).toBe(status);
});

async function onSocket(explain?: Explain) {
  const socketPath = join(scratchFolder(), 'exporter.sock');
  await start({ socketPath, handler: handlerFor(explain) });
  return async (query: string) => {
    const { status, body } = await request(`http://localhost/?${query}`, { socketPath });
    return { status, ...JSON.parse(body) };
  };
}

test('answers on the Unix socket, and says what is wrong with a question', async () => {
  const ask = await onSocket(async (target, ...rest) => {
    if (target === 'a/gone') throw new BadQuestion('not_found', 'no such Service');
    if (target === 'a/broken') throw new Error('the kernel said no');
    return echo(target, ...rest);
  });
  expect(await ask('target=a/gone')).toEqual({ status: 404, error: 'no such Service' });
  expect(await ask('target=a/broken')).toEqual({ status: 503, error: 'cannot read the node: the kernel said no.' });
  expect(await ask('target=a/b&target=a/c')).toMatchObject({ status: 400 });
  expect(await ask('target=a/b')).toEqual({ status: 200, target: 'a/b' });
});

test('traces one question at a time', async () => {
  let [running, most] = [0, 0];
  const ask = await onSocket(async (...question) => {
    most = Math.max(most, ++running);
    await new Promise((resolve) => setTimeout(resolve, 20));
    running--;
    return echo(...question);
  });
  const answers = await Promise.all(['a', 'b', 'c', 'd'].map((name) => ask(`target=a/${name}`)));
  expect(answers.map(({ status }) => status)).toEqual([200, 200, 200, 200]);
  expect(most).toBe(1);
});

test("counts a question's time in the queue against its probes, so that it is still answered", async () => {
  const timers: [number, AbortController][] = [];
  const timeout = vi.spyOn(AbortSignal, 'timeout').mockImplementation((ms) => {
    timers.push([ms, new AbortController()]);
    return timers.at(-1)![1].signal;
  });
  onTestFinished(() => timeout.mockRestore());
  const ask = await onSocket(async (target, from, signal, patience) => {
    if (!patience.aborted) await once(patience, 'abort');
    signal.throwIfAborted();
    return echo(target, from, signal, patience);
  });
  const answers = Promise.all([ask('target=a/first'), ask('target=a/queued')]);
  await expect.poll(() => timers.filter(([ms]) => ms === 9000)).toHaveLength(2);
  for (const [ms, timer] of timers) if (ms === 9000) timer.abort();
  expect((await answers).map(({ status }) => status)).toEqual([200, 200]);
});
