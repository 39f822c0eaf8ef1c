import { describe, expect, it } from 'vitest';
import { judgeIptables, keepSurveyed, SURVEYED_TABLES } from '../../../src/io/kernel/rules/iptables-survey.ts';
import { type Digest, spacingMs, standingOf } from '../../../src/io/kernel/rules/legacy.ts';
import { servesNodePorts } from '../../../src/proxy/node-ports.ts';
import { contextOf } from './context.ts';
import { NOTHING_MISSING } from './expected.ts';
import { fixture, parseSave } from './fixtures.ts';

function judge(text: string, dispatchNeverEmpty = true) {
  const tables = SURVEYED_TABLES.map((table) => [table, parseSave(text, table, keepSurveyed)]);
  return judgeIptables(Object.fromEntries(tables), dispatchNeverEmpty);
}
const flushNat = (text: string) => text.replace(/\*nat[^]*?COMMIT/, (nat) => nat.replace(/^-A .*\n/gm, ''));

describe.each([
  ['1.17.5-iptables', 'iptables'],
  ['1.29.4-iptables', 'iptables'],
  ['1.34.3-iptables', 'iptables'],
  ['1.29.4-ipvs', 'ipvs'],
  ['1.34.3-ipvs', 'ipvs'],
])('the store of %s', (build, mode) => {
  const save = fixture(build, 'iptables-save.txt');

  it('has its own mode live, and nothing missing', () => {
    expect(judge(save)).toEqual({
      liveModes: [mode],
      hasServices: true,
      missing: NOTHING_MISSING,
      usedByKubelet: false,
      dropsInvalid: mode === 'iptables',
    });
  });

  it('misses its hooks and rules once nat is flushed', () => {
    expect(judge(flushNat(save)).missing).toEqual({
      services: ['nat PREROUTING -> KUBE-SERVICES', 'nat OUTPUT -> KUBE-SERVICES', 'the rules in nat KUBE-SERVICES'],
      masquerade: [
        'nat POSTROUTING -> KUBE-POSTROUTING',
        'MASQUERADE in nat KUBE-POSTROUTING',
        'MARK in nat KUBE-MARK-MASQ',
      ],
      forward: [],
    });
  });

  it.each([
    [/^-A FORWARD .*KUBE-FORWARD\n/m, { forward: ['filter FORWARD -> KUBE-FORWARD'] }],
    [/^-A KUBE-FORWARD .*\n/gm, { forward: ['ACCEPT in filter KUBE-FORWARD'] }],
    [/^-A KUBE-POSTROUTING .*--random-fully\n/m, { masquerade: ['MASQUERADE in nat KUBE-POSTROUTING'] }],
    [/^-A KUBE-SERVICES .*\n/gm, { services: ['the rules in nat KUBE-SERVICES'] }],
  ])('names just what went with %s', (lines, missing) => {
    expect(judge(save.replace(lines, '')).missing).toEqual({ ...NOTHING_MISSING, ...missing });
  });

  it('has no live mode when no hook leads to its chains', () => {
    const unhooked = save.replace(/^-A (PREROUTING|INPUT|FORWARD|OUTPUT|POSTROUTING) .*\n/gm, '');
    expect(judge(unhooked)).toMatchObject({ liveModes: [], hasServices: false, dropsInvalid: false });
  });
});

it("finds kubelet's hint, and does not take it for kube-proxy's rules", () => {
  expect(judge('*mangle\n:KUBE-IPTABLES-HINT - [0:0]\nCOMMIT\n')).toMatchObject({ usedByKubelet: true, liveModes: [] });
});

it('expects a NodePort jump only where nodePortAddresses leaves the family an address', () => {
  const uplinks = [{ name: 'eth0', addresses: [{ address: '192.0.2.9', prefixLength: 24 }] }];
  const serves = (...nodePortAddresses: string[]) =>
    (['IPv4', 'IPv6'] as const).filter((family) =>
      servesNodePorts(family, contextOf('iptables', { nodePortAddresses }, { uplinks })),
    );
  expect(serves()).toEqual(['IPv4', 'IPv6']);
  expect(serves('192.0.2.0/24', '::/0')).toEqual(['IPv4']);
  expect(serves('10.0.0.0/8', 'primary', '::/0')).toEqual([]);
  const idle = fixture('1.34.3-iptables', 'iptables-save.txt').replace(/^-A KUBE-SERVICES .*\n/gm, '');
  expect(judge(idle, false).missing).toEqual(NOTHING_MISSING);
});

describe('a large legacy table that was just saved', () => {
  const shape = { entries: 270_000, bytes: 80e6, hookBytes: [400, 0, 400, 400] };
  const digest: Digest = { chains: new Map(), shape, at: 0, paidAt: spacingMs(shape) };
  const grown = { ...shape, entries: 270_003 };
  const unhooked = { ...shape, hookBytes: [0, 0, 400, 400] };

  it('is not saved again while its shape holds', () => expect(standingOf(digest, shape, 600_000)).toBe('holds'));

  it('waits for its budget under churn', () => {
    expect(standingOf(digest, grown, 60_000)).toBe('kept');
    expect(standingOf(digest, grown, digest.paidAt)).toBe('due');
  });

  it('is saved at once when its chains are emptied', () => {
    expect(standingOf(digest, { ...shape, entries: 110_000 }, 1)).toBe('due');
  });

  it('is saved at once when a built-in chain changes, but not without end', () => {
    expect(standingOf(digest, unhooked, 1)).toBe('due');
    expect(standingOf({ ...digest, paidAt: 4 * digest.paidAt }, unhooked, 1)).toBe('kept');
  });
});
