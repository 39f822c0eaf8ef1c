import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { isOpenShiftPort, metricsCandidates } from '../../../src/io/kube-proxy/addresses.ts';
import { KubeProxyReader } from '../../../src/sources/kube-proxy.ts';
import { startFakeKubeProxy } from '../../support/fake-kube-proxy.ts';
import { SimulatedNode } from '../../support/simulated-node.ts';

// The real ports may be in use on the machine that runs the tests.
vi.mock('../../../src/io/kube-proxy/addresses.ts');

/** Nothing listens on the usual port, and something does on OpenShift's. */
async function onOpenShiftPort() {
  const [usual, proxy] = await Promise.all([startFakeKubeProxy(), startFakeKubeProxy()]);
  usual.stop();
  vi.mocked(metricsCandidates).mockReturnValue(
    [usual, proxy].map(({ address }) => new URL(`http://${address}/metrics`)),
  );
  vi.mocked(isOpenShiftPort).mockImplementation(({ host }) => host === proxy.address);
  const reader = new KubeProxyReader({ timeoutMs: 5000, log: pino({ level: 'silent' }) });
  onTestFinished(() => {
    reader.close();
    proxy.stop();
  });
  const { snapshot, history } = new SimulatedNode().assess();
  return { usual, proxy, read: () => reader.read({ signal: new AbortController().signal, snapshot, history }) };
}

test("finds kube-proxy on OpenShift's port, and then reports its wrong answers", async () => {
  const { proxy, read } = await onOpenShiftPort();
  expect((await read()).metricsUrl).toBe(`http://${proxy.address}/metrics`);
  proxy.answers['/metrics'] = (response) => response.writeHead(500).end();
  await expect(read()).rejects.toThrow('HTTP status 500');
});

test("does not take another program on OpenShift's port for a broken kube-proxy", async () => {
  const { usual, proxy, read } = await onOpenShiftPort();
  proxy.answers['/metrics'] = 'ovnkube_master_leader 1\n';
  await expect(read()).rejects.toThrow(new RegExp(`^nothing listens at ${usual.address}$`));
});
