import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { dumpIpvs } from '../../../../src/io/kernel/ipvs-netlink.ts';
import { IpvsParser } from '../../../../src/io/kernel/ipvs-procfs.ts';
import { MAX_IPVS_SERVERS, type VirtualServer } from '../../../../src/io/kernel/ipvs-servers.ts';
import { ipvsReader } from '../../../../src/collectors/ipvs.ts';
import { contextOf, signal } from '../../../support/rules/context.ts';
import { feed, fixture, recordingOf, SEEDED, unlessRefused } from '../../../support/rules/fixtures.ts';
import { alter, answersIn, playBack, type Recording } from '../../../support/rules/recording.ts';
import fc from 'fast-check';

const table = fixture('1.34.3-ipvs', 'ip_vs.txt');
const header = `${table.split('\n').slice(0, 3).join('\n')}\n`;

function parse(text: string, chunkBytes?: number): VirtualServer[] {
  const servers: VirtualServer[] = [];
  const parser = new IpvsParser('ip_vs', (server) => servers.push(server));
  feed(parser, text, chunkBytes);
  parser.end();
  return servers;
}

describe('the IPVS collector', () => {
  const procfs = mkdtempSync(join(tmpdir(), 'ipvs-'));
  mkdirSync(join(procfs, 'net'));
  afterAll(() => rmSync(procfs, { recursive: true }));

  it('is absent without the module', async () => {
    const source = ipvsReader({ procfs: '/nonexistent', sysfs: '/nonexistent' });
    await expect(source.read(contextOf('ipvs'))).rejects.toMatchObject({ gap: { state: 'absent' } });
  });

  it('counts servers and connections by family, and by whose they are', async () => {
    const servers = `\
TCP  0A600001:01BB rr  persistent 1080000 FFFFFFFF
  -> C0000202:192B      Masq    1      7          11        
  -> C0000203:192B      Masq    0      2          1         
UDP  C0A80001:0035 wlc ops 
FWM  00000001 rr 
  -> 0A000001:0000      Route   1      0          0         
SCTP  [fd00:0096:0000:0000:0000:0000:0000:0021]:0050 rr 
  -> [fd00:0244:0000:0000:0000:0000:0000:0002]:1F90      Masq    1      3          0         
`;
    writeFileSync(join(procfs, 'net/ip_vs'), header + servers);
    const serviceAddresses = new Set(['10.96.0.1', 'fd00:96::21']);
    const context = contextOf('ipvs', { ipvsExcludeCidrs: ['192.168.0.0/24'] }, { serviceAddresses });
    const { IPv4, IPv6 } = await ipvsReader({ procfs, sysfs: '/nonexistent' }).read(context);
    expect(IPv4).toEqual({
      virtualServers: 3,
      excludedVirtualServers: 1,
      boundVirtualServers: 1,
      realServers: 3,
      drainingRealServers: 1,
      activeConnections: 9,
      inactiveConnections: 12,
    });
    expect(IPv6).toMatchObject({ virtualServers: 1, boundVirtualServers: 1, realServers: 1, activeConnections: 3 });
  });
});

describe('/proc/net/ip_vs', () => {
  const whole = parse(table);
  const realServersOf = (servers: VirtualServer[]) => servers.flatMap((server) => server.realServers);

  it('reads the same however it is chunked', () => {
    const same = (bytes: number) => {
      expect(parse(table, bytes)).toEqual(whole);
    };
    fc.assert(fc.property(fc.integer({ min: 1, max: 5000 }), same), { ...SEEDED, numRuns: 30 });
  });

  // The file has no end mark, so a cut between two lines reads as a shorter table.
  it('is refused when cut inside a line or the header', async () => {
    const property = fc.asyncProperty(fc.nat(table.length), async (length) => {
      const servers = await unlessRefused(() => parse(table.slice(0, length)));
      expect(servers !== undefined).toBe(length >= header.length && table[length - 1] === '\n');
      const found = realServersOf(servers ?? []);
      expect(found).toEqual(realServersOf(whole).slice(0, found.length));
    });
    await fc.assert(property, SEEDED);
  });

  it('gives the same totals or none with its lines in another order', async () => {
    const lines = table.slice(header.length).split(/(?<=\n)/);
    const property = fc.asyncProperty(fc.shuffledSubarray(lines, { minLength: lines.length }), async (shuffled) => {
      const servers = await unlessRefused(() => parse(header + shuffled.join('')));
      expect(servers === undefined).toBe(shuffled[0]!.startsWith('  ->'));
      if (servers)
        expect([servers.length, realServersOf(servers).length]).toEqual([whole.length, realServersOf(whole).length]);
    });
    await fc.assert(property, SEEDED);
  });

  it('gives only whole numbers with characters changed at random', async () => {
    const edit = fc.tuple(fc.nat(table.length - 1), fc.string({ unit: 'binary-ascii', maxLength: 3 }));
    const property = fc.asyncProperty(edit, async ([at, text]) => {
      const servers = await unlessRefused(() => parse(table.slice(0, at) + text + table.slice(at + 1)));
      for (const { address: _, ...numbers } of realServersOf(servers ?? [])) {
        expect(Object.values(numbers).every((value) => Number.isSafeInteger(value) && value >= 0)).toBe(true);
      }
    });
    await fc.assert(property, SEEDED);
  });

  it('is refused at its limit', () => {
    let seen = 0;
    const parser = new IpvsParser('ip_vs', () => seen++);
    const block = 'FWM  00000001 rr\n'.repeat(1000);
    feed(parser, header);
    expect(() => {
      for (;;) feed(parser, block);
    }).toThrow(/has over/);
    expect(seen).toBeLessThan(MAX_IPVS_SERVERS);
  });
});

describe('IPVS over netlink', () => {
  const recording = recordingOf('1.34.3-ipvs');
  const anAnswer = fc.constantFrom(...answersIn(recording));

  async function dump(answers: Recording): Promise<VirtualServer[]> {
    const servers: VirtualServer[] = [];
    await dumpIpvs(signal, (server) => servers.push(server), playBack(answers));
    return servers;
  }

  it('gives what /proc/net/ip_vs gives', async () => {
    expect(await dump(recording)).toEqual(parse(table));
  });

  it('gives the same or is refused when an answer is cut short', async () => {
    const property = fc.asyncProperty(anAnswer, fc.nat(), async (answer, length) => {
      const servers = await unlessRefused(() =>
        dump(alter(recording, answer, (bytes) => bytes.subarray(0, length % bytes.length))),
      );
      if (servers) expect(servers).toEqual(parse(table));
    });
    await fc.assert(property, SEEDED);
  });

  it('gives no negative count with a byte changed at random', async () => {
    const property = fc.asyncProperty(anAnswer, fc.nat(), fc.nat(255), async (answer, at, value) => {
      const garbled = alter(recording, answer, (bytes) =>
        bytes.fill(value, at % bytes.length, (at % bytes.length) + 1),
      );
      const servers = (await unlessRefused(() => dump(garbled))) ?? [];
      const counts = servers.flatMap(({ realServers }) =>
        realServers.flatMap((each) => [each.activeConnections, each.inactiveConnections]),
      );
      expect(Math.min(0, ...counts)).toBe(0);
    });
    await fc.assert(property, SEEDED);
  });
});
