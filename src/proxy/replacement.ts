// Whether an eBPF dataplane serves this node's Services in kube-proxy's place.
import type { EbpfDataplane } from '../model/kernel-facts.ts';
import { factsOf } from '../model/reading.ts';
import { type FamilyEvidence, primaryFamily } from './families.ts';

/**
 * Calico makes its eBPF links only in the mode that serves Services itself. Cilium's link is there beside kube-proxy
 * too, so it counts only once kube-proxy and its rules have both gone: either alone is a fault.
 */
export function replacingDataplane(evidence: FamilyEvidence): EbpfDataplane | undefined {
  const { network, kubeproxy, rules } = evidence.snapshot;
  const dataplane = factsOf(network)?.ebpfDataplane;
  if (dataplane !== 'Cilium') return dataplane;
  if (kubeproxy.state !== 'absent' || rules.state !== 'ok' || rules.facts.nftablesUnread) return undefined;
  // The clean-up in Cilium's guide covers one family.
  const primary = primaryFamily(evidence);
  const rulesStand = rules.facts.sets.some((set) => set.liveModes.length > 0 && set.family === (primary ?? set.family));
  return rulesStand ? undefined : dataplane;
}
