import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, it, vi } from 'vitest';
import { LargeTables, tableBytesThatFit } from '../../../../src/io/kernel/rules/large-tables.ts';
import { signal } from '../../../support/rules/context.ts';

const MIB = 2 ** 20;

function tablesWithin(limitMiB: number, sizesMiB: Record<string, number>) {
  const tables = new LargeTables<{ copy: number }>();
  tables.limitBytes = limitMiB * MIB;
  const all = new Map(Object.entries(sizesMiB).map(([name, size]) => [name, size * MIB]));
  const reads = { count: 0 };
  // Not a mock function, which would keep what it returns.
  const read = async () => ({ copy: ++reads.count });
  const get = (name: string, shape: string, until = signal) =>
    tables.get({ name, shape, bytes: all.get(name)!, all, read }, until);
  return { get, reads };
}

describe('the default limit', () => {
  it("has room for the table of 5,000 Services in the chart's limits, and not for twice that without the audit", () => {
    expect(tableBytesThatFit(192 * MIB, false)).toBe(64 * MIB);
    expect(tableBytesThatFit(320 * MIB, true)).toBe(104 * MIB);
  });

  it('always has room for small tables', () => {
    expect(tableBytesThatFit(64 * MIB, true)).toBe(8 * MIB);
  });
});

describe('large legacy tables', () => {
  it.each([{ nat: 100 }, { nat: 50, nat6: 50 }] as Record<string, number>[])(
    'of %j MiB are refused unread',
    async (sizes) => {
      const { get, reads } = tablesWithin(64, sizes);
      await expect(get('nat', 'a')).rejects.toMatchObject({
        gap: {
          state: 'failed',
          why: expect.stringMatching(/take 100 MiB .* 64 MiB/),
          fix: expect.stringMatching(/resources.limits.memory.* by 72 MiB.*--iptables.legacy-size-limit/),
        },
      });
      expect(reads.count).toBe(0);
    },
  );

  it('are read once for those who ask together', async () => {
    const { get } = tablesWithin(64, { nat: 50 });
    expect(await Promise.all([get('nat', 'a'), get('nat', 'a')])).toEqual([{ copy: 1 }, { copy: 1 }]);
  });

  it('are copied again at once where two copies fit', async () => {
    const { get } = tablesWithin(64, { nat: 30 });
    expect([await get('nat', 'a'), await get('nat', 'b')]).toEqual([{ copy: 1 }, { copy: 2 }]);
  });

  it('are otherwise copied again only when the last copy has been let go', async () => {
    const { get, reads } = tablesWithin(64, { nat: 50 });
    const held: unknown[] = [];
    await get('nat', 'a').then((table) => void held.push(table));
    await nextTurn();
    const second = get('nat', 'b');
    await nextTurn();
    expect(reads.count).toBe(1);
    held.pop();
    await vi.waitFor(() => expect(reads.count).toBe(2), 20_000);
    expect(await second).toEqual({ copy: 2 });
  }, 30_000);

  it("end a wait at the reader's deadline", async () => {
    const { get } = tablesWithin(64, { nat: 50 });
    const held = await get('nat', 'a');
    await expect(get('nat', 'b', AbortSignal.timeout(10))).rejects.toThrow(/aborted/);
    expect(held).toEqual({ copy: 1 });
  });
});
