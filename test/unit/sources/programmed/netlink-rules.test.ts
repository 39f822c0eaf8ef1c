import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { buildListing } from '../../../../src/sources/programmed/listing.ts';
import { listRules } from '../../../../src/sources/programmed/rules.ts';
import { DumpInterrupted } from '../../../../src/io/kernel/netlink/messages.ts';
import { GET, MAX_ELEMENTS, MAX_ITEMS, NftTable, type Transport } from '../../../../src/io/kernel/rules/nftables.ts';
import { FAMILIES } from '../../../../src/lib/ip.ts';
import { Attribute, attribute } from '../../../../src/lib/netlink-attributes.ts';
import { signal } from '../../../support/rules/context.ts';
import { capturedNode, describeAll, EXPECTED } from '../../../support/rules/expected.ts';
import { dumpOf, SEEDED, unlessRefused } from '../../../support/rules/fixtures.ts';
import { alter, answersIn, type Recording } from '../../../support/rules/recording.ts';
import { serveNftables } from '../../../support/rules/ruleset-dump.ts';

const NFTABLES_BUILDS = ['1.32.3-nftables', '1.34.3-nftables', '1.36-nftables', '1.37-nftables'];
const NO_LEGACY_STORE = { procfs: '/nonexistent', sysfs: '/nonexistent' };

async function read(build: string, transport: Transport) {
  const mode = build.endsWith('nftables') ? 'nftables' : 'iptables';
  return describeAll(
    await buildListing(() => listRules(mode, NO_LEGACY_STORE, FAMILIES, capturedNode(mode), [], transport)),
  );
}

function backwards(transport: Transport): Transport {
  return async (request, signal, onMessage) => {
    const answers: Attribute[] = [];
    await transport(request, signal, (answer) => void answers.unshift(answer));
    for (const answer of answers) if (onMessage(answer) === 'stop') break;
  };
}

describe.each([...NFTABLES_BUILDS, '1.34.3-iptables'])('the netlink answers of %s', (build) => {
  const recording = dumpOf(build).nft;
  const healthy = serveNftables(recording);
  // Before 1.33.6, a Local policy with no endpoint here also drops the node's own connections to a load balancer.
  const expected = build === '1.32.3-nftables' ? { ...EXPECTED, 'TCP 198.51.100.15:80': 'drop' } : EXPECTED;
  // A damaged name may be that of a set which is not there, as after a commit.
  const readDamaged = (sent: Recording, order = (transport: Transport) => transport) =>
    unlessRefused(() => read(build, order(serveNftables(recording, sent)))).catch((error: unknown) => {
      if (!(error instanceof DumpInterrupted)) throw error;
    });
  const anAnswer = fc.constantFrom(...answersIn(recording));
  const runs = { ...SEEDED, numRuns: 30 };

  it('give every Service shape its backends', async () => {
    expect(await read(build, healthy)).toEqual(expected);
  });

  it('give the same when commits interrupt dumps', async () => {
    let requests = 0;
    const interrupting: Transport = async (request, signal, onMessage) => {
      await healthy(request, signal, onMessage);
      if (request.dump && ++requests % 10 === 0) throw new DumpInterrupted('changed');
    };
    expect(await read(build, interrupting)).toEqual(expected);
  });

  it('never give a wrong backend or frontend when one is cut short', async () => {
    const real = new Set(Object.values(EXPECTED).flatMap((line) => line.split(' ')));
    const property = fc.asyncProperty(anAnswer, fc.nat(), async (answer, length) => {
      const cut = alter(recording, answer, (bytes) => bytes.subarray(0, length % bytes.length));
      const found = await readDamaged(cut);
      for (const [key, line] of Object.entries(found ?? {})) {
        expect(Object.keys(EXPECTED)).toContain(key);
        expect(line.split(/;? /).filter((word) => /:\d+$/.test(word) && !real.has(word))).toEqual([]);
      }
    });
    await fc.assert(property, runs);
  });

  it('are read or refused with bytes changed at random, or in another order', async () => {
    const property = fc.asyncProperty(anAnswer, fc.array(fc.tuple(fc.nat(), fc.nat(255))), async (answer, edits) => {
      const garbled = alter(recording, answer, (bytes) => {
        for (const [at, value] of edits) bytes[at % bytes.length] = value;
        return bytes;
      });
      const found = await readDamaged(garbled, backwards);
      for (const key of Object.keys(found ?? {})) expect(key).toMatch(/^(TCP|UDP|SCTP) \S+:\d{1,5}$/);
    });
    await fc.assert(property, runs);
  });
});

