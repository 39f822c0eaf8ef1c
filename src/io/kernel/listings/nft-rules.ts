// The tables of nf_tables, in every family. The numbers are those of linux/netfilter/nf_tables.h.
import type { Family } from '../../../lib/ip.ts';
import { type Attribute, attribute } from '../../../lib/netlink-attributes.ts';
import type { Listing } from '../../../model/listing.ts';
import { Unavailable } from '../../../model/reading.ts';
import { decodeNftRule } from '../../../netfilter/decode/nft-rule.ts';
import { buildSet, decodeElement, type Element } from '../../../netfilter/decode/nft-set.ts';
import { describeElements } from '../../../netfilter/describe-set.ts';
import { requiredValue, type Rule } from '../../../netfilter/rule.ts';
import { HOOKS, IPTABLES_PRIORITY } from '../../../netfilter/table.ts';
import type { NetlinkRequest } from '../netlink/messages.ts';
import { ask, GET, nftGeneration, nftRequest } from '../rules/nftables.ts';
import { listChains, listTable, RULES_PREFACE } from './chains.ts';

const TABLE = { name: 1, flags: 2, use: 3 };
const CHAIN = { table: 1, name: 3, hook: 4, policy: 5, type: 7 };
const HOOK = { number: 1, priority: 2, link: 3 };
const SET = { table: 1, name: 2, flags: 3, keyType: 4, valueType: 6, elements: 3 };
const [RULE_CHAIN, DORMANT] = [2, 1];
const FAMILY_NAMES: Record<number, string> = { 1: 'inet', 2: 'ip', 3: 'arp', 5: 'netdev', 7: 'bridge', 10: 'ip6' };
const HOOK_NAMES: Record<string, readonly string[]> = { netdev: ['ingress', 'egress'], arp: ['input', 'output'] };
/** Of one chain or set, which is held in memory whole. */
const MOST_ITEMS = 60_000;

interface TableInfo {
  readonly familyNumber: number;
  readonly family: string;
  readonly name: string;
  readonly dormant: boolean;
  readonly use: number;
}

function decodeTable(body: Attribute, tables: TableInfo[], familyNumber: number): void {
  tables.push({
    familyNumber,
    family: FAMILY_NAMES[familyNumber] ?? String(familyNumber),
    name: body.need(TABLE.name).text(),
    dormant: (body.needBe32(TABLE.flags) & DORMANT) !== 0,
    use: body.needBe32(TABLE.use),
  });
}

function hookText(chain: Attribute, hook: Attribute, family: string): string {
  const name = (HOOK_NAMES[family] ?? [...HOOKS, 'ingress'])[hook.needBe32(HOOK.number)];
  const link = hook.find(HOOK.link)?.text();
  const policy = chain.find(CHAIN.policy)?.be32() === 0 ? 'drop' : 'accept';
  return `type ${chain.need(CHAIN.type).text()} hook ${name}${link ? ` device ${link}` : ''} priority ${hook.needBe32(HOOK.priority) | 0} policy ${policy}`;
}

/** In a table for both families, a rule that reads the IPv6 header or translates to IPv6 says so itself. */
function decodeRule(body: Attribute, table: string): Rule {
  const as = (family: Family): Rule => decodeNftRule(body, family);
  if (table === 'ip6') return as('IPv6');
  const rule = as('IPv4');
  if (table === 'ip') return rule;
  const forIpv6 =
    requiredValue(rule, 'nfproto') === '\x0a' ||
    requiredValue(rule, 'ether type') === '\x86\xdd' ||
    JSON.stringify(rule.statements).includes('other family');
  return forIpv6 ? as('IPv6') : rule;
}

class TableListing {
  constructor(
    private readonly out: Listing,
    private readonly table: TableInfo,
  ) {}

