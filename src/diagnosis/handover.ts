// Translations by other programs that serve a Service on purpose. The check and `explain` both go by this.
import type { ExplainedFrontend } from '../model/explanation.ts';
import { addressBytes, addressText } from '../netfilter/bytes.ts';
import type { RuleStep } from '../netfilter/trace/branch.ts';
import { ownerOfRule } from './blame.ts';
import type { NodeKernel, Origins } from './origins.ts';
import { familyIn } from '../lib/ip.ts';

const LINK_LOCAL = /^(169\.254\.|fe80:)/;

/** An address that was added beside it, such as kube-vip's, belongs to a Service and not to the node. */
function isNodesOwn(kernel: NodeKernel, address: string): boolean {
  const bytes = addressBytes(address);
  return kernel.linksHolding(bytes).some((link) => {
    const all = kernel.addresses(familyIn(address), link).filter(({ global }) => global);
    const held = all.find((each) => each.address === bytes);
    return link.running && held !== undefined && (held === all[0] || held.subnet.low !== held.subnet.high);
  });
}

export function isHandover(step: RuleStep, frontend: ExplainedFrontend, kernel: NodeKernel, origins: Origins): boolean {
  const { destination } = step.packet;
  if (typeof destination !== 'string') return false;
  const reached = addressText(destination);
  // Node agents, such as a DNS cache, listen at a link-local address.
  if (LINK_LOCAL.test(reached) || ownerOfRule(step)?.proxiesServices) return true;
  // k3s and ingress controllers give a load balancer the node's own address, and serve it by a pod's hostPort.
  return frontend.kind === 'external' && isNodesOwn(kernel, frontend.address) && origins.localPods.isLocal(reached);
}
