import { describe, expect, it } from 'vitest';
import { listTables, savedTable } from '../../../src/collectors/audit/programmed/iptables.ts';
import { LEAK } from '../../../src/collectors/audit/programmed/ruleset.ts';
import type { Family } from '../../../src/lib/ip.ts';
import { signal } from './context.ts';
import { describeAll, EXPECTED_IPV4, EXPECTED_IPV6, pods } from './expected.ts';
import { fixture, parseSave } from './fixtures.ts';

function list(text: string, family: Family = 'IPv4') {
  return listTables(savedTable(parseSave(text, 'nat')), savedTable(parseSave(text, 'filter')), family, signal);
}
const read = async (text: string, family?: Family) => describeAll(await list(text, family));

describe.each(['1.29.4-iptables', '1.34.3-iptables'])('the rules of %s', (build) => {
  it('give every Service shape its backends, in both families', async () => {
    expect(await read(fixture(build, 'iptables-save.txt'))).toEqual(EXPECTED_IPV4);
    expect(await read(fixture(build, 'ip6tables-save.txt'), 'IPv6')).toEqual(EXPECTED_IPV6);
  });

  it('read the same with no comments and with other chain names', async () => {
    const disguised = fixture(build, 'iptables-save.txt')
      .replace(/ -m comment --comment ("[^"]*"|\S+)/g, '')
      .replace(/KUBE-(SVC|SVL|EXT|FW|SEP)-/g, (_, kind: string) => `X${kind.toLowerCase()}`);
    expect(await read(disguised)).toEqual(EXPECTED_IPV4);
  });
});

it('reads the older layout of 1.17, which has no internal traffic policy', async () => {
  const expected: Record<string, string> = { ...EXPECTED_IPV4, 'TCP 10.96.0.18:80': pods(18, 1, 2) };
  expect(await read(fixture('1.17.5-iptables', 'iptables-save.txt'))).toEqual(expected);
});

describe('damage', () => {
  const healthy = fixture('1.34.3-iptables', 'iptables-save.txt');
  const plain = 'TCP 10.96.0.10:80';
  const plainChain = /-d 10\.96\.0\.10\/32 .*-j (KUBE-SVC-\w+)/.exec(healthy)![1]!;
  const without = (line: RegExp) => healthy.replace(new RegExp(`^${line.source}\n`, 'gm'), '');
  const inserted = (chain: string, rule: string, text = healthy) => {
    const at = text.indexOf(`\n-A ${chain} `, text.indexOf('*nat'));
    return `${text.slice(0, at)}\n-A ${chain} ${rule}${text.slice(at)}`;
  };
  const changes = async (text: string) => {
    const found = await read(text);
    const keys = Object.keys({ ...EXPECTED_IPV4, ...found }).filter((key) => found[key] !== EXPECTED_IPV4[key]);
    return Object.fromEntries(keys.map((key) => [key, found[key] ?? 'unlisted']));
  };

  it.each([
    ['a deleted dispatch rule', without(/-A KUBE-SERVICES -d 10.96.0.10\/.*/), { [plain]: 'unlisted' }],
    ['an emptied Service chain', without(new RegExp(`-A ${plainChain} .*`)), { [plain]: 'none' }],
    ['a deleted first endpoint', without(/.*-> 10.244.10.1:.*/), { [plain]: pods(10, 2, 3) }],
    ['a deleted last endpoint', without(/.*-> 10.244.10.3:.*/), { [plain]: `${pods(10, 1, 2)}; ${LEAK}` }],
    ['an emptied endpoint chain', without(/.*DNAT --to-destination 10.244.10.2:.*/), { [plain]: pods(10, 1, 3) }],
    [
      'an edited backend',
      healthy.replace('destination 10.244.10.3:8080', 'destination 10.244.10.9:8080'),
      { [plain]: pods(10, 1, 2, 9) },
    ],
    [
      'an endpoint that only returning clients reach',
      without(/.*-> 10.244.17.1:8080" -m statistic.*/),
      { 'TCP 10.96.0.17:80': pods(17, 2) },
    ],
    ['a deleted reject', without(/-A KUBE-SERVICES -d 10.96.0.12\/.*/), { 'TCP 10.96.0.12:80': 'unlisted' }],
    [
      'a deleted NodePort rule beside its loopback twin',
      without(/-A KUBE-NODEPORTS -p tcp .*--dport 30013 .*/),
      { 'TCP 0.0.0.0:30013': 'unlisted' },
    ],
    ['a return ahead of one address', inserted('KUBE-SERVICES', '-d 10.96.0.10/32 -j RETURN'), { [plain]: 'none' }],
    [
      'an emptied Local chain, on the external path alone',
      without(/-A KUBE-SVL-.*-> 10.244.14.1:.*/),
      {
        'TCP 198.51.100.14:80': `none | ${pods(14, 1, 2, 3)}`,
        'TCP 0.0.0.0:30014': `none | ${pods(14, 1, 2, 3)}`,
      },
    ],
  ])('shows %s, and nowhere else', async (_, text, expected) => {
    expect(await changes(text)).toEqual(expected);
  });

  it('shows a lost hook on its own path', async () => {
    expect((await read(without(/-A PREROUTING .*/)))[plain]).toBe(`none | ${pods(10, 1, 2, 3)}`);
  });

  it.each([
    ['match', '-m time --weekdays Mon -j REJECT'],
    ['target', '-p tcp -j REDIRECT --to-ports 15001'],
    ['range of backends', '-p tcp -j DNAT --to-destination 10.0.0.1-10.0.0.9:80'],
    ['loop', `-j ${plainChain}`],
  ])('calls one Service unrecognised over an unknown %s', async (_, rule) => {
    expect(await changes(inserted(plainChain, rule))).toEqual({ [plain]: expect.stringMatching(/^unrecognised/) });
  });

  it('is not put off by a rule that only marks or logs, whatever it matches', async () => {
    const logged = inserted(plainChain, '-m limit --limit 1/sec -j LOG');
    expect(await changes(inserted('KUBE-SERVICES', '-m time --weekdays Mon -j KUBE-MARK-MASQ', logged))).toEqual({});
  });

  it('says so when a dispatch rule may hide frontends', async () => {
    const listing = await list(
      inserted('KUBE-SERVICES', `-d 10.9.9.9/32 -p tcp -m multiport --dports 1,2 -j ${plainChain}`),
    );
    expect(listing.unrecognised).toContain(`KUBE-SERVICES: a jump to ${plainChain}`);
    expect(await describeAll(listing)).toEqual(EXPECTED_IPV4);
  });

  it("leaves out other owners' translations", async () => {
    const hostPort = '-d 192.0.2.9/32 -p tcp -m tcp --dport 8443 -j DNAT --to-destination 10.244.0.9:443';
    expect(await changes(inserted('PREROUTING', hostPort))).toEqual({});
  });

  it('gives up on jumps that fan out without end', async () => {
    const levels = Array.from({ length: 14 }, (_, level) => level);
    const jump = (level: number) => `-A F${level} -m statistic --probability 0.5 -j F${level + 1}\n`;
    const text = `*nat\n:PREROUTING -\n:KUBE-SERVICES -\n:F14 -\n${levels.map((level) => `:F${level} -\n`).join('')}\
-A PREROUTING -j KUBE-SERVICES\n-A KUBE-SERVICES -d 10.0.0.1/32 -p tcp --dport 1 -j F0\n\
${levels.map((level) => jump(level).repeat(20)).join('')}-A F14 -j RETURN\nCOMMIT\n`;
    expect((await read(text))['TCP 10.0.0.1:1']).toMatch(/^unrecognised: endless jumps/);
  });
});
