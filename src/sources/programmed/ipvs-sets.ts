// kube-proxy's ipsets in IPVS mode, which say what becomes of a connection on its way to a virtual server.
import type { IpsetMember } from '../../io/kernel/ipset.ts';
import { inAnyCidr } from '../../lib/cidrs.ts';
import type { Family } from '../../lib/ip.ts';
import { type Protocol, protocolFromNumber } from '../../lib/protocol.ts';
import { frontendKey, type FrontendKey } from '../../model/frontend.ts';
import type { Trait } from '../../model/trait.ts';
import { ipsetName } from '../../proxy/ipset-names.ts';

const [CLUSTER_IP, EXTERNAL_IP, LOCAL_EXTERNAL_IP, BALANCED, LOCAL, FENCED] = [1, 2, 4, 8, 16, 32];
/** Every frontend is in a set with one of these. */
const DISPATCHED = CLUSTER_IP | EXTERNAL_IP | LOCAL_EXTERNAL_IP | BALANCED;

/** The protocol is given for the sets of NodePorts. */
const SETS: [role: string, flag: number, nodePortProtocol?: Protocol][] = [
  ['CLUSTER-IP', CLUSTER_IP],
  ['EXTERNAL-IP', EXTERNAL_IP],
  ['EXTERNAL-IP-LOCAL', LOCAL_EXTERNAL_IP],
  ['LOAD-BALANCER', BALANCED],
  ['LOAD-BALANCER-LOCAL', LOCAL],
  ['LOAD-BALANCER-FW', FENCED],
  ['NODE-PORT-TCP', BALANCED, 'TCP'],
  ['NODE-PORT-UDP', BALANCED, 'UDP'],
  ['NODE-PORT-SCTP-HASH', BALANCED, 'SCTP'],
  ['NODE-PORT-LOCAL-TCP', LOCAL, 'TCP'],
  ['NODE-PORT-LOCAL-UDP', LOCAL, 'UDP'],
  ['NODE-PORT-LOCAL-SCTP-HASH', LOCAL, 'SCTP'],
];

export class IpvsSets {
  readonly #flags = new Map<FrontendKey, number>();
  readonly #sourceRanges = new Map<FrontendKey, string[]>();
  /** The protocol and `address:port` of each backend that is masqueraded when it reaches itself. */
  readonly #hairpins = new Set<string>();

  async read(family: Family, membersOf: (name: string) => Promise<IpsetMember[] | undefined>): Promise<void> {
    const members = async (role: string, nodePortProtocol?: Protocol) =>
      ((await membersOf(ipsetName(role, family))) ?? []).flatMap(({ address, port, source, ...member }) => {
        const protocol = nodePortProtocol ?? protocolFromNumber(member.protocol ?? 0);
        if (!protocol || port === undefined) return [];
        const key = frontendKey({ family, protocol, address: nodePortProtocol ? undefined : address, port });
        return { key, source, toItself: source?.split('/')[0] === address };
      });
    for (const [role, flag, protocol] of SETS) {
      for (const { key } of await members(role, protocol)) this.#flags.set(key, this.#flagsOf(key) | flag);
    }
    for (const { key, source } of await members('LOAD-BALANCER-SOURCE-CIDR')) {
      if (source) this.#sourceRanges.set(key, [...(this.#sourceRanges.get(key) ?? []), source]);
    }
    for (const { key, toItself } of await members('LOOP-BACK')) if (toItself) this.#hairpins.add(key);
  }

  #flagsOf(key: FrontendKey): number {
    return this.#flags.get(key) ?? 0;
  }

  has(key: FrontendKey): boolean {
    return (this.#flagsOf(key) & DISPATCHED) !== 0;
  }

  isClusterIp(key: FrontendKey): boolean {
    return (this.#flagsOf(key) & CLUSTER_IP) !== 0;
  }

  /** Undefined for a trait that no set decides. */
  answer(key: FrontendKey, { kind, client = '' }: Trait): boolean | undefined {
    const flags = this.#flagsOf(key);
    switch (kind) {
      case 'wrong_masquerade':
        return this.has(key) ? (flags & EXTERNAL_IP) !== 0 || (flags & (BALANCED | LOCAL)) === BALANCED : undefined;
      case 'missing_hairpin':
        return this.#hairpins.has(`${key.split(' ')[0]} ${client}`);
      case 'load_balancer_open':
      case 'allowed_source_blocked':
        return !(flags & FENCED) || inAnyCidr(this.#sourceRanges.get(key) ?? [])(client);
      default:
        return undefined;
    }
  }
}
