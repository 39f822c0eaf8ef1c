// Loads the saved rules of test/fixtures/rules with the real tools, and records them as the kernel hands them over.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { gzipSync } from 'node:zlib';
import { writtenRules } from '../../unit/netfilter/written-rules.ts';
import { DUMP_FILE, fixturePath } from '../../support/rules/fixtures.ts';
import { type Host, Lab } from '../harness/index.ts';
import { loadIptables, probe } from './probe.ts';

const lab = await Lab.start({ cluster: false });

async function record(build: string, load: (host: Host) => Promise<unknown>, inGuest = false): Promise<void> {
  const host = await lab.addHost(build.replaceAll('.', '-'), { guest: inGuest ? await guest : undefined });
  try {
    await load(host);
    const dump = await probe(host, 'dump');
    if (dump.gap) throw new Error(dump.gap.why);
    const file = fixturePath(build, DUMP_FILE);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, gzipSync(JSON.stringify(dump), { level: 9 }));
    console.log(`Recorded ${build}.`);
  } catch (error) {
    console.error(`Could not record ${build}:`, error);
    process.exitCode = 1;
  }
}

const guest = lab.bootGuest();
try {
  for (const build of ['1.32.3-nftables', '1.34.3-nftables', '1.36-nftables', '1.37-nftables']) {
    await record(build, (host) => host.run(['nft', '-f', fixturePath(build, 'ruleset.nft')]));
  }
  for (const build of ['1.17.5-iptables', '1.29.4-iptables']) {
    await record(build, (host) => loadIptables(host, 'legacy', build));
  }
  await record('1.34.3-iptables', async (host) => {
    const { gap } = await probe(host, 'addCounters');
    if (gap) throw new Error(gap.why);
    for (const store of ['legacy', 'nft']) await loadIptables(host, store, '1.34.3-iptables');
  });
  // Only a guest is sure to have the ipvs match.
  for (const build of ['1.29.4-ipvs', '1.34.3-ipvs']) {
    const load = async (host: Host) => {
      await host.sh(`ipset restore <${fixturePath(build, 'ipset-save.txt')}`);
      await loadIptables(host, 'legacy', build);
    };
    await record(build, load, true);
  }
  await record('written', async (host) => {
    for (const store of ['legacy', 'nft']) {
      await host.run([`iptables-${store}-restore`], { input: writtenRules('IPv4') });
      await host.run([`ip6tables-${store}-restore`], { input: writtenRules('IPv6') });
    }
  });
} finally {
  await guest.catch(() => {});
  await lab.stop();
}
