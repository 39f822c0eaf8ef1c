import type { LabNode } from '../harness/index.ts';
import { routeNatively } from './fabric.ts';
import { familiesOf, type Family } from './families.ts';
import { addPods, attachRouted, type Pod, type Pods } from './pods.ts';
import { addIpset, addRules, comment, each, hashOf, type Tables } from './rules.ts';

const HOST_MAC = '02:00:00:00:0c:02';

const feed = (hook: string, chain: string) => `-I ${hook} ${comment(`cilium-feeder: ${chain}`)} -j ${chain}`;
const nodeSet = ({ version }: Family) => `cilium_node_set_v${version}`;

function tables(family: Family, endpointRoutes: boolean): Tables {
  const { subnet, clusterCidr } = family;
  const loopback = family.version === 4 ? '127.0.0.1' : '::1';
  const proxy = comment('cilium: proxy traffic');
  const dnsProxy = comment('cilium: TPROXY to host cilium-dns-egress proxy');
  const notMarked = (marks: string[]) => marks.map((mark) => `-m mark ! --mark ${mark}`).join(' ');
  return {
    raw: `
      ${feed('PREROUTING', 'CILIUM_PRE_raw')}
      ${feed('OUTPUT', 'CILIUM_OUTPUT_raw')}
      -A CILIUM_PRE_raw -m mark --mark 0x200/0xf00 ${proxy} -j CT --notrack
      ${each(
        ['lxc+', 'cilium_host'],
        (link) => `
          -A CILIUM_OUTPUT_raw -o ${link} -m mark --mark 0xa00/0xfffffeff ${proxy} -j CT --notrack
          -A CILIUM_OUTPUT_raw -o ${link} -m mark --mark 0x800/0xe00 ${proxy} -j CT --notrack`,
      )}`,
    mangle: `
      -N CILIUM_POST_mangle
      ${feed('PREROUTING', 'CILIUM_PRE_mangle')}
      ${feed('POSTROUTING', 'CILIUM_POST_mangle')}
      -A CILIUM_PRE_mangle ! -o lo -m socket --transparent ${notMarked(['0xe00/0xf00', '0x800/0xf00'])} ${proxy} -j MARK --set-xmark 0x200/0xffffffff
      ${each(
        ['tcp', 'udp'],
        (protocol) =>
          `-A CILIUM_PRE_mangle -p ${protocol} -m mark --mark 0xe9a40200 ${dnsProxy} -j TPROXY --on-port 42217 --on-ip ${loopback} --tproxy-mark 0x200/0xffffffff`,
      )}`,
    nat: `
      -N CILIUM_PRE_nat
      -N CILIUM_OUTPUT_nat
      ${feed('PREROUTING', 'CILIUM_PRE_nat')}
      ${feed('OUTPUT', 'CILIUM_OUTPUT_nat')}
      ${feed('POSTROUTING', 'CILIUM_POST_nat')}
      -A CILIUM_POST_nat -s ${subnet} -m set --match-set ${nodeSet(family)} dst -j ACCEPT
      -A CILIUM_POST_nat -s ${subnet} ! -d ${clusterCidr} ! -o cilium_+ ${comment('cilium masquerade non-cluster')} -j MASQUERADE
      -A CILIUM_POST_nat -m mark --mark 0xa00/0xe00 -j ACCEPT
      -A CILIUM_POST_nat -s ${loopback} -o ${endpointRoutes ? 'lxc+' : 'cilium_host'} -j SNAT --to-source ${family.host(1)}
      -A CILIUM_POST_nat -o cilium_host -m mark --mark 0xf00/0xf00 -m conntrack --ctstate DNAT -j SNAT --to-source ${family.host(1)}`,
    filter: `
      ${feed('INPUT', 'CILIUM_INPUT')}
      ${feed('OUTPUT', 'CILIUM_OUTPUT')}
      ${feed('FORWARD', 'CILIUM_FORWARD')}
      -A CILIUM_INPUT -m mark --mark 0x200/0xf00 ${proxy} -j ACCEPT
      -A CILIUM_OUTPUT -m mark --mark 0xa00/0xe00 ${proxy} -j ACCEPT
      -A CILIUM_OUTPUT -m mark --mark 0x800/0xe00 ${proxy} -j ACCEPT
      -A CILIUM_OUTPUT ${notMarked(['0xe00/0xf00', '0xd00/0xf00', '0x400/0xf00', '0xa00/0xe00', '0x800/0xe00', '0xf00/0xf00'])} -j MARK --set-xmark 0xc00/0xf00
      ${each(
        ['-o cilium_host', '-i cilium_host', '-i lxc+', '-i cilium_net', ...(endpointRoutes ? ['-o lxc+'] : [])],
        (link) => `-A CILIUM_FORWARD ${link} ${comment('cilium: forward accept')} -j ACCEPT`,
      )}`,
  };
}

