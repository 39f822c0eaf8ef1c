import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Cluster } from './cluster.ts';
import { cachedProgram, runFolder, SYSTEM_PATH } from './environment.ts';
import { Host } from './host.ts';
import type { Kernel } from './kernel.ts';
import { NodeTools } from './node-tools.ts';
import type { Registry } from './registry.ts';

const POD_SUBNET = '10.244.1.0/24';

// kubelet refuses User-mode Linux's own.
const CPUINFO = 'processor\t: 0\ncpu MHz\t\t: 2000.000\nphysical id\t: 0\ncore id\t\t: 0\n';

const CNI_NETWORK = {
  cniVersion: '1.0.0',
  name: 'lab',
  plugins: [
    {
      type: 'bridge',
      bridge: 'cni0',
      isDefaultGateway: true,
      hairpinMode: true,
      ipMasq: true,
      ipam: { type: 'host-local', subnet: POD_SUBNET },
    },
    { type: 'portmap', capabilities: { portMappings: true } },
  ],
};

const KUBELET_CONFIG = {
  apiVersion: 'kubelet.config.k8s.io/v1beta1',
  kind: 'KubeletConfiguration',
  authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
  authorization: { mode: 'AlwaysAllow' },
  cgroupDriver: 'cgroupfs',
  cgroupsPerQOS: false,
  enforceNodeAllocatable: [],
  failSwapOn: false,
  localStorageCapacityIsolation: false,
  resolvConf: '',
  serializeImagePulls: false,
  volumePluginDir: '/var/lib/kubelet/volume-plugins',
  // By default it writes an unchanged status only every five minutes.
  nodeStatusUpdateFrequency: '5s',
  nodeStatusReportFrequency: '5s',
};

const containerdConfig = (folder: string) => `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "pause"
  disable_apparmor = true
  disable_hugetlb_controller = true
  cni = { bin_dir = "/usr/lib/cni", conf_dir = "${folder}/cni" }
  registry = { config_path = "${folder}/registries" }
`;

/** A guest's only node, with containerd and a real kubelet. Whatever else runs on it, kube-proxy too, is a pod. */
export class KubeletNode extends Host {
  constructor(
    guest: Kernel,
    name: string,
    address: string,
    private readonly cluster: Cluster,
    readonly registry: Registry,
  ) {
    if (!guest.isGuest) throw new Error('kubelet changes kernel-wide settings, so it runs only in a guest.');
    super(guest, name, address);
    const tools = new NodeTools(this.folder);
    tools.useStore('legacy');
    this.env.PATH = `${tools.storeFolder}:${dirname(cachedProgram('containerd-trixie/usr/bin/containerd'))}:${SYSTEM_PATH}`;
    this.env.XTABLES_LOCKFILE = '/run/xtables.lock';
  }

  /** Returns once the node is Ready. */
  async start(): Promise<void> {
    const { folder, cluster, registry } = this;
    this.write('cpuinfo', CPUINFO);
    this.write('cni/10-lab.conflist', JSON.stringify(CNI_NETWORK));
    this.write('registries/_default/hosts.toml', `server = "${registry.url}"\n[host."${registry.url}"]\n`);
    // Should a pull ever miss the lab's registry, it then fails at once.
    this.write('resolv.conf', 'nameserver 127.0.0.1\n');
    this.write('containerd.toml', containerdConfig(folder));
    this.write('kubelet.json', JSON.stringify(KUBELET_CONFIG));
    await this.pushBusybox();
    await this.kernel.sh(`
      mount -t cgroup2 cgroup2 /sys/fs/cgroup
      mkdir -p /dev/pts /dev/shm
      mount -t tmpfs tmpfs /dev/shm
      mount -t devpts devpts /dev/pts
      mount -t tmpfs tmpfs /var/lib
      mount -t tmpfs tmpfs /var/log
      mount --bind ${folder}/cpuinfo /proc/cpuinfo
      mount --bind ${folder}/resolv.conf /etc/resolv.conf
      mount --make-rshared /
      modprobe -a overlay br_netfilter nf_conntrack_netlink`);
    await this.sysctl({ 'net.ipv4.ip_forward': 1 });

    const containerd = this.spawn('containerd', ['containerd', `--config=${folder}/containerd.toml`]);
    await containerd.waitFor('containerd', () => containerd.log().includes('containerd successfully booted'));
    const kubelet = this.spawn('kubelet', [
      cachedProgram('kube-proxy-1.34.3/bin/kubelet'),
      `--config=${folder}/kubelet.json`,
      `--kubeconfig=${cluster.kubeconfig()}`,
      `--hostname-override=${this.name}`,
      `--node-ip=${this.address}`,
    ]);
    const ready = async () => (await this.condition('Ready'))?.status === 'True';
    await kubelet.waitFor(`${this.name} to be Ready`, ready, { timeout: 180_000 });
  }

  /** One of the conditions on its Node object. */
  async condition(type: string): Promise<Record<string, string> | undefined> {
    const { status } = await this.cluster.api.call('GET', `/api/v1/nodes/${this.name}`);
    return status.conditions.find((condition: { type: string }) => condition.type === type);
  }

  /** `ip netns exec` would hide the cgroups, and keep the pods' mounts from one another. */
  protected override enter(): string[] {
    return ['nsenter', `--net=/run/netns/${this.name}`];
  }

  private write(name: string, text: string): void {
    mkdirSync(dirname(join(this.folder, name)), { recursive: true });
    writeFileSync(join(this.folder, name), text);
  }

  /** The images `busybox`, for kubectl debug, and `pause`, for the pods' sandboxes. */
  private async pushBusybox(): Promise<void> {
    const rootfs = runFolder(this.kernel.labId, 'images', 'busybox');
    await this.cluster.kernel.sh(`
      cd ${rootfs}
      mkdir bin tmp
      cp /bin/busybox bin
      for applet in $(busybox --list | grep -vx busybox); do ln -s busybox bin/$applet; done`);
    const Env = ['PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin'];
    await this.registry.push(['library/busybox:latest'], { rootfs, config: { Env, Cmd: ['sh'] } });
    await this.registry.push(['library/pause:latest'], { rootfs, config: { Env, Entrypoint: ['sleep', '86400'] } });
  }
}
