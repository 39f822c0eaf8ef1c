import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Host, hostPort, type LabNode } from '../harness/index.ts';
import { familiesOf, type Family } from './families.ts';
import { each } from './rules.ts';

export const POD_PORT = 8080;

/** A pod that can be a client, and answers HTTP on POD_PORT with the address that was asked. */
export class Pod extends Host {
  constructor(
    node: LabNode,
    /** Its number in the node's subnet. */
    readonly number: number,
    /** The node's end of its veth. */
    readonly link: string,
  ) {
    const [address, addressV6] = familiesOf(node).map((family) => family.host(number));
    super(node.kernel, `${node.name}-cni${number}`, address!, addressV6);
  }

  addressIn(family: Family): string {
    return family.host(this.number);
  }
}

/** A pod, as far as a policy engine's rules tell of it. */
export type Workload = Pick<Pod, 'name' | 'link' | 'addressIn'>;

/** A policy engine's policies: their own rules, and the name of the one that isolates a pod in a direction. */
export interface PolicyChains<P extends Workload> {
  rules: string;
  nameFor(pod: P, direction: 'ingress' | 'egress'): string | undefined;
}

export type Pods = [Pod, Pod];

/** Which pods a NetworkPolicy isolates, for both ingress and egress: `some` is the first pod alone. */
export interface PolicyOptions {
  deny?: 'some' | 'all';
}

export const deniedPods = (pods: Pods, { deny }: PolicyOptions): Pod[] =>
  deny === 'all' ? pods : deny === 'some' ? [pods[0]] : [];

export async function serve(pod: Host, address: string, port = POD_PORT): Promise<void> {
  const root = join(pod.folder, address);
  mkdirSync(root);
  writeFileSync(join(root, 'index.html'), address);
  const listen = hostPort(address, port);
  const server = pod.spawn(`httpd-${address}`, ['busybox', 'httpd', '-f', '-p', listen, '-h', root]);
  await server.waitFor(`${pod.name} to listen`, () => pod.connect(address, port));
}

/** Two pods on veths. `attach` gives each its addresses and routes, as the CNI in question does. */
export async function addPods(
  node: LabNode,
  linkName: (seed: string) => string,
  attach: (pod: Pod) => Promise<unknown>,
): Promise<Pods> {
  // Duplicate address detection would keep new links from working for a second or two.
  const noDad = { 'net.ipv6.conf.default.accept_dad': 0 };
  await node.sysctl(noDad);
  const add = async (number: number) => {
    const pod = new Pod(node, number, linkName(`${node.name}/${number}`));
    await node.kernel.run(['ip', 'netns', 'add', pod.name]);
    await pod.sysctl(noDad);
    await node.run(['ip', 'link', 'add', pod.link, 'type', 'veth', 'peer', 'name', 'eth0', 'netns', pod.name]);
    await pod.sh('ip link set lo up; ip link set eth0 up');
    await attach(pod);
    await Promise.all(familiesOf(node).map((family) => serve(pod, pod.addressIn(family))));
    return pod;
  };
  return Promise.all([add(2), add(3)]);
}

/** Gives a pod host addresses and a route to each from the node, behind a gateway that has a static neighbour entry. */
export async function attachRouted(
  node: LabNode,
  pod: Host & Workload,
  gatewayOf: (family: Family) => string,
  families = familiesOf(node),
): Promise<void> {
  const mac = await node.sh(`
    ip link set ${pod.link} up
    ${each(families, (family) => `ip route add ${pod.addressIn(family)} dev ${pod.link}`)}
    cat /sys/class/net/${pod.link}/address`);
  await pod.sh(
    each(
      families,
      (family) => `
        ip address add ${pod.addressIn(family)}/${family.bits} dev eth0
        ip neighbour add ${gatewayOf(family)} lladdr ${mac.trim()} dev eth0
        ip route add ${gatewayOf(family)} dev eth0
        ip route add default via ${gatewayOf(family)} dev eth0`,
    ),
  );
}
