import { describe, expect, it } from 'vitest';
import { addressBytes } from '../../../../src/netfilter/bytes.ts';
import { between, field } from '../../../../src/netfilter/decode/matches.ts';
import type { RuleStore } from '../../../../src/netfilter/table.ts';
import { servesNodePorts } from '../../../../src/proxy/node-ports.ts';
import { surveyRules } from '../../../../src/proxy/rules/survey.ts';
import { contextOf } from '../../../support/rules/context.ts';
import { NOTHING_MISSING } from '../../../support/rules/expected.ts';
import { type Edit, inserting, recordedRules, without } from '../../../support/rules/stores.ts';

async function survey(build: string, store: RuleStore, edits: Edit[] = [], dispatchNeverEmpty = true) {
  return surveyRules(await recordedRules(build, store, edits), { store, dispatchNeverEmpty });
}

describe.each([
  ['1.17.5-iptables', 'legacy', 'iptables'],
  ['1.29.4-iptables', 'legacy', 'iptables'],
  ['1.34.3-iptables', 'legacy', 'iptables'],
  ['1.34.3-iptables', 'nft', 'iptables'],
  ['1.29.4-ipvs', 'legacy', 'ipvs'],
  ['1.34.3-ipvs', 'legacy', 'ipvs'],
] as const)('the rules of %s in the %s store', (build, store, mode) => {
  const missingWithout = async (lines: RegExp) => (await survey(build, store, [without(lines)])).missing;

  it('have their own mode live, and nothing missing', async () => {
    expect(await survey(build, store)).toMatchObject({
      liveModes: [mode],
      hasServices: true,
      hasServiceAddresses: mode === 'iptables',
      missing: NOTHING_MISSING,
      dropsInvalid: mode === 'iptables',
    });
  });

  it('miss their hooks and rules once nat is flushed', async () => {
    expect(await missingWithout(/^nat /)).toEqual({
      services: ['nat PREROUTING -> KUBE-SERVICES', 'nat OUTPUT -> KUBE-SERVICES', 'the rules in nat KUBE-SERVICES'],
      masquerade: ['nat POSTROUTING -> KUBE-POSTROUTING', 'MARK in nat KUBE-MARK-MASQ'],
      forward: [],
    });
  });

  it.each([
    [/ FORWARD: .*KUBE-FORWARD/, { forward: ['filter FORWARD -> KUBE-FORWARD'] }],
    [/ KUBE-FORWARD: /, { forward: ['ACCEPT in filter KUBE-FORWARD'] }],
    // IPVS mode keeps its rule for hairpins.
    [/ KUBE-POSTROUTING: .*masquerade .*requiring SNAT/, { masquerade: ['MASQUERADE in nat KUBE-POSTROUTING'] }],
    [/ KUBE-MARK-MASQ: /, { masquerade: ['MARK in nat KUBE-MARK-MASQ'] }],
    [/ KUBE-SERVICES: /, { services: ['the rules in nat KUBE-SERVICES'] }],
  ])('name just what went with %s', async (lines, missing) => {
    expect(await missingWithout(lines)).toEqual({ ...NOTHING_MISSING, ...missing });
  });

  it('have no live mode when no hook leads to their chains', async () => {
    const unhooked = without(/ (PREROUTING|INPUT|FORWARD|OUTPUT|POSTROUTING): /);
    expect(await survey(build, store, [unhooked])).toMatchObject({
      liveModes: [],
      hasServices: false,
      hasServiceAddresses: false,
      dropsInvalid: false,
    });
  });
});

it('finds a return that keeps every packet from the Services while the hooks stand', async () => {
  const everywhere = between(field('daddr'), addressBytes('10.0.0.0'), addressBytes('223.255.255.255'));
  const { missing } = await survey('1.34.3-iptables', 'nft', [
    inserting('KUBE-SERVICES', everywhere, { kind: 'return' }),
  ]);
  expect(missing).toEqual({
    ...NOTHING_MISSING,
    services: [expect.stringContaining('from other hosts'), expect.stringContaining('from the node itself')],
  });
});

it('expects a NodePort jump only where nodePortAddresses leaves the family an address', async () => {
  const uplinks = [{ name: 'eth0', addresses: [{ address: '192.0.2.9', prefixLength: 24 }] }];
  const serves = (...nodePortAddresses: string[]) =>
    (['IPv4', 'IPv6'] as const).filter((family) =>
      servesNodePorts(family, contextOf('iptables', { nodePortAddresses }, { uplinks })),
    );
  expect(serves()).toEqual(['IPv4', 'IPv6']);
  expect(serves('192.0.2.0/24', '::/0')).toEqual(['IPv4']);
  expect(serves('10.0.0.0/8', 'primary', '::/0')).toEqual([]);
  const idle = [without(/nat KUBE-SERVICES:/)];
  expect((await survey('1.34.3-iptables', 'nft', idle, false)).missing).toEqual(NOTHING_MISSING);
});

describe.each(['1.32.3', '1.34.3', '1.36', '1.37'])('the nftables tables of %s', (version) => {
  it.each(['IPv4', 'IPv6'] as const)('have nothing missing for %s', async (family) => {
    const rules = await recordedRules(`${version}-nftables`, 'nftables', [], family);
    expect(await surveyRules(rules, { store: 'nftables', dispatchNeverEmpty: true })).toMatchObject({
      liveModes: ['nftables'],
      hasServices: true,
      hasServiceAddresses: true,
      missing: NOTHING_MISSING,
      dropsInvalid: false,
    });
  });

  // From 1.36 a second rule masquerades hairpins, and it still stands here.
  it('miss the rule that masquerades marked packets', async () => {
    const { missing } = await survey(`${version}-nftables`, 'nftables', [without(/: (?!.*@hairpin).*masquerade$/)]);
    expect(missing).toEqual({ ...NOTHING_MISSING, masquerade: ['table ip kube-proxy: nat postrouting -> masquerade'] });
  });
});
