import type { Bytes } from '../lib/cidrs.ts';

export { addressBytes, addressText, type ByteRange, type Bytes, cidrRange, inRange, subnetOf } from '../lib/cidrs.ts';

const fromCodes = String.fromCharCode;

export const u8 = (value: number): Bytes => fromCodes(value & 255);
export const be16 = (value: number): Bytes => fromCodes((value >>> 8) & 255, value & 255);
/** Marks, indexes and conntrack's bits are in host order, which is little-endian on amd64 and arm64. */
export const le32 = (value: number): Bytes =>
  fromCodes(value & 255, (value >>> 8) & 255, (value >>> 16) & 255, value >>> 24);

export const readBe16 = (bytes: Bytes): number => (bytes.charCodeAt(0) << 8) | bytes.charCodeAt(1);

export function readLe(bytes: Bytes): number {
  let value = 0;
  for (let at = Math.min(4, bytes.length) - 1; at >= 0; at--) value = value * 256 + bytes.charCodeAt(at);
  return value;
}

export function combine(a: Bytes, b: Bytes, operator: (a: number, b: number) => number): Bytes {
  let result = '';
  for (let at = 0; at < a.length; at++) result += u8(operator(a.charCodeAt(at), b.charCodeAt(at)));
  return result;
}

export const and = (a: Bytes, b: Bytes): Bytes => combine(a, b, (x, y) => x & y);
export const xor = (a: Bytes, b: Bytes): Bytes => combine(a, b, (x, y) => x ^ y);

/** Each part of an nftables key fills whole registers of four bytes. */
export const padToRegisters = (bytes: Bytes): Bytes => bytes.padEnd((bytes.length + 3) & ~3, '\0');

/** The number of leading ones, if the mask has no others. */
export function prefixLengthOf(mask: Bytes): number | undefined {
  let length = 0;
  for (let at = 0; at < mask.length; at++) {
    const byte = mask.charCodeAt(at);
    const ones = Math.clz32(~(byte << 24));
    if ((byte !== 0 && length < at * 8) || ((byte << ones) & 255) !== 0) return undefined;
    length += ones;
  }
  return length;
}
