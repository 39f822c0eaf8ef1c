// Lists the frontends that kube-proxy's rules name. Where each one leads is for the tracer to say.
import type { Family } from '../../lib/ip.ts';
import { protocolFromNumber } from '../../lib/protocol.ts';
import { addressBytes, addressText, type Bytes, readBe16 } from '../../netfilter/bytes.ts';
import { isField, isMatch, type Operand, requiredValue, type Rule, type Statement } from '../../netfilter/rule.ts';
import type { BaseChain, NftSet, Table } from '../../netfilter/table.ts';
import { frontendKey, type FrontendKey, type FrontendLabel, parseFrontendKey } from '../../model/frontend.ts';
import { jumpOf } from './own-chains.ts';

/** Beyond this, a table is not kube-proxy's. */
const MOST_CHAINS = 100;
const RULES_A_TURN = 1000;
/** These name frontends to let some clients through, or ports that are no Service's. */
const NOT_DISPATCH = /^(KUBE-PROXY-FIREWALL|KUBE-FORWARD|KUBE-POSTROUTING)$/;
const CLUSTER_IP = 'cluster IP';
const VERDICTS = new Set(['jump', 'goto', 'drop', 'reject', 'dnat']);

export interface Dispatch {
  /** With the comment or the chain's name that comes with each, which names its Service. */
  readonly frontends: Map<FrontendKey, string>;
  /** The maps by address and by NodePort that are consulted. */
  readonly maps: Set<'addresses' | 'nodePorts'>;
  /** IPVS mode's rules match ipsets. */
  usesIpsets: boolean;
}

/** Such as the rules for NodePorts on loopback, which stand beside those for every other address. */
function isForSomeAddresses({ statements }: Rule): boolean {
  return statements.some(
    (each) => each.kind === 'range' && !each.negated && isField(each.of, 'daddr') && each.low !== each.high,
  );
}

function keyOf(family: Family, address: Bytes | undefined, protocol: Bytes, port: Bytes): FrontendKey | undefined {
  const name = protocolFromNumber(protocol.charCodeAt(0));
  if (!name || port.length < 2 || (address !== undefined && address.length !== (family === 'IPv4' ? 4 : 16)))
    return undefined;
  return frontendKey({ family, protocol: name, address: address && addressText(address), port: readBe16(port) });
}

async function addMap(
  dispatch: Dispatch,
  table: Table,
  { set, key }: { set: string; key: readonly Operand[] },
  pause: () => Promise<void>,
): Promise<void> {
  const byAddress = key.length === 3 && isField(key[0], 'daddr');
  if (key.length !== (byAddress ? 3 : 2) || !isField(key.at(-2), 'l4proto') || !isField(key.at(-1), 'dport')) return;
  dispatch.maps.add(byAddress ? 'addresses' : 'nodePorts');
  let count = 0;
  for (const [bytes, value] of (await table.set(set))?.elements ?? []) {
    if (++count % RULES_A_TURN === 0) await pause();
    const frontend = keyOf(table.family, byAddress ? bytes.slice(0, -8) : undefined, bytes.slice(-8), bytes.slice(-4));
    if (frontend) dispatch.frontends.set(frontend, typeof value === 'object' && 'chain' in value ? value.chain : '');
  }
}

export async function listDispatch(chains: readonly BaseChain[], pause: () => Promise<void>): Promise<Dispatch> {
  const dispatch: Dispatch = { frontends: new Map(), maps: new Set(), usesIpsets: false };
  const seen = new Set<string>();
  const queue = chains.map(({ table, name }) => ({ table, name }));
  let count = 0;
  for (const { table, name } of queue) {
    if (seen.has(`${table.name} ${name}`) || seen.size > MOST_CHAINS) continue;
    seen.add(`${table.name} ${name}`);
    for (const rule of await table.rules(name)) {
      if (++count % RULES_A_TURN === 0) await pause();
      const last: Statement | undefined = rule.statements.at(-1);
      if (!last || isMatch(last) || isForSomeAddresses(rule)) continue;
      dispatch.usesIpsets ||= rule.statements.some(({ kind }) => kind === 'ipset');
      if (NOT_DISPATCH.test(name)) continue;
      const [address, protocol, port] = [
        requiredValue(rule, 'daddr'),
        requiredValue(rule, 'l4proto'),
        requiredValue(rule, 'dport'),
      ];
      const next = jumpOf(rule);
      if (last.kind === 'vmap') {
        if (address === undefined) await addMap(dispatch, table, last, pause);
      } else if (protocol !== undefined && port !== undefined) {
        const frontend = VERDICTS.has(last.kind) && keyOf(table.family, address, protocol, port);
        if (frontend) dispatch.frontends.set(frontend, rule.comment ?? '');
      } else if (next !== undefined) queue.push({ table, name: next });
    }
  }
  return dispatch;
}

/** What the comment of a dispatch rule, or the name of the chain that it leads to, says of its frontend. */
export function readLabel(label: string): FrontendLabel {
  const [, kind, inName, portInName] = /^(service|local|external)-\w{8}-([^/]+\/[^/]+)\/\w+\/(.*)$/.exec(label) ?? [];
  if (kind) return { service: inName, portName: portInName, isClusterIp: kind !== 'external' };
  const [, service, portName, rest] = /^([^\s:/]+\/[^\s:/]+)(?::(\S*))?(.*)$/.exec(label) ?? [];
  return { service, portName, isClusterIp: (rest ?? label).trim() === CLUSTER_IP };
}

/**
 * Chains that Services share say nothing of them. The ClusterIPs are then those in nftables mode's set of them. With no
 * such set, every address is taken for one, since pods are meant to reach them all.
 */
export async function labelClusterIps(
  { frontends }: Dispatch,
  table: Table | undefined,
  pause: () => Promise<void>,
): Promise<void> {
  let count = 0;
  let clusterIps: Promise<NftSet | undefined> | undefined;
  for (const [key, label] of frontends) {
    if (++count % RULES_A_TURN === 0) await pause();
    if (label.includes('/')) continue;
    const members = (await (clusterIps ??= Promise.resolve(table?.set('cluster-ips'))))?.elements;
    const { address } = parseFrontendKey(key);
    if (address && (members?.has(addressBytes(address)) ?? true)) frontends.set(key, CLUSTER_IP);
  }
}
