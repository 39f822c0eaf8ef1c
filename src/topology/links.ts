// What the node's links are for.
import { inAnyCidr } from '../lib/cidrs.ts';
import { groupBy } from '../lib/group-by.ts';
import { type Family, familyOf } from '../lib/ip.ts';
import type { NetworkFacts, PodBridge } from '../model/kernel-facts.ts';
import { IPVS_INTERFACE, type Network, type NetworkInterface } from '../model/network.ts';
import { ebpfDataplaneOf, ownerOfLink } from './owners.ts';

export type Topology = Omit<NetworkFacts, 'apiAddresses'>;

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
const MAY_BE_GATEWAY_PORT = ['openvswitch', 'veth', 'macvlan', 'ipvlan'];

export const isPodLink = ({ kind }: NetworkInterface): boolean => POD_LINK_KINDS.includes(kind ?? '');

const neverFacesLan = ({ kind }: NetworkInterface): boolean => NEVER_FACES_A_LAN.includes(kind ?? '');

/** Sorts a node's interfaces into those that face other hosts and those that face pods. */
export function describeTopology(
  { links, addresses, defaultRoutes: routes }: Pick<Network, 'links' | 'addresses' | 'defaultRoutes'>,
  podRanges: readonly string[] = [],
): Topology {
  const addressesOf = groupBy(
    addresses.filter(({ global }) => global),
    ({ index }) => index,
  );
  const portsOf = groupBy(links, ({ master }) => master);
  const kindOf = new Map(links.map(({ index, kind }) => [index, kind]));
  const hasDefaultRoute = (link: NetworkInterface): boolean => routes.some(({ index }) => index === link.index);
  const isBridged = ({ master }: NetworkInterface): boolean => master !== undefined && kindOf.get(master) === 'bridge';

  const inPodRange = inAnyCidr(podRanges);
  const subnetsOn = (link: NetworkInterface): string[] =>
    (addressesOf.get(link.index) ?? [])
      .filter(({ address, prefixLength }) => prefixLength < (address.includes(':') ? 128 : 32))
      .map(({ address }) => address);

  const isGatewayPort = (link: NetworkInterface): boolean =>
    link.up &&
    link.kind !== 'bridge' &&
    !hasDefaultRoute(link) &&
    (ownerOfLink(link.name, 'gatewayPort') !== undefined ||
      (MAY_BE_GATEWAY_PORT.includes(link.kind ?? '') && subnetsOn(link).some(inPodRange)));

  function isUplink(link: NetworkInterface): boolean {
    const isPort = link.master !== undefined && kindOf.get(link.master) !== 'vrf';
    if (!link.up || !link.arp || isPort || link.name === IPVS_INTERFACE || link.kind === 'dummy') return false;
    if (hasDefaultRoute(link)) return true;
    if (neverFacesLan(link) || isGatewayPort(link)) return false;
    if (link.kind === 'bridge')
      return portsOf.get(link.index)?.some((port) => !isPodLink(port) && !neverFacesLan(port)) ?? false;
    // In kind the uplink is itself a veth. A pod's has no address on this side, or one without a subnet.
    return subnetsOn(link).length > 0 || (link.running && ANSWERS_WITHOUT_ADDRESS.includes(link.kind));
  }

  // A bridge with no address of its own only switches a secondary network, whose traffic is not this node's to translate.
  const holdsPods = (link: NetworkInterface): boolean =>
    link.kind === 'bridge' &&
    link.name !== IPVS_INTERFACE &&
    !ownerOfLink(link.name, 'runtimeBridge') &&
    !isUplink(link) &&
    addressesOf.has(link.index) &&
    (portsOf.get(link.index)?.some(isPodLink) ?? false);

  const ipvsIndex = links.find(({ name }) => name === IPVS_INTERFACE)?.index;
  const heldElsewhere = new Set(addresses.filter(({ index }) => index !== ipvsIndex).map(({ address }) => address));
  const bound = addressesOf.get(ipvsIndex ?? NaN)?.map(({ address }) => address) ?? [];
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
    gatewayPorts: links.filter(isGatewayPort).map(({ name }) => name),
    hasUnbridgedPods: links.some(
      (link) => link.up && isPodLink(link) && link.otherEnd && !isBridged(link) && !isUplink(link),
    ),
    ebpfDataplane: ebpfDataplaneOf(links),
    serviceAddresses: new Set(bound.filter((address) => !heldElsewhere.has(address))),
    gateways: [...new Set(routes.flatMap(({ gateway }) => gateway ?? []))],
  };
}

/**
 * Whether a bridge holds the pods' main network in this family, and not one made by Multus or Docker. Undefined if
 * nothing shows it either way. The ranges are this family's.
 */
export function holdsMainNetwork(
  bridge: PodBridge,
  family: Family,
  { hasUnbridgedPods }: Pick<Topology, 'hasUnbridgedPods'>,
  { podRanges, podBridge }: { readonly podRanges: readonly string[]; readonly podBridge?: string },
): boolean | undefined {
  const addresses = bridge.addresses.map(({ address }) => address).filter((address) => familyOf(address) === family);
  if (addresses.length === 0) return false;
  if (bridge.name === podBridge) return true;
  const namedByCni = ownerOfLink(bridge.name, 'podBridge') !== undefined;
  if (podRanges.length === 0) return hasUnbridgedPods ? false : namedByCni || undefined;
  if (!addresses.some(inAnyCidr(podRanges))) return false;
  // Docker takes subnets from 192.168.0.0/16, which is also Calico's default pod range.
  return namedByCni || !hasUnbridgedPods || undefined;
}
