import { GATEWAY_ADDRESS, GATEWAY_ADDRESS_V6, type LabNode, POD_CIDR, POD_CIDR_V6 } from '../harness/index.ts';

/** A node's addressing in one IP family, so that a set-up is written once for both. */
export interface Family {
  version: 4 | 6;
  /** The prefix length of a single address. */
  bits: 32 | 128;
  nodeAddress: string;
  /** Stands for the other nodes: the remote backends are behind it. */
  gateway: string;
  clusterCidr: string;
  /** This node's share of the cluster's pod range. */
  subnet: string;
  subnetBits: number;
  /** The address with this number, up to 30, in the subnet. */
  host(number: number): string;
  ipsetFamily: 'inet' | 'inet6';
}

/** The last byte of the node's address, which keeps its subnet and links apart from other nodes'. */
export const nodeNumber = (node: LabNode): number => Number(node.address.split('.')[3]);

export function ipv4Of(node: LabNode): Family {
  // A /27 for each node, at the top of the range, clear of the addresses that tests give to backends.
  const block = nodeNumber(node);
  const host = (number: number) => `10.244.${224 + Math.floor(block / 8)}.${(block % 8) * 32 + number}`;
  return {
    version: 4,
    bits: 32,
    nodeAddress: node.address,
    gateway: GATEWAY_ADDRESS,
    clusterCidr: POD_CIDR,
    subnet: `${host(0)}/27`,
    subnetBits: 27,
    host,
    ipsetFamily: 'inet',
  };
}

export function familiesOf(node: LabNode): Family[] {
  if (!node.addressV6) return [ipv4Of(node)];
  const host = (number: number) => `fd00:244::${nodeNumber(node)}:${number}`;
  const ipv6: Family = {
    version: 6,
    bits: 128,
    nodeAddress: node.addressV6,
    gateway: GATEWAY_ADDRESS_V6,
    clusterCidr: POD_CIDR_V6,
    subnet: `${host(0)}/112`,
    subnetBits: 112,
    host,
    ipsetFamily: 'inet6',
  };
  return [ipv4Of(node), ipv6];
}
