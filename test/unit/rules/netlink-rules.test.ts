import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { listIptables } from '../../../src/collectors/audit/programmed/iptables.ts';
import { buildListing } from '../../../src/collectors/audit/programmed/listing.ts';
import { listNftables } from '../../../src/collectors/audit/programmed/nftables.ts';
import { FAMILIES } from '../../../src/lib/ip.ts';
import { Attribute } from '../../../src/lib/netlink-attributes.ts';
import { DumpInterrupted } from '../../../src/io/kernel/netlink/messages.ts';
import { judgeIptables } from '../../../src/io/kernel/rules/iptables-survey.ts';
import { MAX_ITEMS, NftTable, nftTables, type Transport } from '../../../src/io/kernel/rules/nft-table.ts';
import { surveyNftables } from '../../../src/io/kernel/rules/nftables-survey.ts';
import { readNftStore } from '../../../src/io/kernel/rules/stores.ts';
import { contextOf, signal } from './context.ts';
import { describeAll, EXPECTED, NOTHING_MISSING } from './expected.ts';
import { recordingOf, SEEDED, unlessRefused } from './fixtures.ts';
import { alter, answersIn, playBack } from './recording.ts';

const NFTABLES_BUILDS = ['1.32.3-nftables', '1.34.3-nftables', '1.36-nftables', '1.37-nftables'];
const NO_LEGACY_STORE = { procfs: '/nonexistent', sysfs: '/nonexistent' };

async function read(build: string, transport: Transport) {
  const tables = await nftTables(signal, transport);
  const listing = await buildListing(() =>
    build.endsWith('nftables')
      ? listNftables(tables, FAMILIES, contextOf('nftables'))
      : listIptables(NO_LEGACY_STORE, tables, FAMILIES, signal),
  );
  return { frontends: await describeAll(listing), unrecognised: listing.unrecognised };
}

it.each(NFTABLES_BUILDS)('finds nothing missing from either table of %s', async (build) => {
  const tables = await nftTables(signal, playBack(recordingOf(build)));
  const healthy = { liveModes: ['nftables'], hasServices: true, missing: NOTHING_MISSING, dropsInvalid: false };
  const sets = await Promise.all(tables.map((table) => surveyNftables(table, signal)));
  expect(sets).toMatchObject([healthy, healthy]);
});

it.each(FAMILIES)('finds nothing missing from the nft store for %s', async (family) => {
  const store = await readNftStore(await nftTables(signal, playBack(recordingOf('1.34.3-iptables'))), family, signal);
  expect(judgeIptables(store!, true)).toMatchObject({
    liveModes: ['iptables'],
    missing: NOTHING_MISSING,
    dropsInvalid: true,
  });
});

describe.each([...NFTABLES_BUILDS, '1.34.3-iptables'])('the netlink answers of %s', (build) => {
  const recording = recordingOf(build);
  const anAnswer = fc.constantFrom(...answersIn(recording));
  const runs = { ...SEEDED, numRuns: 60 };

  it('give every Service shape its backends', async () => {
    expect(await read(build, playBack(recording))).toEqual({ frontends: EXPECTED, unrecognised: [] });
  });

  it('give the same when commits interrupt dumps', async () => {
    let requests = 0;
    const interrupting: Transport = async (request, signal, onMessage) => {
      await playBack(recording)(request, signal, onMessage);
      if (request.dump && ++requests % 10 === 0) throw new DumpInterrupted('changed');
    };
    expect((await read(build, interrupting)).frontends).toEqual(EXPECTED);
  });

  it('never give a wrong backend or frontend when one is cut short', async () => {
    const real = new Set(Object.values(EXPECTED).flatMap((line) => line.split(' ')));
    const property = fc.asyncProperty(anAnswer, fc.nat(), async (answer, length) => {
      const cut = alter(recording, answer, (bytes) => bytes.subarray(0, length % bytes.length));
      const found = await unlessRefused(() => read(build, playBack(cut)));
      for (const [key, line] of Object.entries(found?.frontends ?? {})) {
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
      garbled[answer.key]!.reverse();
      const found = await unlessRefused(() => read(build, playBack(garbled)));
      for (const key of Object.keys(found?.frontends ?? {})) expect(key).toMatch(/^(TCP|UDP|SCTP) \S+:\d{1,5}$/);
    });
    await fc.assert(property, runs);
  });
});

it('refuses an endless chain at its limit', async () => {
  let sent = 0;
  const endless: Transport = async (_request, _signal, onMessage) => {
    for (const emptyRule = new Attribute(Buffer.alloc(4)); ; sent++) onMessage(emptyRule);
  };
  await expect(new NftTable('IPv4', 'nat', false, endless).rules('A', signal)).rejects.toThrow(/more than/);
  expect(sent).toBe(MAX_ITEMS);
});
