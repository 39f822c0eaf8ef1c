import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ListParser, MAX_OBJECT_BYTES, WatchParser } from '../../../src/io/kubernetes/json-stream.ts';

const SEEDED = { seed: 5, numRuns: 300 };
const awkward = fc.string({ unit: fc.constantFrom('"', '\\', '{', '}', '[', ']', ',', '\n', 'é', '😀', 'a') });
const items = fc.array(fc.dictionary(awkward, fc.oneof(awkward, fc.jsonValue({ maxDepth: 3 })), { maxKeys: 4 }));
const cuts = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
const asParsed = (value: unknown) => JSON.parse(JSON.stringify(value));

function feed(parser: { write(chunk: Buffer): void }, bytes: Buffer, sizes: number[]): void {
  for (let at = 0, turn = 0; at < bytes.length; turn++)
    parser.write(bytes.subarray(at, (at += sizes[turn % sizes.length]!)));
}

function parseList(bytes: Buffer, sizes = [65536]) {
  const found: unknown[] = [];
  const parser = new ListParser((item) => found.push(item));
  feed(parser, bytes, sizes);
  return { found, version: parser.end() };
}

describe('a list', () => {
  it('gives the same items and version however it is cut, ordered or indented', () => {
    const property = fc.property(items, cuts, fc.boolean(), fc.nat(2), awkward, (list, sizes, first, indent, kind) => {
      const metadata = { resourceVersion: '7' };
      const text = JSON.stringify(
        first ? { kind, metadata, items: list } : { items: list, kind, metadata },
        null,
        indent,
      );
      expect(parseList(Buffer.from(text), sizes)).toEqual({ found: asParsed(list), version: '7' });
    });
    fc.assert(property, SEEDED);
  });

  it('is never taken for whole when it is cut short', () => {
    const property = fc.property(items, cuts, fc.nat(), (list, sizes, length) => {
      const bytes = Buffer.from(JSON.stringify({ metadata: { resourceVersion: '7' }, items: list }));
      expect(() => parseList(bytes.subarray(0, length % bytes.length), sizes)).toThrow();
    });
    fc.assert(property, SEEDED);
  });

  it('refuses whatever is not a list', () => {
    const other = fc.oneof(
      fc.uint8Array().map((bytes) => Buffer.from(bytes)),
      fc.oneof(awkward, fc.json()).map((text) => Buffer.from(text)),
    );
    fc.assert(
      fc.property(other, cuts, (bytes, sizes) => {
        expect(() => parseList(bytes, sizes)).toThrow();
      }),
      SEEDED,
    );
  });

  it('may have null for no items', () => {
    expect(parseList(Buffer.from('{"metadata":{"resourceVersion":"1"},"items":null}'))).toEqual({
      found: [],
      version: '1',
    });
  });

  it('hands over an item before the list has ended', () => {
    const found: unknown[] = [];
    new ListParser((item) => found.push(item)).write(Buffer.from('{"items":[{"a":1},{"b"'));
    expect(found).toEqual([{ a: 1 }]);
  });
});

describe('a watch', () => {
  it('gives every whole event however it is cut, and never a part of one', () => {
    const property = fc.property(items, cuts, (events, sizes) => {
      const found: unknown[] = [];
      const text = `${events.map((event) => `${JSON.stringify(event)}\n`).join('')}\n{"type":"ADD`;
      feed(new WatchParser((event) => found.push(event)), Buffer.from(text), sizes);
      expect(found).toEqual(asParsed(events));
    });
    fc.assert(property, SEEDED);
  });
});

it.each([
  ['a list', () => new ListParser(() => {})],
  ['a watch', () => new WatchParser(() => {})],
])('refuses an endless object in %s', (_, create) => {
  const bytes = Buffer.concat([Buffer.from('{"items":[{"a":"'), Buffer.alloc(MAX_OBJECT_BYTES, 'x')]);
  expect(() => feed(create(), bytes, [65536])).toThrow(/larger than/);
});
