import type { LabNode } from '../harness/index.ts';

export interface FirewallOptions {
  /** Adds what a cluster needs. Without it, the firewall is as Debian installs it. */
  kubernetes?: boolean;
}

/** The TCP ports of kubelet, kube-proxy's health check and the exporter. */
export const NODE_DAEMON_PORTS = [10250, 10256, 10349];

/**
 * The command line that runs a firewall's script with mounts of its own. It then shares no state with this machine or
 * another node, loads no kernel module, and finds kube-proxy's iptables store at /usr/sbin/iptables.
 */
export function withPrivateMounts(node: LabNode, script: string): string[] {
  const prelude = `
    mount -t tmpfs tmpfs /run
    mount -t tmpfs tmpfs /var/log
    mount --bind /bin/true "$(readlink -f /sbin/modprobe)"
    mount --bind /usr/sbin/xtables-${node.kubeProxy.store}-multi "$(readlink -f /usr/sbin/iptables)"
    private_copy() { copy=$(mktemp -d -p /run); cp -a "$1" "$copy/it"; mount --bind "$copy/it" "$1"; }`;
  return ['unshare', '--mount', '--propagation', 'private', 'sh', '-ec', `${prelude}\n${script}`];
}
