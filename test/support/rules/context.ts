import type { NetworkFacts } from '../../../src/model/kernel-facts.ts';
import type { ProxyConfig } from '../../../src/model/kube-proxy-facts.ts';
import { COLLECTOR_NAMES } from '../../../src/collectors/all.ts';
import type { Snapshot } from '../../../src/model/snapshot.ts';
import type { ReadContext } from '../../../src/model/collector.ts';

export const signal = new AbortController().signal;

/** What the readers take from the other collectors. */
export function contextOf(
  mode: string,
  config: Partial<ProxyConfig> = {},
  network: Partial<NetworkFacts> = {},
): ReadContext {
  const pending = Object.fromEntries(COLLECTOR_NAMES.map((name) => [name, { state: 'pending', why: 'not read' }]));
  const facts = { uplinks: [], serviceAddresses: new Set(), ...network };
  const defaults = { clusterCidrs: [], nodePortAddresses: [], ipvsExcludeCidrs: [], featureGates: {} };
  return {
    signal,
    snapshot: { ...pending, network: { state: 'ok', at: 0, facts } } as Snapshot,
    history: { lastKnown: { mode, apiHosts: [], config: { ...defaults, ...config } } },
  };
}
