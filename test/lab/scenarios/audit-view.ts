// The audit's own view of the cluster is late, silent or from before a restore of etcd.
import type { Scenario } from './scenario.ts';

export const auditViewScenarios: Scenario[] = [];
