import type { ClusterCache } from '../model/cluster-cache.ts';
import type { ReadContext, Readers } from '../model/collector.ts';
import { gapFromError } from '../model/reading.ts';

/** The audit's copy of the cluster while that is current, or else why there is none. */
export async function clusterOf({ audit }: Partial<Readers>, context: ReadContext): Promise<ClusterCache | string> {
  if (!audit || 'state' in audit) return audit?.why ?? 'the audit is off';
  const { AuditReader } = await import('../witnesses/drift/witness.ts');
  if (!(audit instanceof AuditReader)) throw new TypeError("traces need the audit's view of the cluster");
  return audit.connection.current(context).then(
    ({ cache }) => cache,
    (error: unknown) => gapFromError(error).why,
  );
}
