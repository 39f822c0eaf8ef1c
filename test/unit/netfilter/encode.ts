// Writes rules in the kernel's formats, after the headers in include/uapi/linux and with none of the product's code.
import type { Family } from '../../../src/lib/ip.ts';

export const bytes = (...values: number[]) => Buffer.from(values);
export const be16 = (value: number) => bytes(value >> 8, value);
export const be32 = (value: number) => bytes(value >> 24, value >> 16, value >> 8, value);
export const le16 = (value: number) => be16(value).reverse();
export const le32 = (value: number) => be32(value).reverse();
export const cString = (text: string) => Buffer.from(`${text}\0`);

export const sized = (size: number, ...parts: Buffer[]) => Buffer.concat([...parts, Buffer.alloc(size)], size);
const aligned = (to: number, part: Buffer) => sized(Math.ceil(part.length / to) * to, part);

/** The address that `addressIn` spells. */
export const address = (family: Family, last: number) =>
  family === 'IPv4' ? bytes(10, 1, 2, last) : Buffer.concat([sized(15, bytes(0xfd, 0, 0, 1, 0, 2)), bytes(last)]);

export function netmask(family: Family, hostBits: number): Buffer {
  const length = family === 'IPv4' ? 4 : 16;
  return Buffer.from((2n ** BigInt(8 * length) - 2n ** BigInt(hostBits)).toString(16).padStart(2 * length, '0'), 'hex');
}

export const under = (mask: Buffer, value: Buffer) => Buffer.from(value.map((byte, at) => byte & mask[at]!));

/** Netlink attributes by their types. A number is one of 32 bits in network order. */
export type Attributes = { readonly [type: number]: number | string | Buffer | Attributes | undefined };

function attribute(type: number, value: Buffer): Buffer {
  return aligned(4, Buffer.concat([le16(4 + value.length), le16(type), value]));
}

export function attributes(all: Attributes): Buffer {
  const encoded = Object.entries(all).flatMap(([type, value]) => {
    if (value === undefined) return [];
    if (typeof value === 'number') return attribute(+type, be32(value));
    if (typeof value === 'string') return attribute(+type, cString(value));
    return attribute(+type, Buffer.isBuffer(value) ? value : attributes(value));
  });
  return Buffer.concat(encoded);
}

export type Expression = readonly [name: string, data: Attributes];

export function nftRule(expressions: readonly Expression[], comment?: string): Buffer {
  const list = Buffer.concat(expressions.map(([name, data]) => attributes({ 1: { 1: name, 2: data } })));
  const userData = comment === undefined ? undefined : cString(comment);
  return attributes({
    1: 'table',
    2: 'chain',
    4: list,
    7: userData && Buffer.concat([bytes(0, userData.length), userData]),
  });
}

export const CMP = { '==': 0, '!=': 1, '<': 2, '<=': 3, '>': 4, '>=': 5 };
export const VERDICT = { drop: 0, accept: 1, continue: -1, jump: -3, goto: -4, return: -5 };

export const nft = {
  network: (offset: number, length: number, to = 1): Expression => ['payload', { 1: to, 2: 1, 3: offset, 4: length }],
  transport: (offset: number, length: number, to = 1): Expression => ['payload', { 1: to, 2: 2, 3: offset, 4: length }],
  meta: (key: number, to = 1): Expression => ['meta', { 1: to, 2: key }],
  cmp: (operator: keyof typeof CMP, value: Buffer): Expression => ['cmp', { 1: 1, 2: CMP[operator], 3: { 1: value } }],
  range: (negated: boolean, low: Buffer, high: Buffer): Expression => [
    'range',
    { 1: 1, 2: Number(negated), 3: { 1: low }, 4: { 1: high } },
  ],
  mask: (mask: Buffer): Expression => [
    'bitwise',
    { 1: 1, 2: 1, 3: mask.length, 4: { 1: mask }, 5: { 1: Buffer.alloc(mask.length) } },
  ],
  immediate: (to: number, value: Buffer): Expression => ['immediate', { 1: to, 2: { 1: value } }],
  verdict: (kind: keyof typeof VERDICT, chain?: string): Expression => [
    'immediate',
    { 1: 0, 2: { 2: { 1: VERDICT[kind], 2: chain } } },
  ],
  match: ({ name, revision, info }: Xt): Expression => ['match', { 1: name, 2: revision, 3: aligned(8, info) }],
};

