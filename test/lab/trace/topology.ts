// The network around one node:
//
//   outside --+          +-- eth0 --+        +-- cali1, cali2: routed pods
//             +-- wan ---+          +- node -+
//   remote ---+          +-- eth1 --+        +-- cni0: a bridge with two pods
//
// A trace ends at the node's edge, so wan cooperates. It delivers what arrives on either uplink, sends everything from
// outside and remote to the node, and returns a backend's reply on the uplink that the request took.
import type { Host, LabNode } from '../harness/index.ts';

export type Family = 4 | 6;
export type Dual = Record<Family, string>;
export const FAMILIES = [4, 6] as const;

const podAddress = (subnet: number, host: number): Dual => ({
  4: `10.244.${subnet}.${host}`,
  6: `fd00:244::${subnet}:${host}`,
});
const podSubnet = (subnet: number): Dual => ({ 4: `10.244.${subnet}.0/24`, 6: `fd00:244::${subnet}:0/112` });

export const ADDRESSES = {
  routed: podAddress(1, 7),
  routedPeer: podAddress(1, 8),
  remote: podAddress(2, 5),
  remotePeer: podAddress(2, 6),
  /** It answers, but is no Service's backend. */
  decoy: podAddress(2, 99),
  bridge: podAddress(3, 1),
  bridged: podAddress(3, 7),
  bridgedPeer: podAddress(3, 8),
  outside: { 4: '198.51.100.7', 6: '2001:db8:100::7' },
  secondUplink: { 4: '198.18.0.2', 6: '2001:db8:1::2' },
  secondGateway: { 4: '198.18.0.1', 6: '2001:db8:1::1' },
} satisfies Record<string, Dual>;

export const SUBNETS = {
  routed: podSubnet(1),
  remote: podSubnet(2),
  bridged: podSubnet(3),
  pods: { 4: '10.244.0.0/16', 6: 'fd00:244::/64' },
  services: { 4: '10.96.0.0/16', 6: 'fd00:96::/108' },
  loadBalancers: { 4: '203.0.113.0/24', 6: '2001:db8:113::/64' },
  nodes: { 4: '192.0.2.0/24', 6: '2001:db8::/64' },
  outside: { 4: '198.51.100.0/25', 6: '2001:db8:100::/57' },
} satisfies Record<string, Dual>;

export const BACKEND_PORT = 8080;
/** A transparent proxy listens here on the node. */
export const PROXY_PORT = 15001;

const LEAVES = ['routed', 'routedPeer', 'bridged', 'bridgedPeer', 'remote', 'outside'] as const;
export type Place = (typeof LEAVES)[number] | 'node';

export const namespaceOf = (node: Host, place: Place): string =>
  place === 'node' ? node.name : `${node.name}-${place}`;
export const addressesOf = (host: Host): Dual => ({ 4: host.address, 6: host.addressV6! });

export function listeners(node: Host): { namespace: string; port: number }[] {
  const backends = LEAVES.filter((place) => place !== 'outside').map((place) => namespaceOf(node, place));
  return [
    ...[node.name, ...backends].map((namespace) => ({ namespace, port: BACKEND_PORT })),
    { namespace: node.name, port: PROXY_PORT },
  ];
}

const GATEWAY_MAC = '02:00:00:00:aa:01';
const UPLINK_MAC = '02:00:00:00:aa:02';
const LINK_LOCAL_GATEWAY: Dual = { 4: '169.254.1.1', 6: 'fe80::1' };
const macOf = (place: (typeof LEAVES)[number]) => `02:00:00:00:bb:0${LEAVES.indexOf(place)}`;

const both = (line: (family: Family) => string) => FAMILIES.map(line);
const assign = (address: Dual, link: string, lengths = { 4: 32, 6: 128 }) =>
  both((family) => `address add ${address[family]}/${lengths[family]} dev ${link}`);
/** Neighbours are permanent, since rp_filter and policy routes also act on ARP, which a trace does not follow. */
const neighbour = (address: Dual, mac: string, link: string) =>
  both((family) => `neighbour replace ${address[family]} lladdr ${mac} dev ${link} nud permanent`);
const defaultRoute = (gateway: Dual, rest: string) =>
  both((family) => `route replace default via ${gateway[family]} ${rest}`);
const batch = (namespace: string, lines: string[]) => `ip -n ${namespace} -batch - <<END\n${lines.join('\n')}\nEND`;

const QUIET = `for scope in /proc/sys/net/ipv4/conf/*; do
  echo 0 >$scope/rp_filter; echo 0 >$scope/accept_redirects
done
for scope in /proc/sys/net/ipv6/conf/*; do echo 0 >$scope/accept_dad; echo 0 >$scope/accept_redirects; done
echo 1 >/proc/sys/net/ipv4/tcp_synack_retries`;

