import type { Host, LabNode } from '../harness/index.ts';
import { routeNatively, routeOverVxlan } from './fabric.ts';
import { familiesOf, type Family } from './families.ts';
import {
  addPods,
  deniedPods,
  type Pod,
  type Pods,
  type PolicyChains,
  type PolicyOptions,
  type Workload,
} from './pods.ts';
import { addIpset, addRules, comment, each, hashOf, type Tables } from './rules.ts';

export const CALICO_VXLAN_PORT = 4789;
const POLICY = `_${hashOf('default/deny', 19)}`;

// Felix's mark bits.
const ACCEPTED = '-m mark --mark 0x10000/0x10000';
const NOT_PASSED = '-m mark --mark 0x0/0x20000';
export const SET_ACCEPTED = '-j MARK --set-xmark 0x10000/0x10000';
const CLEAR_ALL = '-j MARK --set-xmark 0x0/0xf0000';

export type CalicoTunnel = 'vxlan' | 'ipip' | undefined;

export const calicoSetName = ({ version }: Family, name: string): string => `cali${version}0${name}`;

export const calicoLink = ({ version }: Family, tunnel: 'vxlan' | 'ipip'): string =>
  tunnel === 'ipip' ? 'tunl0' : version === 4 ? 'vxlan.calico' : 'vxlan-v6.calico';

/** A pod's chain for one direction: `fw` is from the workload, and `tw` is to it. */
function endpointChain(pod: Workload, direction: 'fw' | 'tw', policy: string | undefined): string {
  const add = `-A cali-${direction}-${pod.link}`;
  const way = direction === 'fw' ? 'o' : 'i';
  const noEncapsulation = `
    ${add} -p udp -m multiport --dports ${CALICO_VXLAN_PORT} -j DROP
    ${add} -p 4 -j DROP`;
  const tier = `
    ${add} ${comment('Start of tier default')} -j MARK --set-xmark 0x0/0x20000
    ${add} ${NOT_PASSED} -j cali-p${way}-${policy}
    ${add} ${ACCEPTED} -j RETURN
    ${add} ${NOT_PASSED} -j NFLOG --nflog-prefix "DP${way === 'o' ? 'E' : 'I'}|default" --nflog-group 1 --nflog-size 80
    ${add} ${comment('End of tier default')} ${NOT_PASSED} -j DROP`;
  return `
    ${add} -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT
    ${add} -m conntrack --ctstate INVALID -j DROP
    ${add} -j MARK --set-xmark 0x0/0x30000
    ${direction === 'fw' ? noEncapsulation : ''}
    ${policy ? tier : ''}
    ${add} -j cali-pr${way}-kns.default
    ${add} ${ACCEPTED} -j RETURN
    ${add} -j cali-pr${way}-ksa.default.default
    ${add} ${ACCEPTED} -j RETURN
    ${add} -j DROP`;
}

