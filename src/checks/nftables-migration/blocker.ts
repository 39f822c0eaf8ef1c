export const REASONS = {
  kernel_too_old: 'the kernel is older than 5.13',
  kube_proxy_too_old: 'kube-proxy is older than 1.31',
  firewall: "a firewall lets Service traffic through only by kube-proxy's accept rules",
  localhost_node_ports: 'NodePorts are in use on localhost',
  second_address: 'NodePorts are in use on an address that is not the primary one',
  ipvs_arp: 'an externalIP is reached because IPVS mode answers ARP for it',
  ipvs_scheduler: 'the IPVS scheduler is not round robin',
  invalid_drop: "kube-proxy's rule is dropping INVALID packets",
  masquerade_bit: 'nftables mode is set to another masquerade bit',
} as const;

/** Something that would stop working in nftables mode. */
export interface Blocker {
  readonly reason: keyof typeof REASONS;
  readonly evidence: string;
  /** It is confidential. */
  readonly wholeRule?: string;
  readonly fix: string;
}

/** `unchecked` is something for which there is no evidence either way. It completes "Not checked: ...". */
export type Observed = Blocker | { readonly unchecked: string };
