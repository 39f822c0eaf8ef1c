import { afterAll, beforeAll, expect, it } from 'vitest';
import { FULL, type Host, Lab, type LabNode, objects, waitFor } from './harness/index.ts';

let lab: Lab;
let node: LabNode;
let neighbour: Host;
let balancerAddress: string;

beforeAll(async () => {
  lab = await Lab.start();
  balancerAddress = lab.spareAddress();
  await lab.api.create(objects.service('balanced', { loadBalancerIP: balancerAddress }));
  neighbour = await lab.addHost('neighbour');
  node = await lab.addNode('n1', { mode: 'ipvs', guest: await lab.bootGuest(), args: ['--ipvs-strict-arp'] });
  await waitFor('the address on kube-ipvs0', async () => (await node.sh('ip address')).includes(balancerAddress));
  await node.startExporter();
});
afterAll(() => lab?.stop());

/** Sets one sysctl to each pair of values, and returns the pairs that the exporter and the wire find not strict. */
async function sweep(sysctl: string, values: number[], leaks: (expected: boolean) => Promise<boolean>) {
  const set = (all: number, eth0: number) =>
    node.sysctl({ [`net.ipv4.conf.all.${sysctl}`]: all, [`net.ipv4.conf.eth0.${sysctl}`]: eth0 });
  const flagged = [];
  const leaking = [];
  for (const all of values) {
    for (const eth0 of values) {
      await set(all, eth0);
      const verdict = (await node.exporter.metrics()).value('kube_proxy_check_failing', {
        check: 'strict_arp_missing',
      });
      expect(verdict, `the verdict on all=${all} eth0=${eth0}`).toBeDefined();
      if (verdict) flagged.push(`all=${all} eth0=${eth0}`);
      if (await leaks(verdict === 1)) leaking.push(`all=${all} eth0=${eth0}`);
    }
  }
  // Strict for both sysctls.
  await set(2, 0);
  expect(leaking.length).toBeGreaterThan(0);
  expect(leaking.length).toBeLessThan(values.length ** 2);
  return { flagged, leaking };
}

it.runIf(FULL)('fails for exactly the arp_announce values that make the node announce the address', async () => {
  const { flagged, leaking } = await sweep('arp_announce', [0, 1, 2, 3], async () => {
    await neighbour.sh('ip neighbour flush all');
    // The neighbour learns whatever address the node gives as its own when it asks for the neighbour's.
    await node.sh(`ip neighbour flush ${neighbour.address}
      busybox ping -c1 -W1 -I ${balancerAddress} ${neighbour.address} || true`);
    await waitFor('the neighbour to be asked', () => neighbour.sh('ip -4 neighbour | grep lladdr'));
    return (await neighbour.sh(`ip neighbour show ${balancerAddress}`)).includes('lladdr');
  });
  expect(flagged).toEqual(leaking);
});

it.runIf(FULL)('fails for exactly the arp_ignore values at which arping gets an answer', async () => {
  const { flagged, leaking } = await sweep('arp_ignore', [0, 1, 2, 3, 7, 8, 9], async (answerExpected) => {
    // The verdict only sets how long to listen, so that a slow guest is not taken for a silent one.
    const { code } = await neighbour.tryRun([
      'arping',
      '-f',
      '-w',
      answerExpected ? '10' : '1',
      '-I',
      'eth0',
      balancerAddress,
    ]);
    return code === 0;
  });
  expect(flagged).toEqual(leaking);
});
