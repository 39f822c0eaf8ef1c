import { expect, it } from 'vitest';
import { IpvsSets } from '../../../../src/sources/programmed/ipvs-sets.ts';
import { IpvsListing } from '../../../../src/sources/programmed/ipvs-listing.ts';
import { inAnyCidr } from '../../../../src/lib/cidrs.ts';
import { FAMILIES } from '../../../../src/lib/ip.ts';
import { PROTOCOL_NUMBER, protocolFromName } from '../../../../src/lib/protocol.ts';
import { IpvsParser } from '../../../../src/io/kernel/ipvs-procfs.ts';
import { describeAll, EXPECTED_IPVS, pods } from '../../../support/rules/expected.ts';
import { feed, fixture } from '../../../support/rules/fixtures.ts';

const captured = (build: string) => ({
  table: fixture(build, 'ip_vs.txt'),
  sets: fixture(build, 'ipset-save.txt'),
  addresses: fixture(build, 'addresses.txt'),
  excluded: [] as string[],
});

async function read({ table, sets, addresses, excluded }: ReturnType<typeof captured>) {
  const held = (onDummy: boolean) =>
    addresses
      .split('\n')
      .filter((line) => line.startsWith('kube-ipvs0') === onDummy)
      .flatMap((line) => line.match(/\S+(?=\/\d)/g) ?? []);
  const membersOf = async (name: string) =>
    [...sets.matchAll(new RegExp(`^add ${name} (?:([^,\\s]+),(\\w+):)?(\\d+)(?:,(\\S+))?$`, 'gm'))].map(
      ([, address, protocol = 'tcp', port, source]) => ({
        address,
        protocol: PROTOCOL_NUMBER[protocolFromName(protocol)!],
        port: Number(port),
        source,
      }),
    );
  const ipsets = new IpvsSets();
  for (const family of FAMILIES) await ipsets.read(family, membersOf);
  const around = {
    bound: new Set(held(true)),
    own: new Set(held(false)),
    sets: ipsets,
    isExcluded: inAnyCidr(excluded),
  };
  const listings = FAMILIES.map((family) => new IpvsListing(family, around));
  const parser = new IpvsParser('ip_vs', (server) => listings[FAMILIES.indexOf(server.family)]!.add(server));
  feed(parser, table);
  parser.end();
  return Object.assign({}, ...(await Promise.all(listings.map(describeAll)))) as Record<string, string>;
}

it('gives every Service shape of 1.29.4 its backends', async () => {
  expect(await read(captured('1.29.4-ipvs'))).toEqual(EXPECTED_IPVS);
});

const healthy = captured('1.34.3-ipvs');
const plain = 'TCP 10.96.0.10:80';
const nodePort = 'TCP 0.0.0.0:30013';
/** A virtual server with its real servers. */
const server = (heading: string) => new RegExp(`^TCP  ${heading} .*\n(  -> .*\n)*`, 'm');
const table = (from: string | RegExp, to: string) => ({ table: healthy.table.replace(from, to) });
const foreign = {
  table: `${healthy.table}TCP  AC100001:0050 rr\n  -> AC100002:0050      Masq    1      0          0\n`,
};

it.each([
  ['nothing', {}, {}],
  ['a deleted virtual server', table(server('0A60000A:0050'), ''), { [plain]: undefined }],
  ['a deleted real server', table(/^ {2}-> 0AF40A02:.*\n/m, ''), { [plain]: pods(10, 1, 3) }],
  ['a real server at weight 0', table(/(0AF40A03:1F90 +Masq +)1/, '$10'), { [plain]: pods(10, 1, 2) }],
  [
    'an address gone from kube-ipvs0',
    { addresses: healthy.addresses.replace('10.96.0.10/32', '') },
    { [plain]: `${pods(10, 1, 2, 3)}; its address is not on kube-ipvs0` },
  ],
  [
    'an address that another interface holds instead',
    { addresses: `${healthy.addresses.replace('10.96.0.10/32', '')}eth1 UP 10.96.0.10/32\n` },
    {},
  ],
  [
    'a deleted set member',
    { sets: healthy.sets.replace('add KUBE-NODE-PORT-TCP 30013\n', '') },
    { [nodePort]: `${pods(13, 1, 2)}; it is in none of kube-proxy's ipsets` },
  ],
  [
    "a NodePort gone from one of the node's addresses",
    table(server('C0000209:753D'), ''),
    { [nodePort]: `${pods(13, 1, 2)}; it has no virtual server on 192.0.2.9` },
  ],
  [
    "a NodePort emptied on one of the node's addresses",
    table(server('C0000209:753D'), 'TCP  C0000209:753D rr\n'),
    { [nodePort]: expect.stringMatching(/lead to different backends$/) },
  ],
  ['an address that the node has just lost', { addresses: healthy.addresses.replace('192.0.2.9/32', '') }, {}],
  [
    'a NodePort that nodePortAddresses also puts on an address of kube-ipvs0',
    { table: `${healthy.table}TCP  0A60000A:753D rr\n  -> 0AF40D01:1F90      Masq    1      0          0\n` },
    {},
  ],
  ['a stray virtual server', foreign, { 'TCP 172.16.0.1:80': expect.stringMatching(/^172.16.0.2:80; /) }],
  ["another owner's, in an excluded range", { ...foreign, excluded: ['172.16.0.0/12'] }, {}],
  ['Services in an excluded range', { excluded: ['0.0.0.0/0'] }, {}],
])('reads 1.34.3 with %s', async (_, change, differences) => {
  expect(await read({ ...healthy, ...change })).toEqual({ ...EXPECTED_IPVS, ...differences });
});
