import type { LabNode } from '../harness/index.ts';
import { routeNatively } from './fabric.ts';
import { familiesOf } from './families.ts';
import { addPods, attachRouted, type Pods } from './pods.ts';
import { each, hashOf } from './rules.ts';

/** The CNI ptp plugin. It writes no rules, so a host firewall alone decides what its pods reach. */
export async function ptpPlugin(node: LabNode): Promise<Pods> {
  const families = familiesOf(node);
  for (const family of families) await routeNatively(node, family);
  return addPods(
    node,
    (seed) => `veth${hashOf(seed, 8)}`,
    async (pod) => {
      await node.sh(each(families, (family) => `ip address add ${family.host(1)}/${family.bits} dev ${pod.link}`));
      await attachRouted(node, pod, (family) => family.host(1));
    },
  );
}
