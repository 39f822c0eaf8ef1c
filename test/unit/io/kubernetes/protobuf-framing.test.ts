import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { MAX_OBJECT_BYTES } from '../../../../src/io/kubernetes/pieces.ts';
import { decodeObject, ListParser, WatchParser } from '../../../../src/io/kubernetes/protobuf/framing.ts';
import { SERVICE } from '../../../../src/io/kubernetes/protobuf/kinds.ts';
import { encodeEvent, encodeList, encodeObject } from '../../../support/kubernetes/protobuf-encoding.ts';

const SEEDED = { seed: 5, numRuns: 300 };
// Long enough for lengths of one byte and of two.
const names = fc.array(fc.string({ unit: fc.constantFrom('\0', '\n', 'é', '😀', 'a'), maxLength: 90, size: 'max' }));
const services = names.map((all) => all.map((name) => ({ metadata: { name } })));
const cuts = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
/** The two empty fields that end the envelope. */
const TRAILER_BYTES = 4;

function feed(parser: { write(chunk: Buffer): void }, bytes: Buffer, sizes: number[]): void {
  for (let at = 0, turn = 0; at < bytes.length; turn++)
    parser.write(bytes.subarray(at, (at += sizes[turn % sizes.length]!)));
}

function parseList(bytes: Buffer, sizes = [65536]) {
  const found: unknown[] = [];
  const parser = new ListParser(SERVICE, (item) => found.push(item));
  feed(parser, bytes, sizes);
  return { found, version: parser.end() };
}

describe('a list', () => {
  it('gives the same items and version however it is cut', () => {
    const property = fc.property(services, cuts, (list, sizes) => {
      expect(parseList(encodeList('Service', '7', list), sizes)).toEqual({ found: list, version: '7' });
    });
    fc.assert(property, SEEDED);
  });

  it('is never taken for whole when it is cut short', () => {
    const property = fc.property(services, cuts, fc.nat(), (list, sizes, length) => {
      const bytes = encodeList('Service', '7', list);
      expect(() => parseList(bytes.subarray(0, length % (bytes.length - TRAILER_BYTES)), sizes)).toThrow();
    });
    fc.assert(property, SEEDED);
  });

  it('refuses whatever is not a list', () => {
    const property = fc.property(fc.constantFrom('', 'k8s\0'), fc.uint8Array(), cuts, (prefix, bytes, sizes) => {
      expect(() => parseList(Buffer.concat([Buffer.from(prefix), bytes]), sizes)).toThrow();
    });
    fc.assert(property, SEEDED);
    expect(() => parseList(encodeList('Node', '7', []))).toThrow('the answer is of kind "NodeList", not ServiceList');
  });

  it('hands over an item before the list has ended', () => {
    const found: unknown[] = [];
    const list = [{ metadata: { name: 'a' } }, { metadata: { name: 'b' } }];
    const bytes = encodeList('Service', '7', list).subarray(0, -TRAILER_BYTES - 1);
    new ListParser(SERVICE, (item) => found.push(item)).write(bytes);
    expect(found).toEqual([list[0]]);
  });
});

it('a watch gives every whole event however it is cut, and never a part of one', () => {
  const property = fc.property(services, cuts, (objects, sizes) => {
    const found: unknown[] = [];
    const frames = [...objects, {}].map((object) => encodeEvent('Service', { type: 'ADDED', object }));
    const parser = new WatchParser((_, object) => found.push(decodeObject(SERVICE, object)));
    feed(parser, Buffer.concat(frames).subarray(0, -1), sizes);
    expect(found).toEqual(objects);
  });
  fc.assert(property, SEEDED);
});

it('skips the fields that it has no use for', () => {
  const bytes = encodeObject('Service', { metadata: { name: 'a', uid: 'b' }, spec: { ipFamilies: ['IPv4'] } });
  expect(decodeObject(SERVICE, bytes)).toEqual({ metadata: { name: 'a' }, spec: {} });
});

const huge = { metadata: { name: 'x'.repeat(MAX_OBJECT_BYTES) } };
it.each([
  ['a list', () => new ListParser(SERVICE, () => {}), () => encodeList('Service', '7', [huge])],
  ['a watch', () => new WatchParser(() => {}), () => encodeEvent('Service', { type: 'ADDED', object: huge })],
])('refuses an oversized object in %s from its first bytes', (_, create, bytes) => {
  expect(() => create().write(bytes().subarray(0, 100))).toThrow(/larger than/);
});
