import { readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { dirname, resolve } from 'node:path';
import { KubeConfig, loadYaml } from '@kubernetes/client-node';
import { MINUTE } from '../../lib/duration.ts';
import { messageOf } from '../../lib/text.ts';

interface RawKubeconfig {
  users?: { name?: string; user?: { tokenFile?: string } }[];
}

// The client library does not know kubectl's `tokenFile`, which kubeadm's kubeconfig for kube-proxy uses.
function applyTokenFile(config: KubeConfig, path: string): void {
  const { users } = loadYaml<RawKubeconfig>(readFileSync(path, 'utf8'));
  const current = config.getCurrentUser();
  const tokenFile = users?.find(({ name }) => name === current?.name)?.user?.tokenFile;
  if (!current || !tokenFile) return;
  const token = readFileSync(resolve(dirname(path), tokenFile), 'utf8').trim();
  config.users = [{ ...current, token }];
}

/** A kubeconfig, or else the pod's ServiceAccount. Read again every minute and when refused, since tokens rotate. */
export class Credentials {
  private config?: KubeConfig;
  private loadedAt = 0;

  constructor(
    readonly kubeconfig?: string,
    /** Put before the ServiceAccount's path. */
    private readonly root = '',
  ) {}

  private load(): KubeConfig {
    if (this.config && performance.now() - this.loadedAt < MINUTE) return this.config;
    const config = new KubeConfig();
    try {
      if (this.kubeconfig === undefined) config.loadFromCluster(this.root);
      else {
        config.loadFromFile(this.kubeconfig);
        applyTokenFile(config, this.kubeconfig);
      }
    } catch (error) {
      // A YAML error goes on to quote the file, token and all.
      throw new Error(`cannot use ${this.kubeconfig ?? 'the ServiceAccount'}: ${messageOf(error).split('\n')[0]}`);
    }
    this.loadedAt = performance.now();
    return (this.config = config);
  }

  server(): URL {
    const server = this.load().getCurrentCluster()?.server ?? '';
    if (URL.canParse(server)) return new URL(server);
    throw new Error(
      this.kubeconfig
        ? `${this.kubeconfig} has no current context with a server`
        : 'KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT do not name a server',
    );
  }

  /** The certificate authority, the credentials, and an agent that keeps no connection. */
  async requestOptions(): Promise<RequestOptions> {
    const options: RequestOptions = { headers: { 'user-agent': 'kube-proxy-exporter' } };
    await this.load().applyToHTTPSOptions(options);
    return options;
  }

  forget(): void {
    this.config = undefined;
  }
}
