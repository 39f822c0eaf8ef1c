// The machine of the person on call: a shell with kubectl, helm, the exporter's command and a kubeconfig.
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { exporterBundle, type Lab, nodeBinary, runFolder, type RunResult } from '../harness/index.ts';

export class Workstation {
  /** The shell's working folder. */
  readonly folder: string;
  private readonly env: Record<string, string>;

  constructor(private readonly lab: Lab) {
    this.folder = runFolder(lab.kernel.labId, 'workstation');
    const command = `#!/bin/sh\nexec ${nodeBinary()} ${exporterBundle()} "$@"\n`;
    writeFileSync(join(this.folder, 'kube-proxy-exporter'), command, { mode: 0o755 });
    writeFileSync(join(this.folder, 'variables'), '');
    this.env = { KUBECONFIG: lab.cluster.kubeconfig(), PATH: `${this.folder}:${process.env.PATH}` };
  }

  /** Runs lines of Bash up to the first that fails. The variables that they set last, as in a terminal. */
  async tryRun(script: string): Promise<RunResult> {
    const keepVariables = `trap 'export -p >${this.folder}/variables' EXIT; set -a; source ${this.folder}/variables`;
    const argv = ['bash', '-ec', `cd ${this.folder}; ${keepVariables}\n${script}`];
    const result = await this.lab.kernel.tryRun(argv, { env: this.env, timeout: 180_000 });
    const transcript = join(runFolder('logs', this.lab.kernel.labId), 'workstation.log');
    appendFileSync(transcript, `${new Date().toISOString()} $ ${script}\n${result.stdout}${result.stderr}\n`);
    return result;
  }

  /** Returns the output, and throws if a line fails. */
  async run(script: string): Promise<string> {
    const { code, signal, stdout, stderr } = await this.tryRun(script);
    if (code !== 0) throw new Error(`${script}\nended with ${code ?? signal}:\n${stdout}${stderr}`);
    return stdout;
  }

  /** Installs or upgrades a release, and waits until its pods are Ready. If they are not, it says what they do. */
  async helm(command: string, values: object = {}): Promise<void> {
    writeFileSync(join(this.folder, 'values.json'), JSON.stringify(values));
    await this.run(`helm ${command} --values=values.json --wait --timeout=2m || {
      kubectl get pod -A
      kubectl get event -A --field-selector=type=Warning
      false
    }`);
  }
}