/** An iptables extension with its struct. */
export interface Xt {
  readonly name: string;
  readonly revision: number;
  readonly info: Buffer;
}

export const xt = (name: string, revision: number, ...fields: Buffer[]): Xt => ({
  name,
  revision,
  info: Buffer.concat(fields),
});

/** struct xt_entry_match or xt_entry_target */
function xtEntry({ name, revision, info }: Xt): Buffer {
  const data = aligned(8, info);
  return Buffer.concat([le16(32 + data.length), sized(29, Buffer.from(name)), bytes(revision), data]);
}

export interface LegacyRule {
  readonly destination?: { readonly value: Buffer; readonly mask: Buffer; readonly negated: boolean };
  readonly input?: string;
  readonly protocol?: number;
  readonly matches?: readonly Xt[];
  readonly target: 'accept' | 'drop' | 'return' | 'continue' | { kind: 'jump' | 'goto'; chain: string };
}

/** struct ipt_entry or ip6t_entry, with its matches and its target */
function entry(family: Family, rule: Omit<LegacyRule, 'target'>, target: Xt, goto = false): Buffer {
  const { destination, input = '', protocol = 0, matches = [] } = rule;
  const none = Buffer.alloc(family === 'IPv4' ? 4 : 16);
  const inverted = destination?.negated ? 0x10 : 0;
  const head = Buffer.concat([
    none,
    destination?.value ?? none,
    none,
    destination?.mask ?? none,
    sized(32, Buffer.from(input)),
    sized(32, Buffer.alloc(input ? input.length + 1 : 0, 255)),
    le16(protocol),
    family === 'IPv4'
      ? bytes(goto ? 2 : 0, inverted)
      : bytes(0, (goto ? 4 : 0) | (protocol ? 1 : 0), inverted, 0, 0, 0),
    le32(0),
  ]);
  const [fixed, middle, last] = [family === 'IPv4' ? 112 : 168, Buffer.concat(matches.map(xtEntry)), xtEntry(target)];
  const offsets = [le16(fixed + middle.length), le16(fixed + middle.length + last.length)];
  return Buffer.concat([sized(fixed, head, ...offsets), middle, last]);
}

/** A table whose one built-in chain is FORWARD. */
export function legacyTable(family: Family, policy: 'accept' | 'drop', chains: Record<string, LegacyRule[]>) {
  const starts = new Map<string, number>();
  const label = (name: string) => entry(family, {}, xt('ERROR', 0, sized(30, Buffer.from(name))));
  let [entries, policyAt] = [Buffer.alloc(0), 0];
  const add = (next: Buffer) => (entries = Buffer.concat([entries, next]));
  function addRule({ target, ...rule }: LegacyRule) {
    const standard = (verdict: number) =>
      entry(family, rule, xt('', 0, le32(verdict)), typeof target === 'object' && target.kind === 'goto');
    const verdicts = { drop: -1, accept: -2, return: -5, continue: entries.length + standard(0).length };
    add(standard(typeof target === 'string' ? verdicts[target] : (starts.get(target.chain) ?? 0)));
  }
  // The first pass finds where the chains start.
  for (let pass = 0; pass < 2; pass++) {
    entries = Buffer.alloc(0);
    const { FORWARD = [], ...others } = chains;
    FORWARD.forEach(addRule);
    policyAt = entries.length;
    addRule({ target: policy });
    for (const [name, rules] of Object.entries(others)) {
      starts.set(name, add(label(name)).length);
      [...rules, { target: 'return' as const }].forEach(addRule);
    }
    add(label('ERROR'));
  }
  return { entries, hooks: [{ hook: 2, first: 0, policy: policyAt }] };
}