function filterTable<P extends Workload>(
  family: Family,
  pods: P[],
  policies: PolicyChains<P>,
  tunnel: CalicoTunnel,
): string {
  const outer = tunnel === 'ipip' ? '-p 4' : `-p udp -m multiport --dports ${CALICO_VXLAN_PORT}`;
  const peers = `-m set --match-set ${calicoSetName(family, tunnel === 'ipip' ? 'all-hosts-net' : 'all-vxlan-net')}`;
  const fromPeersOnly = `
    -A cali-INPUT ${outer} ${peers} src -m addrtype --dst-type LOCAL -j ACCEPT
    -A cali-INPUT ${outer} -m addrtype --dst-type LOCAL -j DROP`;
  const discovery = each(
    [130, 131, 132, 133, 135, 136],
    (type) => `-A cali-wl-to-host -p ipv6-icmp --icmpv6-type ${type} -j ACCEPT`,
  );
  return `
    -N cali-from-host-endpoint
    -N cali-to-host-endpoint
    -N cali-from-hep-forward
    -N cali-to-hep-forward
    -N cali-cidr-block
    -I INPUT -j cali-INPUT
    -I OUTPUT -j cali-OUTPUT
    -I FORWARD -j cali-FORWARD
    -A FORWARD ${ACCEPTED} -j ACCEPT
    -A FORWARD ${SET_ACCEPTED}
    ${tunnel ? fromPeersOnly : ''}
    ${family.version === 6 ? discovery : ''}
    -A cali-INPUT -i cali+ -g cali-wl-to-host
    -A cali-INPUT ${ACCEPTED} -j ACCEPT
    -A cali-INPUT ${CLEAR_ALL}
    -A cali-INPUT -j cali-from-host-endpoint
    -A cali-INPUT ${ACCEPTED} -j ACCEPT
    -A cali-wl-to-host -j cali-from-wl-dispatch
    -A cali-wl-to-host -j ACCEPT
    -A cali-OUTPUT ${ACCEPTED} -j ACCEPT
    -A cali-OUTPUT -o cali+ -j RETURN
    ${tunnel ? `-A cali-OUTPUT ${outer} -m addrtype --src-type LOCAL ${peers} dst -j ACCEPT` : ''}
    -A cali-OUTPUT ${CLEAR_ALL}
    -A cali-OUTPUT -m conntrack ! --ctstate DNAT -j cali-to-host-endpoint
    -A cali-OUTPUT ${ACCEPTED} -j ACCEPT
    -A cali-FORWARD -j MARK --set-xmark 0x0/0xe0000
    -A cali-FORWARD -m mark --mark 0x0/0x10000 -j cali-from-hep-forward
    -A cali-FORWARD -i cali+ -j cali-from-wl-dispatch
    -A cali-FORWARD -o cali+ -j cali-to-wl-dispatch
    -A cali-FORWARD -j cali-to-hep-forward
    -A cali-FORWARD -j cali-cidr-block
    ${each(pods, ({ link }) => `-A cali-from-wl-dispatch -i ${link} -g cali-fw-${link}`)}
    -A cali-from-wl-dispatch ${comment('Unknown interface')} -j DROP
    ${each(pods, ({ link }) => `-A cali-to-wl-dispatch -o ${link} -g cali-tw-${link}`)}
    -A cali-to-wl-dispatch ${comment('Unknown interface')} -j DROP
    ${each(pods, (pod) => endpointChain(pod, 'fw', policies.nameFor(pod, 'egress')))}
    ${each(pods, (pod) => endpointChain(pod, 'tw', policies.nameFor(pod, 'ingress')))}
    ${policies.rules}
    -A cali-pri-kns.default ${SET_ACCEPTED}
    -A cali-pro-kns.default ${SET_ACCEPTED}
    -A cali-pri-ksa.default.default ${comment('Profile ksa.default.default ingress')}
    -A cali-pro-ksa.default.default ${comment('Profile ksa.default.default egress')}`;
}

/** All of Felix's rules on a node. */
export function calicoRules<P extends Workload>(
  family: Family,
  pods: P[],
  policies: PolicyChains<P>,
  tunnel: CalicoTunnel,
): Tables {
  const ifVxlan = (rule: string) => (tunnel === 'vxlan' ? rule : '');
  const pools = (name: string) => `--match-set ${calicoSetName(family, `${name}-ipam-pools`)}`;
  const tables = {
    raw: `
      -N cali-rpf-skip
      -N cali-from-host-endpoint
      -N cali-to-host-endpoint
      -I PREROUTING -j cali-PREROUTING
      -I OUTPUT -j cali-OUTPUT
      -A cali-PREROUTING ${CLEAR_ALL}
      ${ifVxlan(`-A cali-PREROUTING -p udp --dport ${CALICO_VXLAN_PORT} -j NOTRACK`)}
      -A cali-PREROUTING -i cali+ -j MARK --set-xmark 0x40000/0x40000
      -A cali-PREROUTING -m mark --mark 0x40000/0x40000 -j cali-rpf-skip
      -A cali-PREROUTING -m mark --mark 0x40000/0x40000 -m rpfilter --invert --validmark -j DROP
      -A cali-PREROUTING -m mark --mark 0x0/0x40000 -j cali-from-host-endpoint
      -A cali-PREROUTING ${ACCEPTED} -j ACCEPT
      -A cali-OUTPUT ${CLEAR_ALL}
      -A cali-OUTPUT -j cali-to-host-endpoint
      ${ifVxlan(`-A cali-OUTPUT -p udp --dport ${CALICO_VXLAN_PORT} -j NOTRACK`)}
      -A cali-OUTPUT ${ACCEPTED} -j ACCEPT`,
    mangle: `
      -N cali-from-host-endpoint
      -N cali-to-host-endpoint
      -I PREROUTING -j cali-PREROUTING
      -I POSTROUTING -j cali-POSTROUTING
      -A cali-PREROUTING -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT
      -A cali-PREROUTING ${ACCEPTED} -j ACCEPT
      -A cali-PREROUTING -j cali-from-host-endpoint
      -A cali-PREROUTING ${ACCEPTED} -j ACCEPT
      -A cali-POSTROUTING ${ACCEPTED} -j RETURN
      -A cali-POSTROUTING ${CLEAR_ALL}
      -A cali-POSTROUTING -m conntrack --ctstate DNAT -j cali-to-host-endpoint
      -A cali-POSTROUTING ${ACCEPTED} -j RETURN`,
    nat: `
      -N cali-fip-dnat
      -N cali-fip-snat
      -I PREROUTING -j cali-PREROUTING
      -I OUTPUT -j cali-OUTPUT
      -I POSTROUTING -j cali-POSTROUTING
      -A cali-PREROUTING -j cali-fip-dnat
      -A cali-OUTPUT -j cali-fip-dnat
      -A cali-POSTROUTING -j cali-fip-snat
      -A cali-POSTROUTING -j cali-nat-outgoing
      ${tunnel ? `-A cali-POSTROUTING -o ${calicoLink(family, tunnel)} -m addrtype ! --src-type LOCAL --limit-iface-out -m addrtype --src-type LOCAL -j MASQUERADE --random-fully` : ''}
      -A cali-nat-outgoing -m set ${pools('masq')} src -m set ! ${pools('all')} dst -j MASQUERADE --random-fully`,
    filter: filterTable(family, pods, policies, tunnel),
  };
  return Object.fromEntries(Object.entries(tables).map(([table, rules]) => [table, tagged(rules)]));
}

