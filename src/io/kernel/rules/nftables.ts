// Reads nftables over netlink, one named object at a time: a dump of a whole table costs far more, and any commit in
// the namespace interrupts it.
import { crc32 } from 'node:zlib';
import type { Family } from '../../../lib/ip.ts';
import { inTurns } from '../../../lib/steps.ts';
import { errorCode } from '../../../lib/text.ts';
import { yieldIfBusy } from '../../../lib/yield.ts';
import { decodeNftRule } from '../../../netfilter/decode/nft-rule.ts';
import { buildSet, DATA, decodeElement, type Element, isDynamic } from '../../../netfilter/decode/nft-set.ts';
import type { Bytes } from '../../../netfilter/bytes.ts';
import type { Rule } from '../../../netfilter/rule.ts';
import {
  type ElementValue,
  IPTABLES_PRIORITY,
  type NftSet,
  type RuleFilter,
  type RuleStore,
  type Table,
} from '../../../netfilter/table.ts';
import { type Attribute, attribute, be32 } from '../../../lib/netlink-attributes.ts';
import { DumpInterrupted, type NetlinkRequest } from '../netlink/messages.ts';
import {
  NETFILTER_FAMILY,
  NETFILTER_HEADER_BYTES,
  type NetfilterFamily,
  netfilterRequest,
} from '../netlink/requests.ts';
import { netlink, retryInterrupted } from '../netlink/socket.ts';

export const GET = { table: 1, chain: 4, rule: 7, set: 10, elements: 13, generation: 16 };
const TABLE = { name: 1, flags: 2, use: 3, handle: 4 };
const SET = { flags: 3, keyType: 4, valueType: 6, timeout: 11 };
/** A chain's name in a rule and a set's own are attributes of the same number. */
const [OF_TABLE, NAME, ELEMENT_LIST] = [1, 2, 3];
const [RULE_HANDLE, ELEMENT_KEY, ELEMENT_FLAGS, CATCH_ALL] = [3, 1, 3, 2];
const [GENERATION_ID, TABLE_DORMANT] = [1, 1];
const NFT_FAMILIES = Object.keys(NETFILTER_FAMILY) as NetfilterFamily[];

/** In one chain or set. */
export const MAX_ITEMS = 250_000;
/** In all the large sets of one table. A set that would pass this is not read, and a match on it is undecidable. */
export const MAX_ELEMENTS = 240_000;
const SMALL_SET_ELEMENTS = 1000;

/** Sends a request and streams its answers. Tests replay captures through it. */
export type Transport = typeof netlink;

export interface NftSession {
  readonly signal: AbortSignal;
  readonly transport?: Transport;
  readonly filter?: RuleFilter;
  /** Keeps no more than this many rules of a chain, or elements of a set. */
  readonly sample?: number;
  /** Goes on with a list that changes meanwhile. */
  readonly toleratesChange?: boolean;
  /** Takes a set that rules fill to be empty. */
  readonly skipsDynamicSets?: boolean;
  /** Finds a new base chain in a large table too: lists the chains after this long, or once any table's count differs. */
  readonly chainListMs?: number;
  /** Names the tables whose large sets are not read. The kernel is asked for each key instead. */
  readonly asksLargeSetsOf?: (table: string) => boolean;
}

export interface NftTableInfo {
  readonly family: NetfilterFamily;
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
  family?: NetfilterFamily,
  ...attributes: Buffer[]
): NetlinkRequest {
  return netfilterRequest({ subsystem: 'nftables', command, what, dump, family, attributes });
}

/** What tells apart the objects in a dump's answer, by command. Counters and timers change by themselves. */
const IDENTITIES: Partial<Record<number, (body: Attribute) => (Attribute | undefined)[]>> = {
  [GET.table]: (body) => [body.find(TABLE.name)],
  [GET.rule]: (body) => [body.find(RULE_HANDLE)],
  [GET.elements]: (body) => (body.find(ELEMENT_LIST)?.children() ?? []).map((each) => each.find(ELEMENT_KEY)),
};
const identityIn = ({ type }: NetlinkRequest): (typeof IDENTITIES)[number] => IDENTITIES[type & 0xff];

type Decode<Item> = (body: Attribute, items: Item[], family: number) => void;

