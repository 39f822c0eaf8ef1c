import { atLeast, parseVersion } from '../lib/version.ts';
import { factsOf } from '../model/reading.ts';
import type { View } from '../model/view.ts';

const CAP_FROM_1_36 = 1_048_576;

/** The nf_conntrack_max that kube-proxy sets at start. Undefined when it leaves it alone, or that is not known. */
export function configuredConntrackLimit({ snapshot, history }: View): number | undefined {
  const { conntrackMaxPerCore, conntrackMin = 0 } = history.lastKnown?.config ?? {};
  const cpus = factsOf(snapshot.host)?.cpus;
  if (!conntrackMaxPerCore || cpus === undefined) return undefined;
  const scaled = conntrackMaxPerCore * cpus;
  const version = parseVersion(history.lastKnown?.version);
  if (version && atLeast(version, 1, 36) && scaled > CAP_FROM_1_36) return CAP_FROM_1_36;
  return Math.max(scaled, conntrackMin);
}
