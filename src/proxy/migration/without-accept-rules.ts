// The node's rules as a connection would meet them in nftables mode, which accepts nothing on a firewall's behalf.
import { type Family, splitHostPort } from '../../lib/ip.ts';
import { addressBytes, be16 } from '../../netfilter/bytes.ts';
import type { Rule } from '../../netfilter/rule.ts';
import { type BaseChain, IPTABLES_PRIORITY } from '../../netfilter/table.ts';
import { isOwnChain } from '../rules/own-chains.ts';

/** kube-proxy's filter chains are emptied. Its nat chains stay, since nftables mode translates and marks alike. */
export function withoutAcceptRules(chains: readonly BaseChain[]): BaseChain[] {
  return chains.map((base) => {
    const { table } = base;
    const { store, family, name } = table;
    if (store === 'nftables' || name !== 'filter') return base;
    const rules = (chain: string) => (isOwnChain(table, chain) ? [] : table.rules(chain));
    return { ...base, table: { store, family, name, rules, set: (set) => table.set(set) } };
  });
}

/** IPVS takes connections in through INPUT. nftables mode translates them before routing, so they cross FORWARD. */
export function translatingTo(family: Family, backend: string): BaseChain {
  const { host = '', port = 0 } = splitHostPort(backend) ?? {};
  const rule: Rule = {
    statements: [
      {
        kind: 'dnat',
        address: { kind: 'constant', bytes: addressBytes(host) },
        port: { kind: 'constant', bytes: be16(port) },
      },
    ],
  };
  return {
    table: { store: 'nftables', family, name: 'kube-proxy', rules: () => [rule], set: () => undefined },
    name: 'nat-prerouting',
    hook: 'prerouting',
    type: 'nat',
    // After IPVS mode's own rules, which mark the connection for masquerading.
    priority: (IPTABLES_PRIORITY.nat ?? 0) + 1,
    policy: 'accept',
  };
}
