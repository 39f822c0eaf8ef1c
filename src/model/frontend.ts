// What the API server asks for and what the kernel holds are both told in these terms.
import { type Family, joinHostPort, splitHostPort } from '../lib/ip.ts';
import { type Protocol, PROTOCOLS } from '../lib/protocol.ts';
import type { Trait } from './trait.ts';

export { type Protocol, PROTOCOLS };

export interface Frontend {
  family: Family;
  protocol: Protocol;
  /** As `canonicalIp` spells it. A NodePort has none. */
  address?: string;
  port: number;
}

/** `TCP 10.96.0.1:443`, `UDP [fd00::a]:53`; a NodePort is `TCP 0.0.0.0:30080` or `TCP [::]:30080`. */
export type FrontendKey = string;

const ANY_ADDRESS: Record<Family, string> = { IPv4: '0.0.0.0', IPv6: '::' };

export function frontendKey({ family, protocol, address, port }: Frontend): FrontendKey {
  // Joining gives one flat string, where a template would keep each of its parts alive.
  return [protocol, joinHostPort(address ?? ANY_ADDRESS[family], port)].join(' ');
}

export function parseFrontendKey(key: FrontendKey): Frontend {
  const [name, rest = ''] = key.split(' ');
  const protocol = PROTOCOLS.find((each) => each === name);
  const target = splitHostPort(rest);
  if (!protocol || !target) throw new RangeError(`${key} is not a frontend`);
  const family = target.host.includes(':') ? 'IPv6' : 'IPv4';
  return {
    family,
    protocol,
    address: target.host === ANY_ADDRESS[family] ? undefined : target.host,
    port: target.port,
  };
}

/** Distinct `ip:port` (`[ip]:port` for IPv6), sorted and joined by spaces: one small string that compares with `===`. */
export type Backends = string;

export function packBackends(backends: Iterable<string>): Backends {
  return [...new Set(backends)].sort().join(' ');
}

export function unpackBackends(backends: Backends): string[] {
  return backends === '' ? [] : backends.split(' ');
}

/** What becomes of a new connection. A translation wins over a reject or drop, which is tried after it. */
export type Outcome =
  | { readonly kind: 'backends'; readonly backends: Backends }
  /** Also an IPVS virtual server with no real server above weight 0. */
  | { readonly kind: 'reject' }
  | { readonly kind: 'drop' }
  /** Nothing translates or refuses it: there is no dispatch rule, no hook leads to that, or its chain is empty. */
  | { readonly kind: 'none' }
  | ({ readonly kind: 'unrecognised' } & Unrecognised);

/** A rule that the audit cannot interpret. */
export interface Unrecognised {
  /** Its table, chain and number, where one rule is to blame. */
  readonly where?: string;
  /** It quotes the rule, so it is confidential. */
  readonly why: string;
}

export interface Programmed {
  /** From outside the cluster, and from within the source ranges if there are any. */
  readonly external: Outcome;
  /** From the node itself, which an external Local policy does not bind. IPVS has one path, given as both. */
  readonly internal: Outcome;
  /**
   * Damage that the outcomes do not show, in words: a share of connections that reaches no backend; in IPVS mode,
   * an address missing from kube-ipvs0 or from its ipset.
   */
  readonly defects: readonly string[];
  /** The answers to those that were asked about, as far as they could be decided. */
  readonly traits?: readonly Trait[];
}

export const NOT_PROGRAMMED: Programmed = { external: { kind: 'none' }, internal: { kind: 'none' }, defects: [] };

export interface FrontendLabel {
  readonly service?: string;
  readonly portName?: string;
  readonly isClusterIp: boolean;
}

/** One reading of the dispatch rules. Drop it after use: for legacy iptables it holds the whole table. */
export interface Listing {
  /** When the read began, in `performance.now()` milliseconds. */
  readonly at: number;
  /** The CPU that the read took. */
  readonly cpuMs: number;
  /** Every frontend that a rule, map element or virtual server of kube-proxy's names. */
  readonly frontends: { has(key: FrontendKey): boolean; keys(): Iterable<FrontendKey>; readonly size: number };
  /** What the rules or sets say of a frontend. IPVS mode names no Service. */
  describe(key: FrontendKey): FrontendLabel;
  /**
   * True for legacy iptables and IPVS: everything was read at `at`, so resolving is cheap and it is listings that must
   * be spaced out. False for nftables and the nft store: listing is cheap, and `resolve` reads the frontend's chains.
   */
  readonly whole: boolean;
  /** A frontend that is not listed resolves to `none`. `client` is an address within its source ranges, if it has any. */
  resolve(key: FrontendKey, signal: AbortSignal, client?: string, traits?: readonly Trait[]): Promise<Programmed>;
}
