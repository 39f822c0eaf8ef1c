// The elements of an nftables set or map in words. The kernel keeps nft's number for their type without using it.
import { protocolFromNumber } from '../lib/protocol.ts';
import { addressText, type Bytes, padToRegisters, prefixLengthOf, readBe16, readLe, subnetOf, xor } from './bytes.ts';
import { describeStatement } from './describe.ts';
import type { ElementValue, NftSet } from './table.ts';

interface DataType {
  readonly length: number;
  readonly isAddress?: boolean;
  text(bytes: Bytes): string;
}

const hex = (bytes: Bytes): string => Buffer.from(bytes, 'latin1').toString('hex');
const byte: DataType = { length: 1, text: (bytes) => String(readLe(bytes)) };
const bits: DataType = { length: 4, text: (bytes) => `0x${readLe(bytes).toString(16)}` };
const integer: DataType = { length: 4, text: (bytes) => String(readLe(bytes)) };

/** By the numbers of nft's include/datatype.h. */
const DATA_TYPES: Record<number, DataType> = {
  2: byte,
  4: integer,
  7: { length: 4, isAddress: true, text: addressText },
  8: { length: 16, isAddress: true, text: addressText },
  9: { length: 6, text: (bytes) => hex(bytes).replace(/..(?!$)/g, '$&:') },
  12: { length: 1, text: (bytes) => protocolFromNumber(readLe(bytes))?.toLowerCase() ?? byte.text(bytes) },
  13: { length: 2, text: (bytes) => String(readBe16(bytes)) },
  14: byte,
  19: bits,
  20: integer,
  26: bits,
  28: bits,
  29: byte,
  41: { length: 16, text: (bytes) => `"${Buffer.from(bytes, 'latin1').toString().split('\0')[0]}"` },
};
const BITS_A_TYPE = 6;

/** A concatenation's number holds those of its parts, the first highest. Undefined if one is not known. */
function partsOf(type: number): DataType[] | undefined {
  const parts: DataType[] = [];
  for (let rest = type; rest > 0; rest >>>= BITS_A_TYPE) {
    const part = DATA_TYPES[rest % 2 ** BITS_A_TYPE];
    if (!part) return undefined;
    parts.unshift(part);
  }
  return parts;
}

function partText(type: DataType, low: Bytes, high: Bytes): string {
  if (low === high) return type.text(low);
  const prefix = type.isAddress ? prefixLengthOf(xor(xor(low, high), '\xff'.repeat(low.length))) : undefined;
  if (prefix !== undefined && subnetOf(low, prefix).low === low) return `${type.text(low)}/${prefix}`;
  return `${type.text(low)}-${type.text(high)}`;
}

function rangeText(parts: readonly DataType[] | undefined, low: Bytes, high = low): string {
  const padded = (length: number): number => (length + 3) & ~3;
  if (parts?.reduce((sum, { length }) => sum + padded(length), 0) !== padToRegisters(low).length) {
    return low === high ? `0x${hex(low)}` : `0x${hex(low)}-0x${hex(high)}`;
  }
  let at = 0;
  const texts = parts.map((part) => {
    const start = at;
    at += padded(part.length);
    return partText(part, low.slice(start, start + part.length), high.slice(start, start + part.length));
  });
  return texts.join(' . ');
}

export function* describeElements(set: NftSet, keyType: number, valueType: number): Generator<string> {
  const [keyParts, valueParts] = [partsOf(keyType), partsOf(valueType)];
  const mapsTo = (value: ElementValue): string =>
    value === true ? '' : ` : ${typeof value === 'string' ? rangeText(valueParts, value) : describeStatement(value)}`;
  for (const [key, value] of set.elements) yield rangeText(keyParts, key) + mapsTo(value);
  for (const { low, high, value } of set.intervals) yield rangeText(keyParts, low, high) + mapsTo(value);
  if (set.otherwise) yield `*${mapsTo(set.otherwise)}`;
}
