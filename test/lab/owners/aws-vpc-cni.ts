import type { LabNode } from '../harness/index.ts';
import { routeNatively } from './fabric.ts';
import { type Family, ipv4Of, nodeNumber } from './families.ts';
import { addPods, attachRouted, type Pod, type Pods } from './pods.ts';
import { addRules, comment, each, hashOf, type Tables } from './rules.ts';

/** A second network interface, eth1, through which alone the VPC delivers this pod's address. */
async function addSecondaryEni(node: LabNode, pod: Pod): Promise<void> {
  const family = ipv4Of(node);
  const [address, farEnd] = [family.host(30), `vpc${nodeNumber(node)}`];
  await node.kernel.sh(`
    ip link add ${farEnd} up type veth peer name eth1 netns ${node.name}
    ip -n ${node.name} link set eth1 up
    echo 1 >/proc/sys/net/ipv4/conf/${farEnd}/forwarding
    ip route add ${address} dev ${farEnd}
    ip route add ${pod.address} via ${address} dev ${farEnd}`);
  await node.sh(`
    ip address add ${address}/32 dev eth1
    ip route add ${family.gateway} dev eth1 table 2
    ip route add default via ${family.gateway} dev eth1 table 2
    ip rule add priority 1536 from ${pod.address} lookup 2
    ip rule add priority 32765 from ${address} lookup 2`);
}

/** What the CNI writes in IPv4 mode, given the VPC's ranges. */
export function awsRules({ nodeAddress }: Family, vpc: string[]): Tables {
  const primary = comment('AWS, primary ENI');
  const [mark, restore] = ['--set-xmark 0x80/0x80', '--restore-mark --nfmask 0x80 --ctmask 0x80'];
  return {
    mangle: `
      -A PREROUTING -i eth0 ${primary} -m addrtype --dst-type LOCAL --limit-iface-in -j CONNMARK ${mark}
      -A PREROUTING -i eni+ ${primary} -j CONNMARK ${restore}
      -A PREROUTING -i vlan+ ${primary} -j CONNMARK ${restore}`,
    nat: `
      -A PREROUTING -i eni+ ${comment('AWS, outbound connections')} -m state --state NEW -j AWS-CONNMARK-CHAIN-0
      -A PREROUTING ${comment('AWS, CONNMARK')} -j CONNMARK ${restore}
      -A POSTROUTING ${comment('AWS SNAT CHAIN')} -j AWS-SNAT-CHAIN-0
      ${each(vpc, (cidr) => `-A AWS-CONNMARK-CHAIN-0 -d ${cidr} ${comment('AWS CONNMARK CHAIN, VPC CIDR')} -j RETURN`)}
      -A AWS-CONNMARK-CHAIN-0 ${comment('AWS, CONNMARK')} -j CONNMARK ${mark}
      ${each(vpc, (cidr) => `-A AWS-SNAT-CHAIN-0 -d ${cidr} ${comment('AWS SNAT CHAIN')} -j RETURN`)}
      -A AWS-SNAT-CHAIN-0 ! -o vlan+ ${comment('AWS, SNAT')} -m addrtype ! --dst-type LOCAL -j SNAT --to-source ${nodeAddress} --random-fully`,
  };
}

/** The AWS VPC CNI in IPv4 mode. The first pod's address is on the primary ENI, and the second's on a secondary one. */
export async function awsVpcCni(node: LabNode): Promise<Pods> {
  if (node.addressV6) throw new Error('The AWS VPC CNI has no dual-stack mode: give it an IPv4 node.');
  if (node.kernel.isGuest) throw new Error('A secondary ENI needs a node that is not in a guest.');
  const family = ipv4Of(node);
  await routeNatively(node, family);
  // NodePort traffic for a secondary ENI's pods comes in on eth0, so the CNI loosens the filter there.
  await node.sysctl({ 'net.ipv4.conf.all.rp_filter': 1, 'net.ipv4.conf.eth0.rp_filter': 2 });
  const pods = await addPods(
    node,
    (seed) => `eni${hashOf(seed, 11)}`,
    async (pod) => {
      await attachRouted(node, pod, () => '169.254.1.1');
      await node.sh(`ip rule add priority 512 to ${pod.address} lookup main`);
    },
  );
  await addSecondaryEni(node, pods[1]);
  await node.sh('ip rule add priority 1024 fwmark 0x80/0x80 lookup main');

  await addRules(node, family, awsRules(family, ['192.0.2.0/24', family.clusterCidr]));
  return pods;
}
