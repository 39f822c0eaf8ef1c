// Pod networks that leave the way between nodes to the cloud.
import { awsRules } from '../owners/aws-vpc-cni.ts';
import { attachRouted } from '../owners/pods.ts';
import { addRules, comment, each } from '../owners/rules.ts';
import { addBridge, attachToBridge, type Cni, isolations } from './cni.ts';

/** A bridge on each node, and a route for each node's range in the cloud's gateway. */
export const kubenet: Cni = {
  links: ['veth', 12],
  overhead: 0,
  addresses: 'node',
  throughGateway: true,
  async install(member) {
    const { node, family } = member;
    await addBridge(member, 'cbr0');
    const about = comment('kubenet: SNAT for outbound traffic from cluster');
    await addRules(node, family, {
      nat: `-A POSTROUTING ! -d ${family.clusterCidr} ${about} -m addrtype ! --dst-type LOCAL -j MASQUERADE`,
    });
  },
  attach: (member, pod) => attachToBridge(member, pod, 'cbr0'),
};

/** Pods have addresses in the nodes' subnet, all on the primary ENI. No node has a route to another's pods. */
export const awsVpcCni: Cni = {
  links: ['eni', 14],
  overhead: 0,
  addresses: 'subnet',
  async install({ node, family }) {
    await node.sysctl({
      'net.ipv4.conf.all.rp_filter': 1,
      'net.ipv4.conf.eth0.rp_filter': 2,
      'net.ipv4.neigh.eth0.proxy_delay': 0,
      'net.ipv6.neigh.eth0.proxy_delay': 0,
      'net.ipv6.conf.all.proxy_ndp': 1,
      'net.ipv6.conf.eth0.proxy_ndp': 1,
    });
    if (family.version === 6) return;
    await node.sh('ip rule add priority 1024 fwmark 0x80/0x80 lookup main');
    await addRules(node, family, awsRules(family, ['192.0.2.0/24']));
  },
  async attach({ node, family }, pod) {
    await attachRouted(node, pod, ({ version }) => (version === 4 ? '169.254.1.1' : 'fe80::1'), [family]);
    // In a VPC the hypervisor answers for a pod's address, with the hardware address of the pod's ENI.
    await node.sh(`
      ip -${family.version} rule add priority 512 to ${pod.address} lookup main
      ip neighbour add proxy ${pod.address} dev eth0`);
  },
  // Its agent drops packets with BPF programs on a pod's link, where the node's rules show nothing. Rules at the
  // link's other end stand in for those.
  async enforce({ family, pods }) {
    const ip = family.version === 4 ? 'ip' : 'ip6';
    for (const { pod, direction, allowed } of isolations(pods)) {
      const [hook, link, end] = direction === 'ingress' ? ['input', 'iif', 'saddr'] : ['output', 'oif', 'daddr'];
      const input = `
        table ${ip} ${direction}
        delete table ${ip} ${direction}
        table ${ip} ${direction} {
          chain filter {
            type filter hook ${hook} priority 0
            ct state established,related accept
            ${each([family.nodeAddress, ...allowed], (address) => `${ip} ${end} ${address} accept`)}
            ${link} eth0 meta l4proto { tcp, udp } drop
          }
        }\n`;
      await pod.run(['nft', '-f', '-'], { input });
    }
  },
};
