import { describe, expect, test } from 'vitest';
import { SimulatedNode } from '../../support/simulated-node.ts';

describe('conntrack_full', () => {
  function holding(entries: number, limit = 1000) {
    const node = new SimulatedNode();
    Object.assign(node.kernel.conntrack, { entries, limit });
    node.kernel.conntrack_stats.drop = 77;
    node.assess();
    return node;
  }

  test.each([
    [800, undefined, 'ok'],
    [801, undefined, 'failing nearly_full'],
    [1000, undefined, 'failing nearly_full'],
    [500, 'drop', 'ok'],
    [950, 'drop', 'failing nearly_full'],
    [951, 'drop', 'failing full'],
    [1000, 'early_drop', 'failing full'],
  ] as const)('with %i of 1000 entries and a rise in %s is %s', (entries, counter, verdict) => {
    const node = holding(entries);
    if (counter) node.kernel.conntrack_stats[counter]!++;
    expect(node.verdict('conntrack_full')).toBe(verdict);
    expect(node.finding('conntrack_full').severity).toBe(verdict.endsWith('nearly_full') ? 'warning' : 'critical');
  });

  test('remembers a burst for 5 minutes, or until the limit is raised', () => {
    const [left, raised] = [holding(1000), holding(1000)];
    for (const node of [left, raised]) {
      node.kernel.conntrack_stats.drop!++;
      node.kernel.conntrack.entries = 10;
      node.pass(290);
      expect(node.verdict('conntrack_full')).toBe('failing full');
    }
    left.pass(15);
    raised.kernel.conntrack.limit = 2000;
    expect([...left.doubts(), ...raised.doubts()]).toEqual([]);
  });

  test('goes by the entries alone without counters', () => {
    const node = holding(990);
    node.gaps.conntrack_stats = { state: 'denied', why: 'no capability' };
    expect(node.verdict('conntrack_full')).toBe('failing full');
  });

  test('passes without a limit, is skipped without the module, and is unknown when unread', () => {
    const node = holding(1000, 0);
    expect(node.verdict('conntrack_full')).toBe('ok');
    node.gaps.conntrack = { state: 'absent', why: 'not loaded' };
    expect(node.verdict('conntrack_full')).toBe('skipped not_loaded');
    node.gaps.conntrack = { state: 'failed', why: 'no such file' };
    expect(node.verdict('conntrack_full')).toBe('unknown failed');
  });
});

describe('neighbour_full', () => {
  function holding(entries: number) {
    const node = new SimulatedNode();
    const table = { softLimit: 500, limit: 1000, overflows: 77 };
    node.kernel.neighbour = { IPv4: { ...table, entries }, IPv6: { ...table, entries: 5 } };
    node.assess();
    return node;
  }

  test.each([
    [800, 'ok'],
    [801, 'failing nearly_full'],
    [2000, 'ok'],
  ])('with %i of 1000 entries and only old refusals is %s', (entries, verdict) => {
    expect(holding(entries).verdict('neighbour_full')).toBe(verdict);
  });

  test("puts one family's refusal before the other's warning", () => {
    const node = holding(900);
    node.kernel.neighbour.IPv6!.overflows!++;
    expect(node.finding('neighbour_full')).toMatchObject({
      severity: 'critical',
      remedy: expect.stringContaining('net.ipv6.neigh'),
    });
  });

  test('remembers a refusal for 5 minutes, or until the limit is raised', () => {
    const [left, raised] = [holding(10), holding(10)];
    for (const node of [left, raised]) {
      node.kernel.neighbour.IPv4!.overflows!++;
      node.pass(295);
      expect(node.verdict('neighbour_full')).toBe('failing full');
    }
    left.pass(15);
    raised.kernel.neighbour.IPv4!.limit = 2000;
    expect([...left.doubts(), ...raised.doubts()]).toEqual([]);
  });
});
