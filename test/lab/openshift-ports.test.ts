import { expect, onTestFinished, test } from 'vitest';
import { Lab, waitFor } from './harness/index.ts';

test("kube-proxy is found on OpenShift's ports without any flag", async () => {
  const lab = await Lab.start();
  onTestFinished(() => lab.stop());
  const args = ['--metrics-bind-address=0.0.0.0:29102', '--healthz-bind-address=0.0.0.0:10255'];
  const node = await lab.addNode('openshift', { args, start: false });
  await node.kubeProxy.launch();
  const exporter = await node.startExporter();
  await exporter.waitForCheck('kube_proxy_down', 'ok');
  await waitFor('kube-proxy to be live', async () => (await exporter.metrics()).value('kube_proxy_live') === 1);
  expect((await node.get('http://127.0.0.1:10249/metrics')).status).toBe(0);
});
