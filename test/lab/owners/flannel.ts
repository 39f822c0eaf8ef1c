import type { LabNode } from '../harness/index.ts';
import { bridgePlugin } from './bridge.ts';
import { routeOverVxlan } from './fabric.ts';
import { familiesOf, type Family } from './families.ts';
import type { Pods } from './pods.ts';
import { addRules, comment, type Tables } from './rules.ts';

export const FLANNEL_PORT = 8472;

/** What flanneld writes with `--ip-masq`, whatever its backend. */
export function flannelRules({ version, clusterCidr, subnet }: Family): Tables {
  const [masq, forward] = [comment('flanneld masq'), comment('flanneld forward')];
  const multicast = version === 4 ? '224.0.0.0/4' : 'ff00::/8';
  return {
    nat: `
      -A POSTROUTING ${masq} -j FLANNEL-POSTRTG
      -A FLANNEL-POSTRTG -m mark --mark 0x4000/0x4000 ${masq} -j RETURN
      -A FLANNEL-POSTRTG -s ${subnet} -d ${clusterCidr} ${masq} -j RETURN
      -A FLANNEL-POSTRTG -s ${clusterCidr} -d ${subnet} ${masq} -j RETURN
      -A FLANNEL-POSTRTG ! -s ${clusterCidr} -d ${subnet} ${masq} -j RETURN
      -A FLANNEL-POSTRTG -s ${clusterCidr} ! -d ${multicast} ${masq} -j MASQUERADE --random-fully
      -A FLANNEL-POSTRTG ! -s ${clusterCidr} -d ${clusterCidr} ${masq} -j MASQUERADE --random-fully`,
    filter: `
      -A FORWARD ${forward} -j FLANNEL-FWD
      -A FLANNEL-FWD -s ${clusterCidr} ${forward} -j ACCEPT
      -A FLANNEL-FWD -d ${clusterCidr} ${forward} -j ACCEPT`,
  };
}

/** flannel with the VXLAN backend. */
export async function flannel(node: LabNode): Promise<Pods> {
  for (const family of familiesOf(node)) {
    await routeOverVxlan(node, family, family.version === 4 ? 'flannel.1' : 'flannel-v6.1', FLANNEL_PORT);
    await addRules(node, family, flannelRules(family));
  }
  return bridgePlugin(node, 'cni0');
}