/** Felix tags each rule with a hash, by which it recognises its own. */
const tagged = (rules: string) =>
  rules.replaceAll(
    /^ *(-[AI] \S+) (.*)$/gm,
    (rule, head, rest) => `${head} ${comment(`cali:${hashOf(rule, 16)}`)} ${rest}`,
  );

/** The node's end has no address: it answers for the pod's IPv4 gateway by proxy ARP. */
export async function attachToCalico(node: LabNode, pod: Host & Workload, families: Family[]): Promise<void> {
  await node.sysctl({
    [`net.ipv4.conf.${pod.link}.proxy_arp`]: 1,
    [`net.ipv4.conf.${pod.link}.route_localnet`]: 1,
    [`net.ipv4.neigh.${pod.link}.proxy_delay`]: 0,
    [`net.ipv6.conf.${pod.link}.proxy_ndp`]: 1,
  });
  await node.sh(`
    ip link set ${pod.link} address ee:ee:ee:ee:ee:ee up
    ${each(families, (family) => `ip route add ${pod.addressIn(family)} dev ${pod.link}`)}`);
  await pod.sh(`
    ${each(families, (family) => `ip address add ${pod.addressIn(family)}/${family.bits} dev eth0`)}
    ip route add 169.254.1.1 dev eth0
    ip route add default via 169.254.1.1
    ${families.some(({ version }) => version === 6) ? 'ip route add default via fe80::ecee:eeff:feee:eeee dev eth0' : ''}`);
}

function denying(family: Family, denied: Pod[]): PolicyChains<Pod> {
  // The policy lets its pods reach DNS over UDP and be scraped by monitoring, and nothing else.
  const policy = `
    -A cali-po-${POLICY} -p udp -m multiport --dports 53 ${SET_ACCEPTED}
    -A cali-pi-${POLICY} -p tcp -m set --match-set ${calicoSetName(family, 's:monitoring')} src -m multiport --dports 9090 ${SET_ACCEPTED}`;
  return { rules: denied.length > 0 ? policy : '', nameFor: (pod) => (denied.includes(pod) ? POLICY : undefined) };
}

/** Calico's iptables data plane, with VXLAN for IPv4 and no encapsulation for IPv6. */
export async function calico(node: LabNode, policy: PolicyOptions = {}): Promise<Pods> {
  const pods = await addPods(
    node,
    (seed) => `cali${hashOf(seed, 11)}`,
    (pod) => attachToCalico(node, pod, familiesOf(node)),
  );
  for (const family of familiesOf(node)) {
    if (family.version === 4) await routeOverVxlan(node, family, 'vxlan.calico', CALICO_VXLAN_PORT);
    else await routeNatively(node, family);
    await node.sh(`ip route add blackhole ${family.subnet} proto 80`);
    const sets = {
      'all-ipam-pools': family.clusterCidr,
      'masq-ipam-pools': family.clusterCidr,
      'all-vxlan-net': family.gateway,
      's:monitoring': family.host(20),
    };
    for (const [name, member] of Object.entries(sets)) {
      await addIpset(node, family, calicoSetName(family, name), 'hash:net', [member]);
    }
    const policies = denying(family, deniedPods(pods, policy));
    await addRules(node, family, calicoRules(family, pods, policies, family.version === 4 ? 'vxlan' : undefined));
  }
  return pods;
}
