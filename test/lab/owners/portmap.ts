import { hostPort, type LabNode } from '../harness/index.ts';
import { familiesOf } from './families.ts';
import { type Pod, POD_PORT } from './pods.ts';
import { addRules, comment, hashOf } from './rules.ts';

/** The CNI portmap plugin, which publishes a pod's port as a hostPort. */
export async function portmap(node: LabNode, pod: Pod, port = 8081): Promise<void> {
  const chain = `CNI-DN-${hashOf(pod.name, 21)}`;
  const owner = comment(`dnat name: \\"cbr0\\" id: \\"${hashOf(pod.name, 64)}\\"`);
  for (const family of familiesOf(node)) {
    const sources = family.version === 4 ? [family.subnet, '127.0.0.1'] : [family.subnet];
    await addRules(node, family, {
      nat: `
        -A PREROUTING -m addrtype --dst-type LOCAL -j CNI-HOSTPORT-DNAT
        -A OUTPUT -m addrtype --dst-type LOCAL -j CNI-HOSTPORT-DNAT
        -I POSTROUTING ${comment('CNI portfwd requiring masquerade')} -j CNI-HOSTPORT-MASQ
        -A CNI-HOSTPORT-MASQ -m mark --mark 0x2000/0x2000 -j MASQUERADE
        -A CNI-HOSTPORT-SETMARK ${comment('CNI portfwd masquerade mark')} -j MARK --set-xmark 0x2000/0x2000
        -A CNI-HOSTPORT-DNAT -p tcp ${owner} -m multiport --dports ${port} -j ${chain}
        -A ${chain} -s ${sources.join(',')} -p tcp --dport ${port} -j CNI-HOSTPORT-SETMARK
        -A ${chain} -p tcp --dport ${port} -j DNAT --to-destination ${hostPort(pod.addressIn(family), POD_PORT)}`,
    });
  }
}
