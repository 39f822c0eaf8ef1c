import type { LabNode } from '../harness/index.ts';
import { bridgePlugin } from './bridge.ts';
import { routeNatively } from './fabric.ts';
import { familiesOf, type Family } from './families.ts';
import { deniedPods, type Pod, type Pods, type PolicyChains, type PolicyOptions, type Workload } from './pods.ts';
import { addIpset, addRules, comment, each, hashOf, type Tables } from './rules.ts';

const HOOKS = ['INPUT', 'FORWARD', 'OUTPUT'];
export const ALLOWED = '0x10000/0x10000';
const COMPLIES = '0x20000/0x20000';

const idOf = (text: string) => hashOf(text, 16).toUpperCase();
const setName = ({ version }: Family, name: string) => (version === 4 ? name : `inet6:${name}`);
const DEFAULT_CHAIN = 'KUBE-NWPLCY-DEFAULT';
const POLICY_CHAIN = `KUBE-NWPLCY-${idOf('default/deny')}`;

function podFirewall<P extends Workload>(family: Family, pod: P, policies: PolicyChains<P>): string {
  const [chain, address] = [`KUBE-POD-FW-${idOf(pod.name)}`, pod.addressIn(family)];
  const about = comment(`POD name:${pod.name} namespace: default`);
  const divert = (way: string) => `
    ${each(way === '-s' ? HOOKS : HOOKS.slice(1), (hook) => `-A KUBE-ROUTER-${hook} ${way} ${address} ${about} -j ${chain}`)}
    -A KUBE-ROUTER-FORWARD ${way} ${address} -m physdev --physdev-is-bridged ${about} -j ${chain}`;
  const [ingress, egress] = [policies.nameFor(pod, 'ingress'), policies.nameFor(pod, 'egress')];
  const eachWay = `
    -A ${chain} -s ${address} -j ${egress ?? DEFAULT_CHAIN}
    -A ${chain} -d ${address} -j ${ingress ?? DEFAULT_CHAIN}`;
  return `
    ${each(['-d', '-s'], divert)}
    -A ${chain} -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT
    -A ${chain} -m conntrack --ctstate INVALID -j DROP
    -A ${chain} -d ${address} -m addrtype --src-type LOCAL -j ACCEPT
    ${ingress && ingress === egress ? `-A ${chain} -j ${ingress}` : eachWay}
    -A ${chain} ${about} -m mark ! --mark ${ALLOWED} -m limit --limit 10/min --limit-burst 10 -j NFLOG --nflog-group 100
    -A ${chain} ${about} -m mark ! --mark ${ALLOWED} -j REJECT
    -A ${chain} -j MARK --set-xmark 0x0/0x10000
    -A ${chain} -j MARK --set-xmark ${COMPLIES}`;
}

/** All that the NetworkPolicy controller writes on a node. */
export function kubeRouterRules<P extends Workload>(family: Family, pods: P[], policies: PolicyChains<P>): Tables {
  const [services, icmp, icmpTypes] =
    family.version === 4
      ? ['10.96.0.0/16', '-p icmp --icmp-type', [8, 3, 11]]
      : ['fd00:96::/108', '-p ipv6-icmp --icmpv6-type', [128, 1, 3, 135, 136, 129]];
  const chains = [...new Set([DEFAULT_CHAIN, ...(policies.rules.match(/KUBE-NWPLCY-\w+/g) ?? [])])];
  return {
    filter: `
      ${each(HOOKS, (hook) => `-N KUBE-ROUTER-${hook}`)}
      ${each(HOOKS, (hook) => `-I ${hook} ${comment(`kube-router netpol - ${idOf(hook)}`)} -j KUBE-ROUTER-${hook}`)}
      ${each(HOOKS, (hook) => `-A ${hook} ${comment('KUBE-ROUTER accept')} -m mark --mark ${COMPLIES} -j ACCEPT`)}
      -A KUBE-ROUTER-INPUT -d ${services} -j RETURN
      ${each(
        ['tcp', 'udp'],
        (protocol) =>
          `-A KUBE-ROUTER-INPUT -p ${protocol} -m addrtype --dst-type LOCAL -m multiport --dports 30000:32767 -j RETURN`,
      )}
      ${each(chains, (chain) => each(icmpTypes, (type) => `-A ${chain} ${icmp} ${type} -j ACCEPT`))}
      -A ${DEFAULT_CHAIN} -j MARK --set-xmark ${ALLOWED}
      ${policies.rules}
      ${each(pods, (pod) => podFirewall(family, pod, policies))}`,
  };
}

/** kube-router's NetworkPolicy controller alone, as k3s runs it beside flannel. */
export async function kubeRouterFirewall(node: LabNode, pods: Pods, policy: PolicyOptions = {}): Promise<void> {
  const denied = deniedPods(pods, policy);
  for (const family of familiesOf(node)) {
    const [sources, targets] = ['SRC', 'DST'].map((end) => setName(family, `KUBE-${end}-${idOf(end)}`));
    const addresses = denied.map((pod) => pod.addressIn(family));
    await addIpset(node, family, sources!, 'hash:ip timeout 0', [family.host(20)]);
    await addIpset(node, family, targets!, 'hash:ip timeout 0', addresses);
    // The policy lets monitoring scrape its pods, and nothing else.
    const scrape = `-p tcp -m set --match-set ${sources} src -m set --match-set ${targets} dst --dport 9090`;
    const rules = `
      -A ${POLICY_CHAIN} ${scrape} -j MARK --set-xmark ${ALLOWED}
      -A ${POLICY_CHAIN} ${scrape} -m mark --mark ${ALLOWED} -j RETURN`;
    const nameFor = (pod: Pod) => (denied.includes(pod) ? POLICY_CHAIN : undefined);
    await addRules(node, family, kubeRouterRules(family, pods, { rules, nameFor }));
  }
}

/** kube-router as the pod network and the firewall, with Services left to kube-proxy. */
export async function kubeRouter(node: LabNode, policy: PolicyOptions = {}): Promise<Pods> {
  const pods = await bridgePlugin(node, 'kube-bridge');
  for (const family of familiesOf(node)) {
    const [subnets, nodes] = [setName(family, 'kube-router-pod-subnets'), setName(family, 'kube-router-node-ips')];
    await routeNatively(node, family);
    // Table 77 holds the routes through tunnels, and is empty while all nodes share a subnet.
    await node.sh(`
      ip route add ${family.clusterCidr} via ${family.gateway} proto 17
      ip -${family.version} rule add from ${family.subnet} lookup 77`);
    await addIpset(node, family, subnets, 'hash:net timeout 0', [family.subnet, family.clusterCidr]);
    await addIpset(node, family, nodes, 'hash:ip timeout 0', [family.nodeAddress, family.gateway]);
    await addRules(node, family, {
      nat: `-A POSTROUTING -m set --match-set ${subnets} src -m set ! --match-set ${subnets} dst -m set ! --match-set ${nodes} dst -j MASQUERADE --random-fully`,
      filter: each(['-i kube-bridge', '-o kube-bridge', '-o eth0'], (link) => `-I FORWARD ${link} -j ACCEPT`),
    });
  }
  await kubeRouterFirewall(node, pods, policy);
  return pods;
}
