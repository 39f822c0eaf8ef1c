import { Host, type LabNode, waitFor } from '../harness/index.ts';
import { POD_PORT, serve } from './pods.ts';

/** A namespace on a bridge's port, which answers HTTP. */
export async function addContainer(
  node: LabNode,
  bridge: string,
  port: string,
  cidr: string,
  gateway: string,
): Promise<Host> {
  const container = new Host(node.kernel, `${node.name}-${port}`, cidr.split('/')[0]!);
  await node.kernel.run(['ip', 'netns', 'add', container.name]);
  await node.sh(`ip link add ${port} master ${bridge} up type veth peer name eth0 netns ${container.name}`);
  await container.sh(
    `ip link set lo up; ip link set eth0 up; ip address add ${cidr} dev eth0; ip route add default via ${gateway}`,
  );
  await serve(container, container.address);
  await waitFor(`${container.name} to answer`, () => node.connect(container.address, POD_PORT));
  return container;
}
