import type { LabNode } from '../harness/index.ts';
import { familiesOf } from './families.ts';
import { addPods, type Pods } from './pods.ts';
import { each, hashOf } from './rules.ts';

/** The CNI bridge plugin, as the pods' gateway and in hairpin mode. flannel and kube-router both delegate to it. */
export async function bridgePlugin(node: LabNode, bridge: string): Promise<Pods> {
  const families = familiesOf(node);
  await node.sysctl({ 'net.bridge.bridge-nf-call-iptables': 1, 'net.bridge.bridge-nf-call-ip6tables': 1 });
  await node.sh(`
    ip link add ${bridge} address 02:00:00:00:0c:01 type bridge
    echo 0 >/proc/sys/net/ipv6/conf/${bridge}/accept_dad
    ip link set ${bridge} up
    ${each(families, (family) => `ip address add ${family.host(1)}/${family.subnetBits} dev ${bridge}`)}`);
  return addPods(
    node,
    (seed) => `veth${hashOf(seed, 8)}`,
    async (pod) => {
      await node.sh(`ip link set ${pod.link} master ${bridge} up; bridge link set dev ${pod.link} hairpin on`);
      await pod.sh(
        each(
          families,
          (family) => `
            ip address add ${pod.addressIn(family)}/${family.subnetBits} dev eth0
            ip route add default via ${family.host(1)}`,
        ),
      );
    },
  );
}
