import { describe, expect, it } from 'vitest';
import { addressBytes, be16, cidrRange } from '../../../../src/netfilter/bytes.ts';
import { between, CHANCE, constant, equals, field, undecidable } from '../../../../src/netfilter/decode/matches.ts';
import type { Statement } from '../../../../src/netfilter/rule.ts';
import { LEAK } from '../../../../src/proxy/rules/programmed.ts';
import {
  describeAll,
  differencesFrom,
  EXPECTED_IPV4,
  EXPECTED_IPV6,
  IN_1_17,
  pods,
} from '../../../support/rules/expected.ts';
import { type Edit, inserting, recordedRules, replacing, without } from '../../../support/rules/stores.ts';

async function read(...what: Parameters<typeof recordedRules>) {
  const rules = await recordedRules(...what);
  return describeAll({ frontends: rules.frontends, resolve: (key, _, client) => rules.resolve(key, client) });
}

const jump = (chain: string): Statement => ({ kind: 'jump', chain });
const to = (address: string) => equals(field('daddr'), addressBytes(address));
const tcpPort = (port: number) => [equals(field('l4proto'), '\x06'), equals(field('dport'), be16(port))];
const dnat = (address: string, port: number): Statement => ({
  kind: 'dnat',
  address: constant(addressBytes(address)),
  port: constant(be16(port)),
});

describe.each([
  ['1.29.4-iptables', 'legacy'],
  ['1.34.3-iptables', 'legacy'],
  ['1.34.3-iptables', 'nft'],
] as const)('the rules of %s in the %s store', (build, store) => {
  it('give every Service shape its backends, in both families', async () => {
    expect(await read(build, store)).toEqual(EXPECTED_IPV4);
    expect(await read(build, store, [], 'IPv6')).toEqual(EXPECTED_IPV6);
  });

  it('read the same with no comments and with other chain names', async () => {
    const disguise = (each: Statement) =>
      'chain' in each ? { ...each, chain: each.chain.replace(/^KUBE-(?=(SVC|SVL|EXT|FW|SEP)-)/, 'X-') } : each;
    const disguised: Edit = async (table, chain) =>
      (await table.rules(chain.replace(/^X-/, 'KUBE-'))).map((rule) => ({ statements: rule.statements.map(disguise) }));
    expect(await read(build, store, [disguised])).toEqual(EXPECTED_IPV4);
  });
});

it('reads the older layout of 1.17', async () => {
  expect(await read('1.17.5-iptables', 'legacy')).toEqual({ ...EXPECTED_IPV4, ...IN_1_17 });
});

describe.each(['legacy', 'nft'] as const)('damage in the %s store', (store) => {
  const plain = 'TCP 10.96.0.10:80';
  const plainChain = 'KUBE-SVC-QFWJZZ2CR7EIE7VP';
  const changes = async (...edits: Edit[]) =>
    differencesFrom(EXPECTED_IPV4, await read('1.34.3-iptables', store, edits));

  it.each([
    ['a deleted dispatch rule', without(/KUBE-SERVICES: .*daddr 10.96.0.10 /), { [plain]: 'unlisted' }],
    ['an emptied Service chain', without(new RegExp(`${plainChain}:`)), { [plain]: 'none' }],
    ['a deleted first endpoint', without(/-> 10.244.10.1:/), { [plain]: pods(10, 2, 3) }],
    ['a deleted last endpoint', without(/-> 10.244.10.3:/), { [plain]: `${pods(10, 1, 2)}; ${LEAK}` }],
    ['an emptied endpoint chain', without(/dnat to 10.244.10.2 /), { [plain]: pods(10, 1, 3) }],
    [
      'an edited backend',
      replacing(/dnat to 10.244.10.3 /, [dnat('10.244.10.9', 8080)]),
      { [plain]: pods(10, 1, 2, 9) },
    ],
    [
      'an endpoint that only returning clients reach',
      without(/by chance .*-> 10.244.17.1:/),
      { 'TCP 10.96.0.17:80': pods(17, 2) },
    ],
    ['a deleted reject', without(/KUBE-SERVICES: .*daddr 10.96.0.12 /), { 'TCP 10.96.0.12:80': 'unlisted' }],
    [
      'a deleted NodePort rule beside its loopback twin',
      without(/KUBE-NODEPORTS: l4proto tcp dport 30013 /),
      { 'TCP 0.0.0.0:30013': 'unlisted' },
    ],
    [
      'a return ahead of one address',
      inserting('KUBE-SERVICES', to('10.96.0.10'), { kind: 'return' }),
      { [plain]: 'none' },
    ],
    [
      'an emptied Local chain, on the external path alone',
      without(/KUBE-SVL-.*-> 10.244.14.1:/),
      {
        'TCP 198.51.100.14:80': `none | ${pods(14, 1, 2, 3)}`,
        'TCP 0.0.0.0:30014': `none | ${pods(14, 1, 2, 3)}`,
      },
    ],
  ])('shows %s, and nowhere else', async (_, edit, expected) => {
    expect(await changes(edit)).toEqual(expected);
  });

  it('shows a return ahead of a range, for the addresses in it alone', async () => {
    const { low, high } = cidrRange('10.96.0.10/31')!;
    const edit = inserting('KUBE-SERVICES', between(field('daddr'), low, high), { kind: 'return' });
    expect(await changes(edit)).toEqual({ [plain]: 'none', 'UDP 10.96.0.11:53': 'none' });
  });

  it('shows a lost hook on its own path', async () => {
    expect((await changes(without(/nat PREROUTING:/)))[plain]).toBe(`none | ${pods(10, 1, 2, 3)}`);
  });

  it.each<[string, Statement[]]>([
    ['-m time', [undecidable('-m time'), { kind: 'reject' }]],
    ['-j NETMAP', [{ kind: 'opaque', name: '-j NETMAP' }]],
    ['endless jumps', [jump(plainChain)]],
  ])('calls one Service unrecognised over %s, and says so', async (name, statements) => {
    expect(await changes(inserting(plainChain, ...statements))).toEqual({
      [plain]: `unrecognised: ${name} in ${plainChain}`,
    });
  });

  it('finds the same past a rule that only marks or logs, whatever it matches', async () => {
    const logs = inserting(plainChain, undecidable('-m limit'), { kind: 'harmless', name: 'LOG' });
    const marks = inserting('KUBE-SERVICES', undecidable('-m time'), jump('KUBE-MARK-MASQ'));
    expect(await changes(logs, marks)).toEqual({});
  });

  it('is not put off by a dispatch rule for a range of ports', async () => {
    const ports = between(field('dport'), be16(1), be16(2));
    expect(await changes(inserting('KUBE-SERVICES', to('10.9.9.9'), ports, jump(plainChain)))).toEqual({});
  });

  it("leaves out other owners' translations", async () => {
    const hostPort = inserting('PREROUTING', to('192.0.2.9'), ...tcpPort(8443), dnat('10.244.0.9', 443));
    expect(await changes(hostPort)).toEqual({});
  });

  it('gives up on jumps that fan out without end', async () => {
    const fanOut: Edit = async (table, chain) => {
      const level = Number(/^F(\d+)$/.exec(chain)?.[1]);
      if (!(level < 14)) return table.rules(chain);
      return Array.from({ length: 20 }, () => ({ statements: [CHANCE, jump(`F${level + 1}`)] }));
    };
    const entrance = inserting('KUBE-SERVICES', to('10.0.0.1'), ...tcpPort(1), jump('F0'));
    expect(await changes(fanOut, entrance)).toEqual({
      'TCP 10.0.0.1:1': 'unrecognised: more branches than can be followed',
    });
  });
});
