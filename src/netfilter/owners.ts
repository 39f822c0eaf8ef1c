/** Where a rule is. The table is an iptables table such as `filter`, or an nftables table's name without its family. */
export interface RuleLocation {
  table: string;
  chain: string;
  comment?: string | undefined;
}

export interface RuleOwner {
  name: string;
  /** Whether a drop in this place carries out a NetworkPolicy, and so is intended. */
  enforcesNetworkPolicy: boolean;
}

interface Signature {
  name: string;
  table?: RegExp;
  chain?: RegExp;
  /** For the rules that it puts in built-in chains. */
  comment?: RegExp;
  /** Those of its chains that enforce policy. Cilium and the AWS agent have none, since they enforce it in BPF. */
  policyChain?: RegExp;
}

const ANY = /^/;

const SIGNATURES: Signature[] = [
  {
    name: 'Calico',
    table: /^calico(-arp)?$/,
    chain: /^cali-/,
    comment: /^cali:/,
    // The chains of workloads, host endpoints, policies, policy groups and profiles. In nftables, the name of the
    // iptables table comes first. A drop in a dispatch chain is no policy: Felix does not know the interface.
    policyChain: /^((raw|mangle|filter)-)?cali-([ft]w|[ft]h(fw)?|p[io]|g[io]|pr[io])-/,
  },
  {
    name: 'kube-router',
    table: /^kube-router/,
    chain: /^KUBE-(ROUTER|POD-FW|NWPLCY)-/,
    comment: /^kube-router /i,
    policyChain: /^KUBE-(POD-FW|NWPLCY)-/,
  },
  { name: 'Azure NPM', chain: /^AZURE-NPM(-|$)/, policyChain: ANY },
  { name: 'kube-network-policies', table: /^(kube|kindnet)-network-policies$/, policyChain: ANY },
  { name: 'Antrea', table: /^antrea$/, chain: /^ANTREA-/, comment: /^Antrea:/, policyChain: /^ANTREA-POL-/ },
  { name: 'Weave Net', chain: /^WEAVE(-|$)/, policyChain: /^WEAVE-NPC(-|$)/ },
  { name: 'Cilium', chain: /^(OLD_)?CILIUM_/, comment: /^cilium(-feeder)?: / },
  { name: 'flannel', table: /^flannel-ipv[46]$/, chain: /^FLANNEL-/, comment: /^flanneld / },
  { name: 'AWS VPC CNI', chain: /^AWS-(SNAT|CONNMARK)-CHAIN-/, comment: /^AWS(,| (SNAT|CONNMARK) CHAIN)/ },
  { name: 'CNI portmap plugin', table: /^cni_hostport$/, chain: /^CNI-(HOSTPORT|DN|SN)-/, comment: /^CNI portfwd / },
  { name: 'CNI firewall plugin', chain: /^CNI-(FORWARD$|ADMIN$|ISOLATION-)/, comment: /^CNI firewall plugin/ },
  { name: 'ip-masq-agent', chain: /^IP-MASQ(-AGENT)?$/, comment: /^ip-masq(-agent)?:/ },
  { name: 'NodeLocal DNSCache', comment: /^NodeLocal DNS Cache:/ },
  { name: 'Docker', table: /^docker-bridges$/, chain: /^DOCKER(-|$)/ },
  { name: 'ufw', chain: /^ufw6?-/ },
  {
    name: 'firewalld',
    table: /^firewalld(_|$)/,
    // Its iptables backend.
    chain: /^((INPUT|FORWARD|OUTPUT|PREROUTING|POSTROUTING)(_IN|_OUT)?_(direct|ZONES|POLICIES)|(IN|FWD[IO]?)_[a-z])/,
  },
];

/**
 * The program that probably wrote a rule, going by names alone. A table says more than a chain, and a chain more than
 * a comment. kube-proxy and kubelet are not recognised here.
 */
export function ownerOf(rule: RuleLocation): RuleOwner | undefined {
  for (const clue of ['table', 'chain', 'comment'] as const) {
    const owner = SIGNATURES.find((signature) => signature[clue]?.test(rule[clue] ?? ''));
    if (owner) return { name: owner.name, enforcesNetworkPolicy: owner.policyChain?.test(rule.chain) ?? false };
  }
  return undefined;
}
