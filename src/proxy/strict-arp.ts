import { cidrsOf, inAnyCidr } from '../lib/cidrs.ts';
import type { ArpFacts, ArpSettings, Uplink } from '../model/kernel-facts.ts';
import { factsOf } from '../model/reading.ts';
import type { View } from '../model/view.ts';

export type ArpUplink = ArpFacts['uplinks'][number];

/** The kernel applies the numerically larger value, though the values are modes and not degrees. */
export function effectiveArp({ all }: ArpFacts, { own }: ArpUplink): ArpSettings {
  return { ignore: Math.max(all.ignore, own.ignore), announce: Math.max(all.announce, own.announce) };
}

/** 3 spares only host-scope addresses, and 4 to 7 and all above 8 act as 0. */
export function silences(arpIgnore: number): boolean {
  return arpIgnore === 1 || arpIgnore === 2 || arpIgnore === 8;
}

/** Neither answers for a kube-ipvs0 address, nor asks in its name. */
export function isStrict({ ignore, announce }: ArpSettings): boolean {
  return silences(ignore) && announce === 2;
}

export function isOnLink(address: string, uplink: Uplink): boolean {
  const subnets = uplink.addresses.map((own) => `${own.address}/${own.prefixLength}`);
  return inAnyCidr(cidrsOf('IPv4', subnets))(address);
}

export type StrictArpNeed =
  | { needed: false }
  | { needed: true; because: 'declared' | 'configured' }
  | { needed: true; because: 'inferred'; addresses: string[] }
  | { needed: undefined; why: string; fix?: string };

/** Whether this node, in IPVS mode, must keep quiet about the addresses on kube-ipvs0. */
export function strictArpNeed({ snapshot, history, policy }: View): StrictArpNeed {
  if (policy.strictArpExpected === 'on') return { needed: true, because: 'declared' };
  if (policy.strictArpExpected !== 'auto') return { needed: false };
  const configured = history.lastKnown?.config?.strictArp;
  if (configured) return { needed: true, because: 'configured' };

  const { network, ipset } = snapshot;
  if (network.state !== 'ok') return { needed: undefined, why: network.why, fix: network.fix };
  const { uplinks, serviceAddresses } = network.facts;
  const onLink = [...serviceAddresses].filter((address) => uplinks.some((uplink) => isOnLink(address, uplink)));
  if (onLink.length > 0 && ipset.state !== 'ok') {
    const why = `${onLink[0]} on kube-ipvs0 is on-link, and may be a LoadBalancer IP or an externalIP: ${ipset.why}`;
    return { needed: undefined, why, fix: 'Declare it with --strict-arp.expected, or let the ipset collector run.' };
  }
  const loadBalancers = new Set(factsOf(ipset)?.loadBalancerAddresses);
  const addresses = onLink.filter((address) => loadBalancers.has(address));
  if (addresses.length > 0) return { needed: true, because: 'inferred', addresses };
  return configured === undefined
    ? { needed: undefined, why: "kube-proxy's /configz was not read" }
    : { needed: false };
}
