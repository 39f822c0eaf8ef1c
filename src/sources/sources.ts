// What several collectors and witnesses need. It is opened once, and handed to each.
import type { Logger } from 'pino';
import type { KernelPaths } from '../io/kernel/procfs.ts';
import { hasPodToken } from '../io/kubernetes/pod-token.ts';
import type { ClusterSource } from './cluster.ts';
import { ConntrackSource } from './conntrack.ts';
import { KubeProxyReader } from './kube-proxy.ts';
import { Prober } from './probes/prober.ts';

/** What the flags and the environment say. */
export interface NodeOptions {
  readonly paths: KernelPaths;
  readonly log: Logger;
  /** The node is read for one report, so nothing can be left for a later round. */
  readonly oneShot: boolean;
  readonly nodeName: () => string;
  readonly nodeIp?: string;
  readonly kubeProxy: { readonly metricsUrl?: URL; readonly healthUrl?: URL; readonly timeoutMs: number };
  readonly kubeconfig?: string;
  readonly apiServer?: string;
  /** `--audit.interval`. */
  readonly intervalMs: number;
  /** `--audit.grace`, cut short for one report. */
  readonly graceMs: number;
  readonly memoryBudgetBytes: number;
}

export interface Sources {
  readonly kubeProxy: KubeProxyReader;
  readonly conntrack: ConntrackSource;
  /** Absent while the audit is off or has no credentials. */
  readonly cluster?: ClusterSource;
  /** Absent while the probes are off. Nothing else sends any. */
  readonly prober?: Prober;
}

export async function openSources(
  options: NodeOptions,
  { audits, probes }: Record<'audits' | 'probes', boolean>,
): Promise<Sources> {
  const { paths, nodeIp, log, kubeconfig } = options;
  // The Kubernetes client takes memory from the moment it is loaded.
  const loaded = audits && (kubeconfig || hasPodToken()) ? await import('./cluster.ts') : undefined;
  const cluster = loaded && new loaded.ClusterSource(options);
  return {
    kubeProxy: new KubeProxyReader({ ...options.kubeProxy, nodeIp, log }),
    conntrack: new ConntrackSource(paths),
    cluster,
    prober: probes && process.platform === 'linux' ? new Prober(cluster) : undefined,
  };
}
