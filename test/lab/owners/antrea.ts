import { Host, type LabNode } from '../harness/index.ts';
import { routeNatively } from './fabric.ts';
import { familiesOf, type Family } from './families.ts';
import { addPods, type Pods, serve } from './pods.ts';
import { addIpset, addRules, comment, each, hashOf } from './rules.ts';

const GATEWAY = 'antrea-gw0';

/** Where `proxyAll` sends NodePorts, and the next hop by which it routes that into the switch. */
export const antreaAddresses = ({ version }: Family) =>
  version === 4
    ? { nodePorts: '169.254.0.252', nextHop: '169.254.0.253' }
    : { nodePorts: 'fc01::aabb:ccdd:eefe', nextHop: 'fc01::aabb:ccdd:eeff' };

const switchOf = (node: LabNode) => new Host(node.kernel, `${node.name}-switch`, node.address);

/** Antrea's links. A bridge in a namespace of its own stands for Open vSwitch, so the node sees only the gateway port. */
export async function antrea(node: LabNode): Promise<Pods> {
  const [families, inside] = [familiesOf(node), switchOf(node)];
  await node.kernel.run(['ip', 'netns', 'add', inside.name]);
  await inside.sysctl({ 'net.ipv6.conf.default.accept_dad': 0 });
  await node.sysctl({ 'net.ipv6.conf.default.accept_dad': 0 });
  await node.sh(`
    ip link add ${GATEWAY} up type veth peer name gateway netns ${inside.name}
    ${each(families, (family) => `ip address add ${family.host(1)}/${family.subnetBits} dev ${GATEWAY}`)}`);
  await inside.sh('ip link set lo up; ip link add br-int up type bridge; ip link set gateway master br-int up');
  for (const family of families) await routeNatively(node, family);
  return addPods(
    node,
    (seed) => `pod-${hashOf(seed, 6)}`,
    async (pod) => {
      await node.run(['ip', 'link', 'set', pod.link, 'netns', inside.name]);
      await inside.run(['ip', 'link', 'set', pod.link, 'master', 'br-int', 'up']);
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

/** Antrea's `proxyAll` for one NodePort. A server in the switch stands for its load balancing. */
export async function antreaProxyAll(node: LabNode, family: Family, nodePort: number): Promise<void> {
  const { nodePorts, nextHop } = antreaAddresses(family);
  const [inside, set] = [switchOf(node), `ANTREA-NODEPORT-IP${family.version === 6 ? '6' : ''}`];
  await inside.sh(`
    ${each([nodePorts, nextHop], (address) => `ip address add ${address}/${family.bits} dev br-int`)}
    ip route add default via ${family.host(1)} dev br-int onlink`);
  await serve(inside, nodePorts, nodePort);
  await node.sh(`ip route add ${nodePorts} via ${nextHop} dev ${GATEWAY} onlink`);
  await addIpset(node, family, set, 'hash:ip', [family.nodeAddress]);
  const translate = `-m set --match-set ${set} dst -p tcp --dport ${nodePort} -j DNAT --to-destination ${nodePorts}`;
  await addRules(node, family, {
    nat: each(
      ['PREROUTING', 'OUTPUT'],
      (hook) => `
        -I ${hook} ${comment(`Antrea: jump to Antrea ${hook.toLowerCase()} rules`)} -j ANTREA-${hook}
        -A ANTREA-${hook} ${comment('Antrea: DNAT to NodePort packets')} ${translate}`,
    ),
  });
}
