import { expect, test } from 'vitest';
import { COLLECTORS } from '../../../src/collectors/all.ts';
import { openCollectors } from '../../../src/collectors/collector.ts';
import type { CollectorName } from '../../../src/model/snapshot.ts';
import { type NodeOptions, openSources } from '../../../src/sources/sources.ts';

const options = { paths: { procfs: '/proc', sysfs: '/sys' }, kubeProxy: { timeoutMs: 1000 } } as NodeOptions;
const sources = await openSources(options, { audits: false, probes: false });

/** Why each collector that is off is off. */
async function offWithout(turnedOff: CollectorName) {
  const readers = await openCollectors(COLLECTORS, (name) => name !== turnedOff, options, sources);
  return Object.fromEntries(Object.entries(readers).flatMap(([name, it]) => ('why' in it ? [[name, it.why]] : [])));
}

test('a collector is off while one that it needs is off, and gives the same reason', async () => {
  const off = await offWithout('network');
  expect(off).toMatchObject({
    network: 'the network collector is turned off',
    arp: 'the network collector is turned off',
    udp_flows: expect.stringContaining('the audit needs API access'),
  });
  expect(off).not.toHaveProperty('conntrack');
});

test('turning a collector off leaves those that it needs on', async () => {
  expect(await offWithout('arp')).not.toHaveProperty('network');
});

test('a collector that stands before one that it needs is refused', async () => {
  const arp = COLLECTORS.filter(({ name }) => name === 'arp');
  await expect(openCollectors(arp, () => true, options, sources)).rejects.toThrow('the arp collector needs network');
});
