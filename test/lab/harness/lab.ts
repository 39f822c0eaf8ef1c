import { mkdtempSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Alertmanager, Webhook } from './alertmanager.ts';
import type { ApiClient } from './api-client.ts';
import { ApiRelay } from './api-relay.ts';
import { type Backend, startBackend } from './backend.ts';
import { Cluster } from './cluster.ts';
import { assertSealed, runFolder } from './environment.ts';
import { bootGuest, type GuestOptions } from './guest.ts';
import { Host } from './host.ts';
import { Kernel } from './kernel.ts';
import type { KubeProxyOptions } from './kube-proxy.ts';
import { KubeletNode } from './kubelet.ts';
import { launchHere } from './launch.ts';
import { addressOf, addressV6Of, attach, createNetwork, removeNetwork } from './network.ts';
import { LabNode } from './node.ts';
import * as objects from './objects.ts';
import { Prometheus, type PrometheusOptions } from './prometheus.ts';
import { Registry } from './registry.ts';

export interface HostOptions {
  /** Gives it an IPv6 address too. Without one, kube-proxy in a guest runs single-stack. */
  ipv6?: boolean;
  /** From bootGuest(); several hosts can share one. */
  guest?: Kernel;
  /** Takes the guest's initial namespace, the only one that has the kernel-wide sysctls. One host a guest. */
  initialNamespace?: boolean;
}

export interface NodeOptions extends HostOptions, KubeProxyOptions {
  /** false leaves kube-proxy to be started later, or never. */
  start?: boolean;
  /** kube-proxy and the exporter reach the API server through it. */
  relay?: ApiRelay;
  labels?: Record<string, string>;
}

const FIRST_HOST = 10;
const FIRST_SPARE = 200;

/** Everything that one test file or script runs. One at a time in a seal. */
export class Lab {
  /** Runs commands in the lab's own namespace, beside the API server and Prometheus. */
  readonly kernel: Kernel;
  readonly cluster: Cluster;
  private readonly servers: { stop(): void }[] = [];
  private nextHost = FIRST_HOST;
  private readonly freedHosts: number[] = [];
  private nextSpare = FIRST_SPARE;

  private constructor() {
    this.kernel = new Kernel(launchHere, basename(mkdtempSync(join(runFolder(), 'lab-'))));
    this.cluster = new Cluster(this.kernel);
  }

  /** `cluster: false` saves the API server's start-up when only hosts or Prometheus are needed. */
  static async start({ cluster = true } = {}): Promise<Lab> {
    assertSealed();
    const lab = new Lab();
    await createNetwork(lab.kernel);
    try {
      if (cluster) await lab.cluster.start();
    } catch (error) {
      await lab.stop();
      throw error;
    }
    return lab;
  }

  get api(): ApiClient {
    return this.cluster.api;
  }

  private hostNumber(): number {
    const number = this.nextHost < FIRST_SPARE ? this.nextHost++ : this.freedHosts.shift();
    if (number === undefined) throw new Error('The lab has no address left for another host.');
    return number;
  }

  /** Unplugs a host that is no longer needed. Its address is given out again once all the others have been. */
  async unplug({ kernel, address }: Host): Promise<void> {
    if (kernel.isGuest) return;
    const number = Number(address.split('.').at(-1));
    await kernel.run(['ip', 'link', 'delete', `host${number}`]);
    this.freedHosts.push(number);
  }

  /** An address in the nodes' subnet, and the function that hands it back. */
  borrowAddress(): [address: string, handBack: () => void] {
    const number = this.hostNumber();
    return [addressOf(number), () => void this.freedHosts.push(number)];
  }

  /** An unused address in the nodes' subnet, such as MetalLB would hand out. */
  spareAddress(): string {
    if (this.nextSpare === 255) throw new Error('The lab has no spare address left.');
    return addressOf(this.nextSpare++);
  }

  bootGuest(options: GuestOptions = {}): Promise<Kernel> {
    return bootGuest(this.kernel, addressOf(this.hostNumber()), options);
  }

  private async connect(name: string, { guest, ipv6 = false, initialNamespace = false }: HostOptions) {
    if (initialNamespace && !guest) throw new Error('Only a guest can give up its initial namespace.');
    const kernel = guest ?? this.kernel;
    const number = this.hostNumber();
    await attach(kernel, { name, number, ipv6, initialNamespace });
    return [kernel, name, addressOf(number), ipv6 ? addressV6Of(number) : undefined] as const;
  }

  /** A machine on the nodes' subnet that is no part of the cluster. */
  async addHost(name: string, options: HostOptions = {}): Promise<Host> {
    return new Host(...(await this.connect(name, options)));
  }

  /** A node whose kube-proxy has finished its first sync. */
  async addNode(name: string, options: NodeOptions = {}): Promise<LabNode> {
    const apiUrl = options.relay?.url ?? this.cluster.url;
    const node = new LabNode(...(await this.connect(name, options)), this.cluster, apiUrl, options);
    await node.sysctl({ 'net.ipv4.ip_forward': 1, ...(options.ipv6 && { 'net.ipv6.conf.all.forwarding': 1 }) });
    // In a guest an idle IPv6 half would double the time that a sync takes.
    if (options.guest && !options.ipv6) node.tools.hideIp6tables();
    const addresses = node.addressV6 ? [node.address, node.addressV6] : [node.address];
    await this.api.create(objects.node(name, addresses, options.labels));
    if (options.start ?? true) await node.kubeProxy.start();
    return node;
  }

  /** A Ready node with a real kubelet, in a guest of its own. It starts the controllers too, so a lab has only one. */
  async addKubeletNode(name: string): Promise<KubeletNode> {
    this.cluster.startControllers();
    const registry = this.keep(new Registry(this.kernel));
    await registry.start();
    const [guest, , address] = await this.connect(name, { guest: await this.bootGuest(), initialNamespace: true });
    const node = new KubeletNode(guest, name, address, this.cluster, registry);
    await node.start();
    return node;
  }

  /** A relay to the API server. Given a namespace, which it creates, its clients see only the Services there. */
  async addRelay(namespace?: string): Promise<ApiRelay> {
    if (namespace) await this.api.apply(objects.namespace(namespace));
    const relay = new ApiRelay(this.cluster, namespace);
    await relay.start();
    return this.keep(relay);
  }

  /** Something for an endpoint to lead to: any address in 10.244.0.0/16 or fd00:244::/64. */
  async addBackend(address: string, port = 8080): Promise<Backend> {
    return this.keep(await startBackend(this.kernel, address, port));
  }

  async startWebhook(): Promise<Webhook> {
    const webhook = new Webhook();
    await webhook.start();
    return this.keep(webhook);
  }

  /** Takes the configuration as an object or as YAML. */
  async startAlertmanager(config: object | string): Promise<Alertmanager> {
    const alertmanager = new Alertmanager();
    await alertmanager.start(this.kernel, config);
    return alertmanager;
  }

  async startPrometheus(options: PrometheusOptions = {}): Promise<Prometheus> {
    const prometheus = new Prometheus();
    await prometheus.start(this.kernel, options);
    return prometheus;
  }

  /** Stops a server of the test's own when the lab ends. */
  keep<T extends { stop(): void }>(server: T): T {
    this.servers.push(server);
    return server;
  }

  /** Ends every process and guest, and removes every namespace and link. */
  async stop(): Promise<void> {
    for (const server of this.servers.splice(0)) server.stop();
    this.cluster.api?.disconnect();
    await this.kernel.killDaemons();
    await removeNetwork(this.kernel);
  }
}
