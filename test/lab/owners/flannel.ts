import type { LabNode } from '../harness/index.ts';
import { bridgePlugin } from './bridge.ts';
import { routeOverVxlan } from './fabric.ts';
import { familiesOf } from './families.ts';
import type { Pods } from './pods.ts';
import { addRules, comment } from './rules.ts';

export const FLANNEL_PORT = 8472;

/** flannel with the VXLAN backend and `--ip-masq`. */
export async function flannel(node: LabNode): Promise<Pods> {
  const [masq, forward] = [comment('flanneld masq'), comment('flanneld forward')];
  for (const family of familiesOf(node)) {
    const { version, clusterCidr, subnet } = family;
    const multicast = version === 4 ? '224.0.0.0/4' : 'ff00::/8';
    await routeOverVxlan(node, family, version === 4 ? 'flannel.1' : 'flannel-v6.1', FLANNEL_PORT);
    await addRules(node, family, {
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
    });
  }
  return bridgePlugin(node, 'cni0');
}
