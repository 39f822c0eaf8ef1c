import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { NO_PROBES } from './no-probes.ts';

const ROOT = join(import.meta.dirname, '../..');

/** Leaves out what would depend on the machine that runs the tests. */
export const FIXTURE_KERNEL = [
  `--path.procfs=${join(ROOT, 'test/fixtures/procfs/ipvs')}`,
  `--path.sysfs=${join(ROOT, 'test/fixtures/procfs')}`,
  ...['network', 'neighbour', 'rules', 'ipset', 'ipvs'].map((name) => `--no-collector.${name}`),
];

/** Builds the real bundle for a test file, and runs it. */
export function useExporter() {
  let folder: string;
  beforeAll(() => {
    mkdirSync(join(ROOT, 'node_modules/.cache'), { recursive: true });
    folder = mkdtempSync(join(ROOT, 'node_modules/.cache/exporter-'));
    writeFileSync(join(folder, 'package.json'), '{"type":"module"}');
    execFileSync(process.execPath, ['--import=tsx', 'scripts/build.ts', folder], { cwd: ROOT });
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  function launch(args: string[], env: Record<string, string> = {}) {
    const child = spawn(process.execPath, ['--optimize-for-size', join(folder, 'kube-proxy-exporter.js'), ...args], {
      env: { ...env, ...NO_PROBES },
    });
    const output = { stdout: '', stderr: '' };
    child.stdout.on('data', (chunk) => (output.stdout += chunk));
    child.stderr.on('data', (chunk) => (output.stderr += chunk));
    onTestFinished(() => void child.kill('SIGKILL'));
    return { child, output, ended: once(child, 'close').then(([code]) => ({ code, ...output })) };
  }

  /** Waits only for the port, which a web config may guard. */
  async function start(args: string[], env?: Record<string, string>) {
    const running = launch(['--web.listen-address=127.0.0.1:0', ...args], env);
    await expect.poll(() => running.output.stderr, { timeout: 20_000 }).toContain('Listening on');
    const address = /Listening on ([\d.]+:\d+)/.exec(running.output.stderr)![1]!;
    return { ...running, address };
  }

  return {
    launch,
    start,
    run: (args: string[], env?: Record<string, string>) => launch(args, env).ended,
    async serve(args: string[], env?: Record<string, string>) {
      const running = await start(args, env);
      const { address } = running;
      const get = (path: string, headers = {}) => fetch(`http://${address}${path}`, { headers });
      await expect.poll(async () => (await get('/-/ready')).status, { timeout: 20_000 }).toBe(200);
      return {
        ...running,
        get,
        metrics: async (headers = {}) => (await get('/metrics', headers)).text(),
        finding: async (id: string) => {
          const report = (await (await get('/api/v1/findings')).json()) as { checks: Record<string, unknown>[] };
          return report.checks.find((check) => check.id === id);
        },
      };
    },
  };
}
