import { factsOf } from '../model/reading.ts';
import type { View } from '../model/view.ts';
import { conntrackLimitCap } from './versions.ts';

/** The nf_conntrack_max that kube-proxy sets at start. Undefined when it leaves it alone, or that is not known. */
export function configuredConntrackLimit({ snapshot, history }: View): number | undefined {
  const { conntrackMaxPerCore, conntrackMin = 0 } = history.lastKnown?.config ?? {};
  const cpus = factsOf(snapshot.host)?.cpus;
  if (!conntrackMaxPerCore || cpus === undefined) return undefined;
  const scaled = conntrackMaxPerCore * cpus;
  const cap = conntrackLimitCap(history.lastKnown?.version);
  return scaled > cap ? cap : Math.max(scaled, conntrackMin);
}
