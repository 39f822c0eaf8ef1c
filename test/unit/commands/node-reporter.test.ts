import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { FIXTURE_KERNEL, useExporter } from '../../support/exporter-process.ts';
import { startFakeKubeProxy } from '../../support/fake-kube-proxy.ts';

const exporter = useExporter();
const ARGS = [...FIXTURE_KERNEL, '--no-collector.audit', '--audit.interval=1s'];

function kubeconfigFor(server: string): string {
  const folder = mkdtempSync(join(tmpdir(), 'reporter-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const config = {
    clusters: [{ name: 'c', cluster: { server } }],
    users: [{ name: 'u', user: { token: 't' } }],
    contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
    'current-context': 'c',
  };
  writeFileSync(join(folder, 'config'), JSON.stringify(config));
  return `--kubeconfig=${join(folder, 'config')}`;
}

test.each([
  [() => ['--kubernetes.events', '--node-name=n1'], '--kubernetes.events needs credentials'],
  [() => ['--kubernetes.node-condition', kubeconfigFor('https://127.0.0.1')], "needs this node's name"],
  [() => ['--kubernetes.events', '--node-name=n1', kubeconfigFor('nowhere')], 'no current context with a server'],
])('it does not start without what it needs (%#)', async (args, message) => {
  const { code, stderr } = await exporter.run(['--web.listen-address=127.0.0.1:0', ...ARGS, ...args()]);
  expect(stderr).toContain(message);
  expect(code).not.toBe(0);
});

test('an API server that cannot be reached is logged once, and stops nothing', async () => {
  const [kubeProxy, gone] = [await startFakeKubeProxy(), await startFakeKubeProxy()];
  onTestFinished(kubeProxy.stop);
  gone.stop();
  const args = ['--kubernetes.node-condition', '--node-name=n1', kubeconfigFor(`https://${gone.address}`)];
  const running = await exporter.serve([...ARGS, ...kubeProxy.args, ...args]);
  const complaints = async () => (
    await running.metrics(),
    running.output.stderr.match(/Cannot set the Node condition.*/g)
  );
  await expect.poll(complaints, { timeout: 20_000 }).toEqual([expect.stringContaining(`cannot reach ${gone.address}`)]);
  expect(await running.metrics()).toContain('\nkube_proxy_up 1\n');
  running.child.kill('SIGTERM');
  expect((await running.ended).code).toBe(0);
});
