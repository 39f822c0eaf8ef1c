import type { EbpfDataplane, NetworkFacts } from '../../model/kernel-facts.ts';
import { type DefaultRoute, IPVS_INTERFACE, type Link, type LinkAddress } from './interfaces.ts';

const POD_LINK_KINDS = ['veth', 'netkit'];
const NEVER_FACES_A_LAN = [
  'dummy',
  'vxlan',
  'geneve',
  'gretap',
  'ip6gretap',
  'erspan',
  'ip6erspan',
  'tun',
  'ifb',
  'vrf',
];
const ANSWERS_WITHOUT_ADDRESS = [undefined, 'vlan', 'bond', 'team'];
// Bridges of container and VM tools that run beside Kubernetes.
const FOREIGN_BRIDGE = /^(docker|br-[0-9a-f]{12}$|podman|cni-podman|nerdctl|virbr|lxcbr|lxdbr|incusbr)/;
const EBPF_LINKS: readonly [string, EbpfDataplane][] = [
  ['bpfin.cali', 'Calico'],
  ['cilium_host', 'Cilium'],
];

export const isPodLink = ({ kind }: Link): boolean => POD_LINK_KINDS.includes(kind ?? '');

function groupBy<Item>(items: Item[], keyOf: (item: Item) => number | undefined): Map<number | undefined, Item[]> {
  const groups = new Map<number | undefined, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

/** Sorts a node's interfaces into those that face other hosts and those that face pods. */
export function describeTopology(
  links: Link[],
  addresses: LinkAddress[],
  routes: DefaultRoute[],
): Omit<NetworkFacts, 'apiAddresses'> {
  const addressesOf = groupBy(
    addresses.filter(({ global }) => global),
    ({ index }) => index,
  );
  const portsOf = groupBy(links, ({ master }) => master);
  const kindOf = new Map(links.map(({ index, kind }) => [index, kind]));
  const hasDefaultRoute = (link: Link): boolean => routes.some(({ index }) => index === link.index);
  const isBridged = ({ master }: Link): boolean => master !== undefined && kindOf.get(master) === 'bridge';

  function isUplink(link: Link): boolean {
    const isPort = link.master !== undefined && kindOf.get(link.master) !== 'vrf';
    if (!link.up || !link.arp || isPort || link.name === IPVS_INTERFACE || link.kind === 'dummy') return false;
    if (hasDefaultRoute(link)) return true;
    if (NEVER_FACES_A_LAN.includes(link.kind ?? '')) return false;
    if (link.kind === 'bridge')
      return portsOf.get(link.index)?.some((port) => !isPodLink(port) && port.kind !== 'tun') ?? false;
    // In kind the uplink is itself a veth. A pod's has no address on this side, or one without a subnet.
    const inSubnet = addressesOf
      .get(link.index)
      ?.some(({ address, prefixLength }) => prefixLength < (address.includes(':') ? 128 : 32));
    return inSubnet || (link.running && ANSWERS_WITHOUT_ADDRESS.includes(link.kind));
  }

  // A bridge with no address of its own only switches a secondary network, whose traffic is not this node's to translate.
  const holdsPods = (link: Link): boolean =>
    link.kind === 'bridge' &&
    link.name !== IPVS_INTERFACE &&
    !FOREIGN_BRIDGE.test(link.name) &&
    !isUplink(link) &&
    addressesOf.has(link.index) &&
    (portsOf.get(link.index)?.some(isPodLink) ?? false);

  const ipvsIndex = links.find(({ name }) => name === IPVS_INTERFACE)?.index;
  const heldElsewhere = new Set(addresses.filter(({ index }) => index !== ipvsIndex).map(({ address }) => address));
  const bound = addressesOf.get(ipvsIndex)?.map(({ address }) => address) ?? [];
  return {
    uplinks: links
      .filter(isUplink)
      .toSorted((a, b) => Number(hasDefaultRoute(b)) - Number(hasDefaultRoute(a)))
      .map(({ name, index }) => ({ name, addresses: addressesOf.get(index) ?? [] })),
    podBridges: links.filter(holdsPods).map(({ name, index, bridgeFilters }) => ({
      name,
      addresses: addressesOf.get(index) ?? [],
      filters: bridgeFilters,
    })),
    hasUnbridgedPods: links.some((link) => link.up && isPodLink(link) && !isBridged(link) && !isUplink(link)),
    ebpfDataplane: EBPF_LINKS.find(([link]) => links.some(({ name }) => name === link))?.[1],
    serviceAddresses: new Set(bound.filter((address) => !heldElsewhere.has(address))),
    gateways: [...new Set(routes.flatMap(({ gateway }) => gateway ?? []))],
  };
}