  async list(): Promise<void> {
    const { out, table } = this;
    const hooks = new Map<string, string>();
    const chains = await ask<string>(out, this.#request(GET.chain, true), (body, names) => {
      // The kernel lists the chains of a whole family.
      if (body.need(CHAIN.table).text() !== table.name) return;
      const [name, hook] = [body.need(CHAIN.name).text(), body.find(CHAIN.hook)];
      names.push(name);
      if (hook) hooks.set(name, hookText(body, hook, table.family));
    });
    const sets = await ask<string>(out, this.#request(GET.set, true), (body, names) =>
      names.push(body.need(SET.name).text()),
    );
    for (const set of sets?.filter((name) => !name.startsWith('__')) ?? []) {
      out.line(`  set ${set}`);
      for (const element of await this.#elements(set)) out.line(`    ${element}`);
    }
    if (table.family === 'arp') {
      await listChains(out, { hooks, chains: chains ?? [], rules: () => [] });
      throw new Error('the exporter does not understand rules for ARP');
    }
    await listChains(out, {
      hooks,
      chains: chains ?? [],
      rules: (chain) =>
        this.#items<Rule>(
          `chain ${chain}`,
          this.#request(GET.rule, true, attribute(RULE_CHAIN, chain)),
          (body, rules) => rules.push(decodeRule(body, table.family)),
        ),
      inline: async (set) => [...(await this.#elements(set))].join(', '),
    });
  }

  /** A busy CNI commits more often than a long list can be read. The file says if that happened. */
  #request(command: number, dump: boolean, ...attributes: Buffer[]): NetlinkRequest {
    const request = nftRequest(
      command,
      'reading nftables',
      dump,
      undefined,
      attribute(SET.table, this.table.name),
      ...attributes,
    );
    request.payload.writeUInt8(this.table.familyNumber);
    return { ...request, toleratesChange: true };
  }

  async #items<Item>(
    what: string,
    request: NetlinkRequest,
    decode: (body: Attribute, items: Item[]) => void,
  ): Promise<Item[]> {
    const items = (await ask(this.out, request, decode, MOST_ITEMS)) ?? [];
    if (items.length >= MOST_ITEMS) this.out.lacks(`${what} is cut after ${items.length} entries`);
    return items;
  }

  async #elements(set: string): Promise<Iterable<string>> {
    const about = (command: number, dump: boolean): NetlinkRequest =>
      this.#request(command, dump, attribute(SET.name, set));
    const [header] =
      (await ask<{ flags: number; key: number; value: number }>(this.out, about(GET.set, false), (body, headers) => {
        const number = (type: number): number => body.find(type)?.be32() ?? 0;
        headers.push({ flags: number(SET.flags), key: number(SET.keyType), value: number(SET.valueType) });
      })) ?? [];
    if (!header) return ['(removed while it was being read)'];
    const elements = await this.#items<Element>(`set ${set}`, about(GET.elements, true), (body, items) => {
      for (const element of body.find(SET.elements)?.children() ?? []) items.push(decodeElement(element));
    });
    return describeElements(buildSet(elements, header.flags), header.key, header.value);
  }
}

const isOfIptables = ({ family, name }: TableInfo): boolean =>
  family.startsWith('ip') && Object.hasOwn(IPTABLES_PRIORITY, name);

/** Ask `hasNftables` first. */
export async function listNftRules(out: Listing, store: 'nft' | 'nftables'): Promise<void> {
  const generation = await nftGeneration(out);
  const all = (await ask(out, nftRequest(GET.table, 'listing nftables tables', true), decodeTable)) ?? [];
  const tables = all.filter((table) => isOfIptables(table) === (store === 'nft'));
  if (tables.length === 0) throw new Unavailable('absent', 'the node has no such table');
  for (const line of RULES_PREFACE) out.line(line);
  // The smallest come first, so that a cut spares them.
  for (const table of tables.sort((a, b) => a.use - b.use)) {
    const title = `${table.family} ${table.name}${table.dormant ? ' (dormant)' : ''}`;
    await listTable(out, title, () => new TableListing(out, table).list());
  }
  if ((await nftGeneration(out)) !== generation)
    out.lacks('Rules changed while they were being read, so parts of the file may not agree');
}
