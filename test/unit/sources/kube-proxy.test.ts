import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { KubeProxyReader } from '../../../src/sources/kube-proxy.ts';
import { freshPage, startFakeKubeProxy } from '../../support/fake-kube-proxy.ts';
import { SimulatedNode } from '../../support/simulated-node.ts';

/** A reader that has read its kube-proxy once, and so knows where to ask for liveness. */
async function acquainted() {
  const proxy = await startFakeKubeProxy();
  const log = pino({ level: 'silent' });
  const warn = vi.spyOn(log, 'warn');
  const reader = new KubeProxyReader({
    metricsUrl: new URL(`http://${proxy.address}/metrics`),
    healthUrl: new URL(`http://${proxy.address}/livez`),
    timeoutMs: 5000,
    log,
  });
  onTestFinished(() => {
    reader.close();
    proxy.stop();
  });
  const { snapshot, history } = new SimulatedNode().assess();
  const read = () => reader.read({ signal: new AbortController().signal, snapshot, history });
  expect((await read()).liveness?.live).toBe(true);
  return { proxy, read, warn };
}

test('asks for liveness afresh while the page is still being rendered', async () => {
  const { proxy, read } = await acquainted();
  const page = proxy.answers['/metrics'];
  const asked = new Promise<void>((resolve) => {
    proxy.answers['/livez'] = (response) => response.writeHead(503).end('{}', resolve);
  });
  proxy.answers['/metrics'] = (response) => void asked.then(() => response.end(page));
  expect((await read()).liveness?.live).toBe(false);
});

test('does not credit a new kube-proxy with an answer from before its page', async () => {
  const { proxy, read } = await acquainted();
  const restarted = freshPage('1.34.3-iptables').replace(
    /^process_start_time_seconds .*$/m,
    'process_start_time_seconds 1',
  );
  const asked = new Promise<void>((resolve) => {
    proxy.answers['/livez'] = (response) => response.end('{}', resolve);
  });
  proxy.answers['/metrics'] = (response) =>
    void asked.then(() => {
      proxy.answers['/livez'] = (next) => next.writeHead(503).end('{}');
      response.end(restarted);
    });
  expect((await read()).liveness?.live).toBe(false);
});

test('says nothing of liveness when kube-proxy is gone altogether', async () => {
  const { proxy, read, warn } = await acquainted();
  proxy.stop();
  await expect(read()).rejects.toThrow('nothing listens');
  expect(warn).not.toHaveBeenCalled();
});

test('gives the page when liveness hangs, and says so once', async () => {
  const { proxy, read, warn } = await acquainted();
  proxy.answers['/livez'] = () => {};
  for (const facts of [await read(), await read()])
    expect(facts).toMatchObject({ mode: 'iptables', liveness: undefined });
  expect(warn.mock.calls).toEqual([[expect.stringContaining('/livez: no answer in time')]]);
});
