import { ipFromBytes } from './ip.ts';

const HEADER_BYTES = 4;
const NLA_F_NESTED = 0x8000;
const TYPE_MASK = 0x3fff;

// Buffer's own readers check their arguments each time, and walking attributes has checked them already.
const u16At = (buffer: Buffer, at: number): number => (buffer[at] ?? 0) | ((buffer[at + 1] ?? 0) << 8);

export const align = (length: number): number => (length + 3) & ~3;

/**
 * A window on part of a netlink message: a whole payload, or one attribute's value. It copies nothing, so it is
 * valid only until the socket's next read. Reading past its end throws instead of giving a neighbour's bytes.
 * Host order is taken to be little-endian, as on amd64 and arm64.
 */
export class Attribute {
  constructor(
    readonly buffer: Buffer,
    readonly start = 0,
    readonly end = buffer.length,
    readonly type = 0,
  ) {}

  get length(): number {
    return this.end - this.start;
  }

  /** What follows a fixed header of this many bytes. */
  after(headerBytes: number): Attribute {
    return new Attribute(this.buffer, this.#at(0, headerBytes) + headerBytes, this.end, this.type);
  }

  part(offset: number, length: number): Attribute {
    const start = this.#at(offset, length);
    return new Attribute(this.buffer, start, start + length);
  }

  /** The first nested attribute of this type. */
  find(type: number): Attribute | undefined {
    for (let offset = this.start, length; offset < this.end; offset += align(length)) {
      length = this.#lengthAt(offset);
      if (this.#typeAt(offset) === type)
        return new Attribute(this.buffer, offset + HEADER_BYTES, offset + length, type);
    }
    return undefined;
  }

  need(type: number): Attribute {
    const found = this.find(type);
    if (!found) throw new RangeError(`netlink message lacks attribute ${type}`);
    return found;
  }

  children(): Attribute[] {
    const children: Attribute[] = [];
    for (let offset = this.start, length; offset < this.end; offset += align(length)) {
      length = this.#lengthAt(offset);
      children.push(new Attribute(this.buffer, offset + HEADER_BYTES, offset + length, this.#typeAt(offset)));
    }
    return children;
  }

  u8(offset = 0): number {
    return this.buffer[this.#at(offset, 1)] ?? 0;
  }

  u16(offset = 0): number {
    return u16At(this.buffer, this.#at(offset, 2));
  }

  u32(offset = 0): number {
    return this.buffer.readUInt32LE(this.#at(offset, 4));
  }

  u64(offset = 0): number {
    return Number(this.buffer.readBigUInt64LE(this.#at(offset, 8)));
  }

  be16(offset = 0): number {
    return this.buffer.readUInt16BE(this.#at(offset, 2));
  }

  be32(offset = 0): number {
    return this.buffer.readUInt32BE(this.#at(offset, 4));
  }

  be64(offset = 0): number {
    return Number(this.buffer.readBigUInt64BE(this.#at(offset, 8)));
  }

  ip(offset = 0, length = this.length - offset): string {
    return ipFromBytes(this.buffer, this.#at(offset, length), length);
  }

  /** The bytes themselves, one to a character. */
  bytes(offset = 0, length = this.length - offset): string {
    const at = this.#at(offset, length);
    return this.buffer.toString('latin1', at, at + length);
  }

  isZero(offset: number, length: number): boolean {
    for (let at = this.#at(offset, length), end = at + length; at < end; at++) if (this.buffer[at] !== 0) return false;
    return true;
  }

  /** A NUL-terminated string. */
  text(): string {
    let end = this.start;
    while (end < this.end && this.buffer[end] !== 0) end++;
    return this.buffer.toString('utf8', this.start, end);
  }

  #at(offset: number, size: number): number {
    if (offset < 0 || size < 0 || offset + size > this.length) throw new RangeError('netlink attribute is cut short');
    return this.start + offset;
  }

  #typeAt(offset: number): number {
    return u16At(this.buffer, offset + 2) & TYPE_MASK;
  }

  #lengthAt(offset: number): number {
    const length = offset + HEADER_BYTES <= this.end ? u16At(this.buffer, offset) : 0;
    if (length < HEADER_BYTES || offset + length > this.end) throw new RangeError('netlink attribute is malformed');
    return length;
  }
}

/** Encodes one attribute of a request. A string gets its NUL; an array is a nested list. */
export function attribute(type: number, value: Buffer | string | Buffer[]): Buffer {
  const nested = Array.isArray(value);
  const body = nested ? Buffer.concat(value) : value;
  const length = HEADER_BYTES + (typeof body === 'string' ? Buffer.byteLength(body) + 1 : body.length);
  // From the pool, since a full audit encodes one for every chain.
  const encoded = Buffer.allocUnsafe(align(length)).fill(0);
  encoded.writeUInt16LE(length, 0);
  encoded.writeUInt16LE(nested ? type | NLA_F_NESTED : type, 2);
  if (typeof body === 'string') encoded.write(body, HEADER_BYTES);
  else encoded.set(body, HEADER_BYTES);
  return encoded;
}

export function be32(value: number): Buffer {
  const encoded = Buffer.alloc(4);
  encoded.writeUInt32BE(value);
  return encoded;
}
