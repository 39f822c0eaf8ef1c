import { kubeProxyBinary, POD_CIDR, POD_CIDR_V6, SYSTEM_PATH } from './environment.ts';
import type { Cluster } from './cluster.ts';
import { hostPort } from './http.ts';
import type { Host } from './host.ts';
import type { Daemon } from './kernel.ts';
import { Metrics, type Sample } from './metrics.ts';
import type { IptablesStore, NodeTools } from './node-tools.ts';

export const KUBE_PROXY_VERSIONS = ['1.17.5', '1.29.4', '1.32.3', '1.34.3'] as const;
export type KubeProxyVersion = (typeof KUBE_PROXY_VERSIONS)[number];
export type ProxyMode = 'iptables' | 'ipvs' | 'nftables';

export interface KubeProxyOptions {
  /** 1.34.3 by default. */
  version?: KubeProxyVersion;
  /** iptables by default; ipvs needs a guest. */
  mode?: ProxyMode;
  /** nft by default; a guest has only legacy. */
  store?: IptablesStore;
  /** Also the delay before a failed sync is tried again. kube-proxy's own default is 30s. */
  syncPeriod?: string;
  /** The address of its metrics and health ports, if not the default. */
  listenAddress?: string;
  /** In place of the node's own way to the API server, and of the system:kube-proxy user. */
  apiUrl?: string;
  token?: string;
  /** In place of the node's own name. */
  nodeName?: string;
  /** The lab's pod ranges in the node's families by default. With none, the flag is left out. */
  clusterCidrs?: string[];
  args?: string[];
  /** A command to run it under. */
  wrapper?: string[];
}

type Node = Host & { cluster: Cluster; apiUrl: string; tools: NodeTools };

const LAST_SYNC = 'kubeproxy_sync_proxy_rules_last_timestamp_seconds';
const LAST_QUEUED = 'kubeproxy_sync_proxy_rules_last_queued_timestamp_seconds';

export class KubeProxy {
  private daemon?: Daemon;

  constructor(
    private readonly node: Node,
    public options: KubeProxyOptions,
  ) {
    node.tools.useStore(this.store);
  }

  get version(): KubeProxyVersion {
    return this.options.version ?? '1.34.3';
  }

  get mode(): ProxyMode {
    return this.options.mode ?? 'iptables';
  }

  get store(): IptablesStore {
    return this.options.store ?? (this.node.kernel.isGuest ? 'legacy' : 'nft');
  }

  get process(): Daemon {
    if (!this.daemon) throw new Error(`kube-proxy was never started on ${this.node.name}.`);
    return this.daemon;
  }

  get pid(): number {
    return this.process.pid;
  }

  private commandLine(): string[] {
    const { node, mode, version } = this;
    const { syncPeriod, listenAddress, apiUrl = node.apiUrl, token, args = [] } = this.options;
    const { clusterCidrs = node.addressV6 && version !== '1.17.5' ? [POD_CIDR, POD_CIDR_V6] : [POD_CIDR] } =
      this.options;
    if (!node.kernel.isGuest) {
      if (mode === 'ipvs') throw new Error('IPVS mode needs a node in a guest.');
      const kernelWide = args.find((arg) => /^--(config|conntrack-max-per-core)(=|$)/.test(arg));
      if (kernelWide) throw new Error(`${kernelWide} can change kernel-wide limits: use it only in a guest.`);
    }
    return [
      ...(this.options.wrapper ?? []),
      kubeProxyBinary(version),
      `--kubeconfig=${node.cluster.kubeconfig(token ?? node.cluster.tokens.kubeProxy, apiUrl)}`,
      `--hostname-override=${this.options.nodeName ?? node.name}`,
      `--proxy-mode=${mode}`,
      ...(clusterCidrs.length > 0 ? [`--cluster-cidr=${clusterCidrs.join()}`] : []),
      '--conntrack-max-per-core=0',
      ...(mode === 'nftables' && version === '1.29.4' ? ['--feature-gates=NFTablesProxyMode=true'] : []),
      ...(syncPeriod ? [`--iptables-sync-period=${syncPeriod}`, `--ipvs-sync-period=${syncPeriod}`] : []),
      ...(listenAddress ? [`--metrics-bind-address=${hostPort(listenAddress, 10249)}`] : []),
      ...(listenAddress ? [`--healthz-bind-address=${hostPort(listenAddress, 10256)}`] : []),
      ...args,
    ];
  }