/** Hooks a program that passes every packet (its one instruction is `ret #0`) where Cilium has its own. */
export const attachBpf = (link: string) => `
  tc qdisc add dev ${link} clsact
  for way in ingress egress; do tc filter add dev ${link} $way priority 100 bpf direct-action bytecode '1,6 0 0 0'; done`;

/** No route leads to a pod's link. A redirect takes its packets from cilium_host, as Cilium's program does. */
async function deliverFromCiliumHost(node: LabNode, pod: Pod): Promise<void> {
  await node.sh(attachBpf(pod.link));
  for (const family of familiesOf(node)) {
    const [protocol, header] = family.version === 4 ? ['ip', 'ip'] : ['ipv6', 'ip6'];
    await node.sh(`
      ip route delete ${pod.addressIn(family)} dev ${pod.link}
      tc filter add dev cilium_host egress priority ${family.version} protocol ${protocol} \\
        u32 match ${header} dst ${pod.addressIn(family)}/${family.bits} action mirred egress redirect dev ${pod.link}`);
  }
}

export interface CiliumOptions {
  /** Has BPF programs on the links, and reaches pods through cilium_host. Without it, each pod has an endpoint route. */
  bpf?: boolean;
}

/** Cilium beside kube-proxy, with native routing and iptables masquerading. */
export async function cilium(node: LabNode, { bpf = false }: CiliumOptions = {}): Promise<Pods> {
  await node.sysctl({ 'net.ipv4.conf.all.rp_filter': 0, 'net.ipv4.conf.default.rp_filter': 0 });
  await node.sh(`
    ip link add cilium_host address ${HOST_MAC} type veth peer name cilium_net
    for link in cilium_host cilium_net; do
      ip link set $link arp off up
      echo 1 >/proc/sys/net/ipv4/conf/$link/accept_local
      echo 0 >/proc/sys/net/ipv4/conf/$link/send_redirects
    done
    ${bpf ? attachBpf('cilium_host') : ''}`);
  for (const family of familiesOf(node)) {
    const ip = `ip -${family.version}`;
    await routeNatively(node, family);
    // The rule for the local table moves down, to make room for the proxy's.
    await node.sh(`
      ${ip} address add ${family.host(1)}/${family.bits} dev cilium_host
      ${bpf ? `${ip} route add ${family.subnet} ${family.version === 4 ? `via ${family.host(1)}` : ''} dev cilium_host` : ''}
      ${ip} route add local default dev lo table 2004
      ${ip} rule add priority 9 fwmark 0x200/0xf00 lookup 2004
      ${ip} rule add priority 100 lookup local
      ${ip} rule delete priority 0`);
    await addIpset(node, family, nodeSet(family), 'hash:ip', [family.nodeAddress, family.gateway]);
    await addRules(node, family, tables(family, !bpf));
  }
  return addPods(
    node,
    (seed) => `lxc${hashOf(seed, 12)}`,
    async (pod) => {
      // A redirect cannot rewrite the frame, which cilium_host addresses to itself.
      if (bpf) await pod.sh(`ip link set eth0 address ${HOST_MAC}`);
      await attachRouted(node, pod, (family) => family.host(1));
      if (bpf) await deliverFromCiliumHost(node, pod);
    },
  );
}
