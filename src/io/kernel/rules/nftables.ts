// Reads nftables over netlink, one named object at a time: a dump of a whole table costs far more, and any commit in
// the namespace interrupts it.
import type { Family } from '../../../lib/ip.ts';
import { errorCode } from '../../../lib/text.ts';
import { decodeNftRule } from '../../../netfilter/decode/nft-rule.ts';
import { buildSet, decodeElement, type Element, isDynamic } from '../../../netfilter/decode/nft-set.ts';
import type { Rule } from '../../../netfilter/rule.ts';
import { IPTABLES_PRIORITY, type NftSet, type RuleStore, type Table } from '../../../netfilter/table.ts';
import { type Attribute, attribute } from '../../../lib/netlink-attributes.ts';
import { DumpInterrupted, type NetlinkRequest } from '../netlink/messages.ts';
import { NETFILTER_HEADER_BYTES, netfilterRequest } from '../netlink/requests.ts';
import { netlink, retryInterrupted } from '../netlink/socket.ts';

export const GET = { table: 1, chain: 4, rule: 7, set: 10, elements: 13, generation: 16 };
const TABLE = { name: 1, flags: 2, use: 3, handle: 4 };
const [OF_TABLE, RULE_CHAIN, SET_NAME, SET_FLAGS, ELEMENT_LIST] = [1, 2, 2, 3, 3];
const [GENERATION_ID, TABLE_DORMANT] = [1, 1];
const FAMILY_NAMES: Record<number, NftTableInfo['family']> = { 1: 'inet', 2: 'IPv4', 10: 'IPv6' };

/** In one chain or set. */
export const MAX_ITEMS = 250_000;

/** Sends a request and streams its answers. Tests replay captures through it. */
export type Transport = typeof netlink;

export interface NftSession {
  readonly signal: AbortSignal;
  readonly transport?: Transport;
  /** Reads no more than this many rules of a chain, or elements of a set. */
  readonly sample?: number;
  /** Takes a set that rules fill to be empty. */
  readonly skipsDynamicSets?: boolean;
}

export interface NftTableInfo {
  readonly family: Family | 'inet';
  readonly name: string;
  /** Its base chains are off their hooks. */
  readonly dormant: boolean;
  /** How many chains, sets and other objects it holds. */
  readonly use: number;
  /** A table that is made anew gets another. */
  readonly handle: number;
}

export function nftRequest(
  command: number,
  what: string,
  dump: boolean,
  family?: Family | 'inet',
  ...attributes: Buffer[]
): NetlinkRequest {
  return netfilterRequest({ subsystem: 'nftables', command, what, dump, family, attributes });
}

/** What `decode` gathers from the answers, or undefined if the object does not exist. */
export function ask<Item>(
  { signal, transport = netlink }: NftSession,
  request: NetlinkRequest,
  decode: (body: Attribute, items: Item[], family: number) => void,
  enough = Infinity,
): Promise<Item[] | undefined> {
  return retryInterrupted(async () => {
    const items: Item[] = [];
    try {
      await transport(request, signal, (payload) => {
        decode(payload.after(NETFILTER_HEADER_BYTES), items, payload.u8());
        if (items.length > MAX_ITEMS) throw new RangeError(`${request.what}: more than ${MAX_ITEMS} entries`);
        return items.length >= enough ? 'stop' : undefined;
      });
    } catch (error) {
      if (errorCode(error) === 'ENOENT') return undefined;
      throw error;
    }
    return items;
  });
}

/** Changes with every commit in this network namespace. */
export async function nftGeneration(session: NftSession): Promise<number | undefined> {
  const request = nftRequest(GET.generation, 'reading the nftables generation', false);
  return (await ask<number>(session, request, (body, items) => items.push(body.need(GENERATION_ID).be32())))?.[0];
}

/** The tables of the families ip, ip6 and inet. */
export async function nftTables(session: NftSession): Promise<NftTableInfo[]> {
  const tables = await ask<NftTableInfo>(
    session,
    nftRequest(GET.table, 'listing nftables tables', true),
    (body, items, number) => {
      const family = FAMILY_NAMES[number];
      if (!family) return;
      items.push({
        family,
        name: body.need(TABLE.name).text(),
        dormant: (body.need(TABLE.flags).be32() & TABLE_DORMANT) !== 0,
        use: body.need(TABLE.use).be32(),
        handle: body.find(TABLE.handle)?.be64() ?? 0,
      });
    },
  );
  return tables ?? [];
}

export function storeOf({ family, name }: NftTableInfo): RuleStore {
  return family !== 'inet' && Object.hasOwn(IPTABLES_PRIORITY, name) ? 'nft' : 'nftables';
}

export class NftTable implements Table {
  readonly store: RuleStore;
  readonly name: string;
  readonly #inTable: Buffer;

  constructor(
    private readonly info: NftTableInfo,
    readonly family: Family,
    private readonly session: NftSession,
  ) {
    this.store = storeOf(info);
    this.name = info.name;
    this.#inTable = attribute(OF_TABLE, info.name);
  }

  readonly #addRule = (body: Attribute, rules: Rule[]): number => rules.push(decodeNftRule(body, this.family));

  async rules(chain: string): Promise<Rule[]> {
    const request = nftRequest(
      GET.rule,
      'reading nftables rules',
      true,
      this.info.family,
      this.#inTable,
      attribute(RULE_CHAIN, chain),
    );
    return (await ask(this.session, request, this.#addRule, this.session.sample)) ?? [];
  }

  async set(name: string): Promise<NftSet | undefined> {
    const { session } = this;
    const about = (command: number, dump: boolean): NetlinkRequest =>
      nftRequest(command, 'reading an nftables set', dump, this.info.family, this.#inTable, attribute(SET_NAME, name));
    const readFlags = async (): Promise<number | undefined> =>
      (
        await ask<number>(session, about(GET.set, false), (body, items) =>
          items.push(body.find(SET_FLAGS)?.be32() ?? 0),
        )
      )?.[0];

    const anonymous = name.startsWith('__');
    const flags = anonymous ? 0 : ((await readFlags()) ?? 0);
    if (session.skipsDynamicSets && isDynamic(flags)) return buildSet([], flags);
    const enough = session.sample ?? MAX_ITEMS - 10_000;
    const addElements = (body: Attribute, items: Element[]): unknown =>
      items.push(...(body.find(ELEMENT_LIST)?.children() ?? []).map(decodeElement));
    const elements = await ask(session, about(GET.elements, true), addElements, enough);
    if (!elements) throw new DumpInterrupted('an nftables set went while its rule was being read');
    if (elements.length >= enough && !session.sample) return undefined;
    // Only an interval that covers every address looks like a plain element.
    const ambiguous = anonymous && elements.length === 1 && elements[0]?.value === true;
    return buildSet(elements, ambiguous ? ((await readFlags()) ?? 0) : flags);
  }
}
