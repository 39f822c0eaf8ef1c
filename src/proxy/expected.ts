import { factsOf } from '../model/reading.ts';
import type { View } from '../model/view.ts';

/** Undefined when there is no trace of kube-proxy and nobody said whether there should be. */
export function isExpected({ snapshot, history, policy }: View): boolean | undefined {
  if (policy.kubeProxyExpected !== 'auto') return policy.kubeProxyExpected === 'yes';
  const hasRules = factsOf(snapshot.rules)?.sets.some((set) => set.liveModes.length > 0);
  const hasAddresses = (factsOf(snapshot.network)?.serviceAddresses.size ?? 0) > 0;
  return history.lastKnown || hasRules || hasAddresses ? true : undefined;
}
