import { inAnyCidr } from '../../../src/lib/cidrs.ts';
import type { LabNode } from '../harness/index.ts';
import type { Network } from '../networks/index.ts';

/** A test of whether an address is that of one of these nodes, or lies in their pods' ranges. */
export function ownedBy(network: Network, nodes: LabNode[]): (address: string) => boolean {
  const owned = nodes.flatMap((node) => [node.address, network.addressOf(node), ...network.rangesOf(node)]);
  const inRange = inAnyCidr(owned);
  return (address) => owned.includes(address) || inRange(address);
}
