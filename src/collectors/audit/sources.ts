// The audit's two collectors, which share one view of the cluster. Importing this loads the Kubernetes client.
import type { KernelPaths } from '../../io/kernel/procfs.ts';
import type { Source } from '../../model/collector.ts';
import { AuditSource } from './audit-source.ts';
import type { ConnectionOptions } from './connection.ts';
import type { AuditFacts, UdpFlowFacts } from '../../model/audit-facts.ts';
import { FlowSource } from './flow-source.ts';

export interface AuditOptions extends ConnectionOptions {
  readonly paths: KernelPaths;
  readonly graceMs: number;
}

/** `check` cannot wait a minute, and a working kube-proxy follows within a second or two. */
const ONE_SHOT_GRACE_MS = 5000;

export function auditSources(given: AuditOptions): { audit: Source<AuditFacts>; udp_flows: Source<UdpFlowFacts> } {
  const options = given.oneShot ? { ...given, graceMs: Math.min(given.graceMs, ONE_SHOT_GRACE_MS) } : given;
  const audit = new AuditSource(options);
  return { audit, udp_flows: new FlowSource(audit, options) };
}
