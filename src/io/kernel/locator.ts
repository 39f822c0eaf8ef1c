// Tells whether an address is this node's, one of its pods', or elsewhere, and how the kernel would get there.
import { inAnyCidr } from '../../lib/cidrs.ts';
import type { NetworkFacts } from '../../model/kernel-facts.ts';
import type { FlowOrigin } from '../../model/service-flow-facts.ts';
import { addressBytes, addressText, subnetOf } from '../../netfilter/bytes.ts';
import { type Link, readAddresses } from './interfaces.ts';
import { isPodLink } from './topology.ts';
import { getRoute, readHostRoutes } from './trace/routes.ts';

export interface Locator {
  /** Undefined for an address that is not on this node. */
  originOf(address: string): FlowOrigin | undefined;
  /** Undefined if there is no route. */
  routeTo(address: string): Promise<{ link: string; gateway?: string; onLink: boolean; subnet: string } | undefined>;
}

/** The share of the pod range that a node gets by default. */
const NODE_PREFIX_LENGTH = { 4: 24, 16: 64 };

export async function readLocator(
  { uplinks, podBridges }: NetworkFacts,
  links: readonly Link[],
  signal: AbortSignal,
): Promise<Locator> {
  const names = new Map(links.map(({ index, name }) => [index, name]));
  const facesPod = (link: Link): boolean => isPodLink(link) && !uplinks.some(({ name }) => name === link.name);
  const podLinks = new Set(links.filter(facesPod).map(({ index }) => index));
  const local = new Map<string, FlowOrigin>();
  for (const { address, index } of await readHostRoutes(signal)) {
    if (podLinks.has(index)) local.set(addressText(address), 'pod');
  }
  for (const { address } of await readAddresses(signal)) local.set(address, 'node');
  const onPodBridge = inAnyCidr(
    podBridges.flatMap(({ addresses }) => addresses.map(({ address, prefixLength }) => `${address}/${prefixLength}`)),
  );
  return {
    originOf: (address) => local.get(address) ?? (onPodBridge(address) ? 'pod' : undefined),
    async routeTo(address) {
      const destination = addressBytes(address);
      const route = await getRoute({ destination }, signal, true);
      if (route.type !== 'unicast') return undefined;
      const length = NODE_PREFIX_LENGTH[destination.length === 4 ? 4 : 16];
      return {
        link: route.links.map((index) => names.get(index) ?? `interface ${index}`).join(' or '),
        gateway: route.gateway && addressText(route.gateway),
        // A route with several next hops names no one gateway.
        onLink: !route.gateway && route.links.length === 1,
        subnet: `${addressText(subnetOf(destination, length).low)}/${length}`,
      };
    },
  };
}