it('refuses an endless chain at its limit', async () => {
  let sent = 0;
  const endless: Transport = async (_request, _signal, onMessage) => {
    for (const emptyRule = new Attribute(Buffer.alloc(4)); ; sent++) onMessage(emptyRule);
  };
  const table = { family: 'IPv4', name: 'nat', dormant: false, use: 1, handle: 1 } as const;
  await expect(new NftTable(table, 'IPv4', { signal, transport: endless }).rules('A')).rejects.toThrow(/more than/);
  expect(sent).toBe(MAX_ITEMS);
});

const nested = (type: number, ...parts: Buffer[]) => attribute(type, parts);
const NAT = { family: 'IPv4', name: 'nat', dormant: false, use: 1, handle: 1 } as const;

describe('beside a program that commits all the time', () => {
  /** The kernel calls every dump interrupted. */
  const busy =
    (transport: Transport): Transport =>
    async (request, signal, onMessage) => {
      const isLong = request.dump && (request.type & 0xff) !== GET.chain;
      if (isLong && !request.toleratesChange) throw new DumpInterrupted('changed');
      await transport(request, signal, onMessage);
    };

  it('a chain is read whole', async () => {
    const transport = serveNftables(dumpOf('1.34.3-iptables').nft);
    const rules = (through: Transport) =>
      new NftTable(NAT, 'IPv4', { signal, transport: through }).rules('KUBE-SERVICES');
    expect((await rules(transport)).length).toBeGreaterThan(10);
    expect(await rules(busy(transport))).toEqual(await rules(transport));
  });

  it('a map is read whole', async () => {
    const transport = serveNftables(dumpOf('1.34.3-nftables').nft);
    const table = { ...NAT, name: 'kube-proxy' };
    const map = (through: Transport) => new NftTable(table, 'IPv4', { signal, transport: through }).set('service-ips');
    expect((await map(transport))?.elements.size).toBeGreaterThan(10);
    expect(await map(busy(transport))).toEqual(await map(transport));
  });

  it.each([
    ['a hole', (at: number, dump: number) => at === dump],
    ['an early end', (at: number, dump: number) => at > 10 - dump],
    ['an early end of every other dump', (at: number, dump: number) => dump % 2 === 0 && at > 3],
  ])('a chain that itself changes, and so leaves %s, is not believed', async (_what, isLost) => {
    const healthy = serveNftables(dumpOf('1.34.3-iptables').nft);
    let dumps = 0;
    const changing: Transport = (request, signal, onMessage) => {
      const dump = dumps++;
      let at = 0;
      return healthy(request, signal, (answer) => (isLost(at++, dump) ? undefined : onMessage(answer)));
    };
    const table = new NftTable(NAT, 'IPv4', { signal, transport: busy(changing) });
    await expect(table.rules('KUBE-SERVICES')).rejects.toThrow(DumpInterrupted);
  });
});

it('reads large sets only while their table has room, and does not try one that was too large again', async () => {
  const element = nested(1, nested(1, attribute(1, Buffer.alloc(4))));
  const thousand = new Attribute(Buffer.concat([Buffer.alloc(4), nested(3, ...Array<Buffer>(1000).fill(element))]));
  let sent = 0;
  const transport: Transport = async ({ dump }, _signal, onMessage) => {
    for (let left = dump ? 150 : 0; left > 0; left--) {
      sent += 1000;
      if (onMessage(thousand) === 'stop') return;
    }
  };
  const table = new NftTable(NAT, 'IPv4', { signal, transport });
  expect(await table.set('first')).toBeDefined();
  expect([await table.set('second'), await table.set('second')]).toEqual([undefined, undefined]);
  expect(sent).toBe(MAX_ELEMENTS);
});
