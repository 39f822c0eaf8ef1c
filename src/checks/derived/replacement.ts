import type { EbpfDataplane } from '../../model/kernel-facts.ts';
import { type CheckResult, failing } from '../check.ts';

const EVIDENCE: Record<EbpfDataplane, string> = {
  Calico: 'The node has the link bpfin.cali, which Calico makes only in its eBPF mode.',
  Cilium: 'The node has the link cilium_host, and both kube-proxy and its rules are gone.',
};

export const replacementRemedy = (dataplane: EbpfDataplane): string =>
  `If ${dataplane} is meant to serve Services here, remove kube-proxy from this node and set --kube-proxy.expected=no.`;

/** Only a warning: Services probably work, but nothing here can show it. */
export function replacedBy(dataplane: EbpfDataplane, details: readonly string[]): CheckResult {
  return failing({
    reason: 'replaced',
    severity: 'warning',
    summary: `${dataplane}'s eBPF dataplane appears to serve Services in kube-proxy's place, and this exporter cannot check it.`,
    details: [EVIDENCE[dataplane], ...details],
    remedy: replacementRemedy(dataplane),
  });
}
