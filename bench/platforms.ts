import type { Lab, LabNode, NodeOptions } from '../test/lab/harness/index.ts';
import { progress } from './report.ts';

export const PLATFORMS = ['nftables', 'iptables-nft', 'iptables-legacy'] as const;
export type Platform = (typeof PLATFORMS)[number];

/** kube-proxy needs many minutes to fill the nft store of a large cluster, so its rules are moved there from the legacy one. */
export async function addNodeOn(
  lab: Lab,
  name: string,
  platform: Platform,
  relay?: NodeOptions['relay'],
): Promise<LabNode> {
  const mode = platform === 'nftables' ? 'nftables' : 'iptables';
  const node = await lab.addNode(name, { mode, store: 'legacy', syncPeriod: '1h', start: false, relay });
  await node.kubeProxy.launch();
  await node.kubeProxy.waitForSync(0, 600_000);
  if (platform === 'iptables-nft') {
    const move = (tool: string) => `${tool}-legacy-save | ${tool}-nft-restore
      printf '*%s\\nCOMMIT\\n' nat filter mangle | ${tool}-legacy-restore`;
    await node.sh(['iptables', 'ip6tables'].map(move).join('\n'), { timeout: 600_000 });
  }
  progress(`${name} has its rules`);
  return node;
}