  /** Starts it, after ending any that runs, and does not wait for it. The changes last for later starts too. */
  async launch(changes: KubeProxyOptions = {}): Promise<void> {
    await this.stop();
    this.options = { ...this.options, ...changes };
    const { tools } = this.node;
    if (changes.store) tools.useStore(changes.store);
    // 1.17 jumps to this chain, and leaves creating it to kubelet.
    if (this.version === '1.17.5') await this.node.tryRun(['iptables', '-t', 'nat', '-N', 'KUBE-MARK-DROP']);
    const env = { PATH: `${tools.wrapperFolder}:${tools.storeFolder}:${SYSTEM_PATH}` };
    this.daemon = this.node.spawn('kube-proxy', this.commandLine(), { env });
  }

  /** Starts or restarts it, and waits for its first good sync. */
  async start(changes: KubeProxyOptions = {}): Promise<void> {
    await this.launch(changes);
    await this.waitForSync();
  }

  /** Its rules stay. */
  async stop(): Promise<void> {
    await this.daemon?.stop('SIGKILL');
  }

  freeze(): void {
    this.process.signal('SIGSTOP');
  }

  thaw(): void {
    this.process.signal('SIGCONT');
  }

  /** A page of its metrics port, such as /configz. */
  async page(path: string): Promise<string> {
    const { status, body } = await this.node.get(this.url(10249, path));
    if (status !== 200) throw new Error(`kube-proxy on ${this.node.name} answered ${path} with status ${status}.`);
    return body;
  }

  async metrics(): Promise<Metrics> {
    return new Metrics(await this.page('/metrics'));
  }

  /** /livez, or /healthz where there is none. Status 0 means no answer. */
  livez(): Promise<{ status: number; body: string }> {
    return this.node.get(this.url(10256, this.version === '1.17.5' ? '/healthz' : '/livez'), 3);
  }

  private url(port: number, path: string): string {
    return `http://${hostPort(this.options.listenAddress ?? '127.0.0.1', port)}${path}`;
  }

  /** When it last synced well, in seconds on the node's clock: the IPv4 half, where it tells them apart. */
  async lastSync(): Promise<number> {
    const samples = (await this.metrics()).all(LAST_SYNC);
    return samples.find(({ labels }) => labels.ip_family !== 'IPv6')?.value ?? 0;
  }

  /** Waits for a good sync later than the given lastSync(), or for the first. */
  async waitForSync(after = 0, timeout = 180_000): Promise<void> {
    const interval = this.node.kernel.isGuest ? 2000 : 500;
    const synced = async () => (await this.lastSync()) > after;
    await this.process.waitFor(`kube-proxy on ${this.node.name} to sync`, synced, { timeout, interval });
  }

  /** Waits until it has served every change that it has heard of. 1.17 does not tell, beyond its pending gauges. */
  async waitUntilIdle(timeout = 120_000): Promise<void> {
    const idle = async () => {
      const metrics = await this.metrics();
      const served = ({ labels, value }: Sample) => value <= (metrics.value(LAST_SYNC, labels) ?? 0);
      const pending = ['service', 'endpoint'].map((kind) => `kubeproxy_sync_proxy_rules_${kind}_changes_pending`);
      return metrics.all(LAST_QUEUED).every(served) && pending.every((name) => metrics.sum(name) === 0);
    };
    await this.process.waitFor(`kube-proxy on ${this.node.name} to be idle`, idle, { timeout, interval: 1000 });
  }
}