export async function buildTopology(node: LabNode, wan: Host): Promise<void> {
  const [nodeMac, wanMac] = await Promise.all([node.macAddress(), wan.macAddress()]);
  const bridgeLengths = { 4: 24, 6: 112 };
  const uplinkLengths = { 4: 24, 6: 64 };

  const routed = (parent: Host, link: string, place: (typeof LEAVES)[number], addresses: Dual[]) => [
    batch(parent.name, [
      `link add ${link} address ${GATEWAY_MAC} up type veth peer name eth0 address ${macOf(place)} netns ${namespaceOf(node, place)}`,
    ]),
    batch(namespaceOf(node, place), [
      'link set lo up',
      'link set eth0 up',
      ...addresses.flatMap((address) => assign(address, 'eth0')),
      ...defaultRoute(LINK_LOCAL_GATEWAY, 'dev eth0 onlink'),
      ...neighbour(LINK_LOCAL_GATEWAY, GATEWAY_MAC, 'eth0'),
    ]),
    batch(
      parent.name,
      addresses.flatMap((address) => [
        ...both((family) => `route add ${address[family]} dev ${link}`),
        ...neighbour(address, macOf(place), link),
      ]),
    ),
  ];
  const bridged = (link: string, place: 'bridged' | 'bridgedPeer', peer: 'bridged' | 'bridgedPeer') => [
    batch(node.name, [
      `link add ${link} master cni0 up type veth peer name eth0 address ${macOf(place)} netns ${namespaceOf(node, place)}`,
      `link set ${link} type bridge_slave hairpin on`,
    ]),
    batch(namespaceOf(node, place), [
      'link set lo up',
      'link set eth0 up',
      ...assign(ADDRESSES[place], 'eth0', bridgeLengths),
      ...defaultRoute(ADDRESSES.bridge, 'dev eth0'),
      ...neighbour(ADDRESSES.bridge, GATEWAY_MAC, 'eth0'),
      ...neighbour(ADDRESSES[peer], macOf(peer), 'eth0'),
    ]),
  ];

  const leaves = LEAVES.map((place) => namespaceOf(node, place));
  await node.kernel.sh(
    [
      ...(node.kernel.isGuest ? ['modprobe br_netfilter'] : []),
      ...leaves.map((namespace) => `ip netns add ${namespace}`),
      ...[node.name, wan.name, ...leaves].map((namespace) => `nsenter --net=/run/netns/${namespace} sh -ec '${QUIET}'`),
      ...routed(node, 'cali1', 'routed', [ADDRESSES.routed]),
      ...routed(node, 'cali2', 'routedPeer', [ADDRESSES.routedPeer]),
      ...routed(wan, 'outside', 'outside', [ADDRESSES.outside]),
      ...routed(wan, 'remote', 'remote', [ADDRESSES.remote, ADDRESSES.remotePeer, ADDRESSES.decoy]),
      batch(node.name, [
        `link add cni0 address ${GATEWAY_MAC} up type bridge mcast_snooping 0`,
        `link add eth1 address ${UPLINK_MAC} up type veth peer name eth1 address ${GATEWAY_MAC} netns ${wan.name}`,
      ]),
      ...bridged('veth1', 'bridged', 'bridgedPeer'),
      ...bridged('veth2', 'bridgedPeer', 'bridged'),
      batch(wan.name, [
        'link set eth1 up',
        ...assign(ADDRESSES.secondGateway, 'eth1', uplinkLengths),
        ...neighbour(addressesOf(node), nodeMac, 'eth0'),
        ...neighbour(ADDRESSES.secondUplink, UPLINK_MAC, 'eth1'),
        ...defaultRoute(addressesOf(node), 'table 10'),
        ...defaultRoute(ADDRESSES.secondUplink, 'table 11'),
      ]),
      batch(node.name, [
        ...assign(ADDRESSES.bridge, 'cni0', bridgeLengths),
        ...assign(ADDRESSES.secondUplink, 'eth1', uplinkLengths),
        ...neighbour(ADDRESSES.bridged, macOf('bridged'), 'cni0'),
        ...neighbour(ADDRESSES.bridgedPeer, macOf('bridgedPeer'), 'cni0'),
        ...neighbour(addressesOf(wan), wanMac, 'eth0'),
        ...neighbour(ADDRESSES.secondGateway, GATEWAY_MAC, 'eth1'),
        ...defaultRoute(addressesOf(wan), 'dev eth0'),
      ]),
    ].join('\n'),
  );

  await wan.sysctl({ 'net.ipv4.ip_forward': 1, 'net.ipv6.conf.all.forwarding': 1 });
  const symmetric = both(
    (family) => `ip -${family} -batch - <<END
route delete default
rule add pref 1 iif remote fwmark 1 lookup 11
rule add pref 2 iif remote lookup 10
rule add pref 3 iif outside lookup 10
END
${family === 4 ? 'iptables' : 'ip6tables'}-legacy-restore <<END
*mangle
-A PREROUTING -i eth0 -j CONNMARK --set-mark 0
-A PREROUTING -i eth1 -j CONNMARK --set-mark 1
-A PREROUTING -i remote -j CONNMARK --restore-mark
COMMIT
END`,
  );
  await wan.sh(symmetric.join('\n'));
}
