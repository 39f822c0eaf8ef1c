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

/** Merges the files. With none, it gives the pod's ServiceAccount, whose path has `root` before it. */
export function loadKubeconfig(files: readonly string[], context?: string, root = ''): KubeConfig {
  const config = new KubeConfig();
  try {
    if (files.length === 0) config.loadFromCluster(root);
    for (const file of files) {
      const one = new KubeConfig();
      // As with kubectl, a broken entry matters only to the context that uses it, and the first current context wins.
      one.loadFromFile(resolve(file), { onInvalidEntry: 'filter' });
      config.mergeConfig(one, Boolean(config.currentContext));
    }
    if (context) config.setCurrentContext(context);
    for (const file of files) applyTokenFile(config, file);
    return config;
  } catch (error) {
    // A YAML error goes on to quote the file, token and all.
    throw new Error(`cannot use ${files.join(' with ') || 'the ServiceAccount'}: ${messageOf(error).split('\n')[0]}`);
  }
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
    const config = loadKubeconfig(this.kubeconfig === undefined ? [] : [this.kubeconfig], undefined, this.root);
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
