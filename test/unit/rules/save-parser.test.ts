import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { listTables, savedTable } from '../../../src/collectors/audit/programmed/iptables.ts';
import { MAX_LINE_BYTES } from '../../../src/io/kernel/lines.ts';
import { MAX_SAVE_LINES, SaveParser } from '../../../src/io/kernel/rules/save-parser.ts';
import { signal } from './context.ts';
import { describeAll } from './expected.ts';
import { feed, fixture, parseSave, SEEDED, unlessRefused } from './fixtures.ts';

const save = fixture('1.34.3-iptables', 'iptables-save.txt');
const whole = parseSave(save, 'nat');
const lines = save.split('\n').slice(0, -1);
const table = (rules: string) => `*nat\n:A - [0:0]\n:B - [0:0]\n${rules}\nCOMMIT\n`;

describe('iptables-save output', () => {
  it('takes nothing in a comment for an option or a line', () => {
    const comment = '"-j DROP \\" -d 1.1.1.1/32\nCOMMIT\n-A B -j DROP\n\\\\"';
    const chains = parseSave(table(`-A A -m comment --comment ${comment} -j B`), 'nat');
    expect(chains.get('A')).toMatchObject([{ verdict: 'jump', target: 'B', when: 0, address: undefined }]);
    expect(chains.get('B')).toEqual([]);
  });

  it('reads the same however it is chunked', () => {
    const same = (bytes: number) => {
      expect(parseSave(save, 'nat', undefined, bytes)).toEqual(whole);
    };
    fc.assert(fc.property(fc.integer({ min: 1, max: 5000 }), same), { ...SEEDED, numRuns: 30 });
  });

  it('never gives part of a table when cut short', async () => {
    const property = fc.asyncProperty(fc.nat(save.length), async (length) => {
      const chains = await unlessRefused(() => parseSave(save.slice(0, length), 'nat'));
      if (chains) expect(chains).toEqual(length > save.indexOf('*nat') ? whole : new Map());
    });
    await fc.assert(property, SEEDED);
  });

  it('never invents a backend from reordered lines', async () => {
    const position = fc.nat(lines.length - 1);
    const property = fc.asyncProperty(fc.array(fc.tuple(position, position), { maxLength: 3 }), async (swaps) => {
      const shuffled = [...lines];
      for (const [a, b] of swaps) [shuffled[a], shuffled[b]] = [shuffled[b]!, shuffled[a]!];
      const chains = await unlessRefused(() => parseSave(`${shuffled.join('\n')}\n`, 'nat'));
      for (const [chain, rules] of chains ?? []) {
        const backends = (list = rules) => list.filter(({ verdict }) => verdict === 'dnat');
        expect(backends(whole.get(chain) ?? [])).toEqual(expect.arrayContaining(backends()));
      }
    });
    await fc.assert(property, SEEDED);
  });

  it('survives random words in its rules, down to the outcomes', async () => {
    const words = [...new Set(save.split(/\s+/))];
    const word = fc.oneof(fc.constantFrom(...words), fc.string({ unit: 'binary-ascii', maxLength: 12 }));
    const edits = fc.array(fc.tuple(fc.nat(lines.length - 1), fc.nat(20), word), { maxLength: 6 });
    const property = fc.asyncProperty(edits, async (changes) => {
      const edited = lines.map((line) => line.split(' '));
      for (const [line, at, text] of changes) edited[line]!.splice(2 + at, 1, text);
      const nat = await unlessRefused(() => parseSave(`${edited.map((line) => line.join(' ')).join('\n')}\n`, 'nat'));
      const found = await describeAll(await listTables(savedTable(nat), savedTable(), 'IPv4', signal));
      for (const key of Object.keys(found)) expect(key).toMatch(/^(TCP|UDP|SCTP) \S+:\d{1,5}$/);
    });
    await fc.assert(property, SEEDED);
  });

  it('finds no table in random bytes', async () => {
    const property = fc.asyncProperty(fc.uint8Array({ maxLength: 2000 }), async (bytes) => {
      const chains = await unlessRefused(() => parseSave(Buffer.from(bytes).toString('latin1'), 'nat'));
      expect(chains?.size ?? 0).toBe(0);
    });
    await fc.assert(property, SEEDED);
  });

  it.each([
    ['line', 'x'.repeat(1024), MAX_LINE_BYTES / 1024 + 1, /longer than/],
    ['quote', `-A A -m comment --comment "${'\n'.repeat(MAX_LINE_BYTES)}`, 1, /never ends/],
    ['table', '-A A -j B\n'.repeat(1000), MAX_SAVE_LINES / 1000, /has over/],
  ])('refuses an endless %s at its limit', (_, piece, pieces, message) => {
    const parser = new SaveParser('the save', 'nat', () => 1);
    feed(parser, '*nat\n:A - [0:0]\n');
    expect(() => feed(parser, piece.repeat(pieces))).toThrow(message);
  });
});
