// Several hundred further nodes, which are no more than a kernel with a pod range. They take no address of the lab's.
import type { LabNode } from '../harness/index.ts';
import { each } from '../owners/rules.ts';
import type { Stage } from '../scenarios/stage.ts';

/** Joins them to one node as flannel's host-gw does. A Service has an endpoint on each, which gives it its name. */
export async function addCrowd(stage: Stage, node: LabNode, count: number): Promise<void> {
  const peers = Array.from({ length: count }, (_, index) => {
    const host = (n: number) => `10.42.${128 + (index >> 2)}.${(index % 4) * 64 + n}`;
    return { name: `crowd${index}`, address: `198.18.${1 + Math.floor(index / 250)}.${1 + (index % 250)}`, host };
  });
  const batch = (lines: (peer: (typeof peers)[number]) => string) => ({ input: `${peers.map(lines).join('\n')}\n` });

  // Each has a namespace without a name, because every `ip netns exec` in the lab copies the mounts of the named ones.
  const kernels = stage.lab.kernel.spawn(`${stage.name}-crowd`, ['sh'], {
    input: `${each(
      peers,
      ({ name, address, host }) => `
          unshare --net sh -ec '
            echo 1 >/proc/sys/net/ipv4/ip_forward
            echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6
            echo "
              link set lo up
              link add eth0 up type veth peer name ${name} netns 1
              address add ${address}/16 dev eth0
              route add default via 198.18.0.1
              link add cni0 up type bridge
              address add ${host(1)}/26 dev cni0" | ip -batch -
            echo Ready.
            exec sleep 600' &`,
    )}
      wait\n`,
  });
  stage.onClose(() => kernels.stop('SIGKILL'));
  await kernels.waitFor('the crowd', () => kernels.log().match(/^Ready\.$/gm)?.length === count);
  await stage.lab.kernel.run(
    ['ip', '-batch', '-'],
    batch(({ name }) => `link set ${name} addrgenmode none\nlink set ${name} master br0 up`),
  );
  await node.sh('ip address add 198.18.0.1/16 dev eth0');
  await node.run(
    ['ip', '-batch', '-'],
    batch(({ address, host }) => `route add ${host(0)}/26 via ${address} dev eth0`),
  );
  const endpoints = peers.map(({ name, host }) => ({ address: host(2), nodeName: name }));
  await stage.addService('crowd', { metadata: { labels: { [stage.relay.label!]: '' } } }, endpoints);
}