async function gather<Item>(
  { signal, transport = netlink, toleratesChange }: NftSession,
  request: NetlinkRequest,
  decode: Decode<Item>,
  enough: number,
): Promise<Item[] | undefined> {
  const items: Item[] = [];
  try {
    await transport(toleratesChange ? { ...request, toleratesChange } : request, signal, (payload) => {
      decode(payload.after(NETFILTER_HEADER_BYTES), items, payload.u8());
      if (items.length > MAX_ITEMS) throw new RangeError(`${request.what}: more than ${MAX_ITEMS} entries`);
      return items.length >= enough ? 'stop' : undefined;
    });
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
  return items;
}

/**
 * The kernel calls a dump interrupted after a commit to any table, so beside a busy CNI a long one always is. It has
 * holes only if its own list changed, and then a second dump does not show the same objects in the same order.
 */
async function gatherTwice<Item>(
  session: NftSession,
  request: NetlinkRequest,
  decode: Decode<Item>,
  enough: number,
): Promise<Item[] | undefined> {
  const tolerant = { ...request, toleratesChange: true };
  const identities = (body: Attribute): number[] =>
    (identityIn(request)?.(body) ?? []).map((id) => (id ? crc32(id.buffer.subarray(id.start, id.end)) : 0));
  const first: number[] = [];
  const decodeAndNote: Decode<Item> = (body, items, family) => {
    decode(body, items, family);
    first.push(...identities(body));
  };
  const items = await gather(session, tolerant, decodeAndNote, enough);
  if (!items) return undefined;
  const cutShort = items.length >= enough;
  const asMany = cutShort ? first.length : Infinity;
  const second = await gather<number>(session, tolerant, (body, ids) => ids.push(...identities(body)), asMany);
  const same = first.every((id, at) => id === second?.[at]);
  if (same && (cutShort || second?.length === first.length)) return items;
  throw new DumpInterrupted(`${request.what}: changed while it was being read`);
}

/** What `decode` gathers from the answers, or undefined if the object does not exist. */
export function ask<Item>(
  session: NftSession,
  request: NetlinkRequest,
  decode: Decode<Item>,
  enough = Infinity,
): Promise<Item[] | undefined> {
  let attempts = 0;
  return retryInterrupted(() =>
    (attempts++ > 0 && identityIn(request) ? gatherTwice : gather)(session, request, decode, enough),
  );
}

/** Changes with every commit in this network namespace. */
export async function nftGeneration(session: NftSession): Promise<number | undefined> {
  const request = nftRequest(GET.generation, 'reading the nftables generation', false);
  return (await ask<number>(session, request, (body, items) => items.push(body.need(GENERATION_ID).be32())))?.[0];
}

/** Unless others are asked for, the tables of the families ip, ip6 and inet. */
export async function nftTables(session: NftSession, everyFamily = false): Promise<NftTableInfo[]> {
  const tables = await ask<NftTableInfo>(
    session,
    nftRequest(GET.table, 'listing nftables tables', true),
    (body, items, number) => {
      const family = NFT_FAMILIES.find((each) => NETFILTER_FAMILY[each] === number);
      if (!family || !(everyFamily || family === 'inet' || family.startsWith('IP'))) return;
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
  return family.startsWith('IP') && Object.hasOwn(IPTABLES_PRIORITY, name) ? 'nft' : 'nftables';
}

interface SetHeader {
  readonly name: string;
  readonly flags: number;
  readonly keyType: number;
  readonly valueType: number;
  readonly timeoutSeconds?: number;
}

function addSetHeader(body: Attribute, headers: SetHeader[]): void {
  const [flags = 0, keyType = 0, valueType = 0] = [SET.flags, SET.keyType, SET.valueType].map((each) =>
    body.find(each)?.be32(),
  );
  const timeoutMs = body.find(SET.timeout)?.be64();
  const timeoutSeconds = timeoutMs && Math.round(timeoutMs / 1000);
  headers.push({ name: body.need(NAME).text(), flags, keyType, valueType, timeoutSeconds });
}

function addElements(body: Attribute, items: Element[]): void {
  for (const element of body.find(ELEMENT_LIST)?.children() ?? []) items.push(decodeElement(element));
}

export class NftTable implements Table {
  readonly store: RuleStore;
  readonly name: string;
  readonly #inTable: Buffer;
  /** How many elements each large set has, or undefined if it was too large to read. */
  readonly #largeSets = new Map<string, number | undefined>();

  constructor(
    private readonly info: NftTableInfo,
    readonly family: Family,
    private readonly session: NftSession,
  ) {
    this.store = storeOf(info);
    this.name = info.name;
    this.#inTable = attribute(OF_TABLE, info.name);
  }

  #about(command: number, dump: boolean, name?: string, ...more: Buffer[]): NetlinkRequest {
    const what = command === GET.rule ? 'reading nftables rules' : 'reading an nftables set';
    const named = name === undefined ? [] : [attribute(NAME, name)];
    return nftRequest(command, what, dump, this.info.family, this.#inTable, ...named, ...more);
  }

  async rules(chain: string, decode = decodeNftRule): Promise<Rule[]> {
    const keeps = this.session.filter?.(this, chain);
    const add = (body: Attribute, rules: Rule[]): void => {
      const rule = decode(body, this.family);
      if (keeps?.(rule, rules.length) ?? true) rules.push(rule);
    };
    return (await ask(this.session, this.#about(GET.rule, true, chain), add, this.session.sample)) ?? [];
  }

  /** That of one set, or those of all. */
  async setHeaders(name?: string): Promise<SetHeader[]> {
    return (await ask(this.session, this.#about(GET.set, name === undefined, name), addSetHeader)) ?? [];
  }

  elements(set: string, enough: number): Promise<Element[] | undefined> {
    return ask(this.session, this.#about(GET.elements, true, set), addElements, enough);
  }

  /** As `nft get element`, and then the catch-all. */
  async #element(name: string, key: Bytes): Promise<ElementValue | false> {
    const get = async (selector: Buffer): Promise<ElementValue | undefined> => {
      const request = this.#about(GET.elements, false, name, attribute(ELEMENT_LIST, [attribute(1, [selector])]));
      return (await gather(this.session, request, addElements, Infinity))?.[0]?.value;
    };
    // Kernels before 5.13 have no catch-all, and refuse the question.
    const otherwise = (): ReturnType<typeof get> =>
      get(attribute(ELEMENT_FLAGS, be32(CATCH_ALL))).catch((error: unknown) => {
        if (errorCode(error) !== 'EINVAL') throw error;
        return undefined;
      });
    const byKey = attribute(ELEMENT_KEY, [attribute(DATA.value, Buffer.from(key, 'latin1'))]);
    return (await get(byKey)) ?? (await otherwise()) ?? false;
  }

  async set(name: string): Promise<NftSet | undefined> {
    const { session } = this;
    if (this.#largeSets.has(name) && this.#largeSets.get(name) === undefined) return undefined;
    const anonymous = name.startsWith('__');
    const { flags = 0, timeoutSeconds } = (anonymous ? undefined : (await this.setHeaders(name))[0]) ?? {};
    const build = (elements: Element[], itsFlags = flags): Promise<NftSet> =>
      inTurns(buildSet(elements, itsFlags, timeoutSeconds), () => yieldIfBusy(session.signal));
    if (session.skipsDynamicSets && isDynamic(flags)) return build([]);
    let room = MAX_ELEMENTS;
    for (const [other, size = 0] of this.#largeSets) if (other !== name) room -= size;
    const asks = session.asksLargeSetsOf?.(this.name);
    const enough = session.sample ?? Math.max(asks ? 0 : room, SMALL_SET_ELEMENTS);
    const elements = await this.elements(name, enough);
    if (!elements) throw new DumpInterrupted('an nftables set went while its rule was being read');
    const tooLarge = elements.length >= enough && !session.sample;
    if (tooLarge && asks) return { ...(await build([])), ask: (key) => this.#element(name, key) };
    if (elements.length >= SMALL_SET_ELEMENTS) this.#largeSets.set(name, tooLarge ? undefined : elements.length);
    if (tooLarge) return undefined;
    // Only an interval that covers every address looks like a plain element.
    const ambiguous = anonymous && elements.length === 1 && elements[0]?.value === true;
    return build(elements, ambiguous ? ((await this.setHeaders(name))[0]?.flags ?? 0) : flags);
  }
}
