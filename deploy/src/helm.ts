import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

export const REPO = join(import.meta.dirname, '../..');
export const CHART_FOLDER = 'deploy/helm/kube-proxy-exporter';
export const CHART = join(REPO, CHART_FOLDER);

/** What `helm template` prints for these values. Throws with Helm's own message. */
export function helmTemplate(values: object = {}, flags: string[] = []): string {
  const command = ['template', 'kube-proxy-exporter', CHART, '--namespace=kube-system', '--values=-', ...flags];
  return execFileSync('helm', command, {
    input: JSON.stringify(values),
    encoding: 'utf8',
    stdio: 'pipe',
    maxBuffer: Infinity,
  });
}
