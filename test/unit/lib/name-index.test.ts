import { describe, expect, it } from 'vitest';
import { NameIndex } from '../../../src/lib/name-index.ts';

describe('NameIndex', () => {
  it.each([1, 2, 7, 5000])('finds each of %i names when it is full, and no other', (count) => {
    const names = Array.from({ length: count }, (_, offset) => `KUBE-SEP-${offset}`);
    const index = new NameIndex(count, (offset) => names[offset]);
    names.forEach((name, offset) => index.add(name, offset));

    expect(names.map((name) => index.find(name))).toEqual([...names.keys()]);
    expect(names.filter((name) => index.find(`${name}x`) !== undefined)).toEqual([]);
    expect(() => index.add('one more', 0)).toThrow(`more than ${count} names`);
  });
});
