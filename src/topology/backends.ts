// Which backends belong to other nodes. Any other is an outside host, whose silence is not this node's fault.
import { cidrsOf, inAnyCidr } from '../lib/cidrs.ts';
import { familyOf } from '../lib/ip.ts';
import type { NetworkInterface } from '../model/network.ts';
import { ownerOfLink } from './owners.ts';

/** WireGuard is left out, since it is as often a VPN. */
const OVERLAY_KINDS = ['vxlan', 'geneve', 'ipip'];

export interface BackendEvidence {
  /** The node that its endpoint names. */
  readonly node?: string;
  /** Those of its route's next hops. */
  readonly links: readonly NetworkInterface[];
  /** Its route is not a default one, and leads by a gateway that no default route uses. */
  readonly hasOwnGateway: boolean;
}

/** For an address that is not on this node. */
export function isOnAnotherNode(address: string, evidence: BackendEvidence, podRanges: readonly string[]): boolean {
  const { node, links, hasOwnGateway } = evidence;
  const isOverlay = ({ name, kind = '' }: NetworkInterface): boolean =>
    OVERLAY_KINDS.includes(kind) || ownerOfLink(name, 'overlay', 'gatewayPort') !== undefined;
  if (node !== undefined || links.some(isOverlay)) return true;
  const ranges = cidrsOf(familyOf(address), podRanges);
  return ranges.length > 0 ? inAnyCidr(ranges)(address) : hasOwnGateway;
}
