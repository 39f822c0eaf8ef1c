// The lab's own networks must carry, deny and lose traffic as they claim, or the scenarios on them prove nothing.
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { FULL, waitFor } from './harness/index.ts';
import { type CniName, CNIS, Network, type NetworkPod, reaches } from './networks/index.ts';
import { Runner } from './scenarios/runner.ts';
import { Stage } from './scenarios/stage.ts';

let runner: Runner;
beforeAll(async () => {
  runner = await Runner.start();
});
afterAll(() => runner?.lab.stop());

const cases = (Object.keys(CNIS) as CniName[])
  .flatMap((cni) => (CNIS[cni].needsGuest ? [false] : [false, true]).map((ipv6) => ({ cni, ipv6 })))
  .filter(({ cni, ipv6 }) => FULL || !(ipv6 || CNIS[cni].needsGuest));

const direct = ({ address }: NetworkPod) => ({ address, port: 8080, protocol: 'TCP' as const });

describe.concurrent('a network carries Services, and obeys cuts and policies', () => {
  it.each(cases)('$cni, IPv6 $ipv6', async ({ cni, ipv6 }) => {
    const stage = new Stage(runner, `${cni}-v${ipv6 ? 6 : 4}`);
    await stage.open();
    try {
      const network = await Network.build(stage, { cni, ipv6 });
      const [n1, n2, n3] = network.nodes;
      const client = await network.addPod(n1!, 'client');
      const [second, third] = [await network.addPod(n2!), await network.addPod(n3!)];
      const app = await network.addService('app', [second]);
      const dns = await network.addDnsService([await network.addPod(n3!, 'dns')]);
      const api = await network.addApiService();
      for (const from of [client, n1!]) {
        for (const service of ipv6 ? [app, dns] : [app, dns, api]) {
          await waitFor(`${service.name} to answer ${from.name}`, () => reaches(from, service), { timeout: 30_000 });
        }
      }
      const answers = () => Promise.all([reaches(client, app), reaches(client, dns), reaches(third, direct(second))]);

      const mend = await network.cut(n1!);
      expect(await answers()).toEqual([false, false, true]);
      await mend();
      const bringBack = await network.vanish(n3!);
      expect(await answers()).toEqual([true, false, false]);
      await bringBack();
      await waitFor('the node to be back', async () => (await answers()).every(Boolean));

      if (!network.cni.enforce) return;
      await network.applyPolicy([second], { ingressFrom: [third] });
      expect(await answers()).toEqual([false, true, true]);
      await network.applyPolicy([client], { egressTo: [] });
      expect(await answers()).toEqual([false, false, true]);
    } finally {
      await stage.close();
    }
  });
});
