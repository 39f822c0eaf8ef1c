// Every cluster has default/kubernetes, so a node on which no Service at all is programmed is broken.
import { MINUTE } from '../../lib/duration.ts';
import { FAMILIES } from '../../lib/ip.ts';
import type { IpvsFacts, RulesFacts } from '../../model/kernel-facts.ts';
import { factsOf } from '../../model/reading.ts';
import type { View } from '../check.ts';
import { familiesInUse } from '../../proxy/families.ts';
import type { Mode } from './kube-proxy.ts';
import { syncsOf } from '../../model/history.ts';

/** Virtual servers are matched with kube-ipvs0's addresses as last read, which can be this much older. */
const ADDRESSES_LAG_MS = 2 * MINUTE;

/** Whether kube-proxy has had a Service to program. One that selects none has an empty table by right. */
export function expectsServices({ snapshot, history: { run } }: View): boolean {
  if (factsOf(snapshot.audit)?.families.length === 0) return false;
  return (run?.api.serviceEvents ?? Number(hadServices(run))) > 0;
}

function hadServices(run: View['history']['run']): boolean {
  return FAMILIES.some((family) => run?.rulesSeen?.[family]?.hadServices);
}

/** From when a reading must show Services, or Infinity while kube-proxy may still be writing its first. */
export function servicesDueAt(view: View): number {
  const { run } = view.history;
  const times = familiesInUse(view).map((family) => {
    const track = syncsOf(view.history, family);
    if (hadServices(run)) return track?.firstSyncedAt;
    return track?.waitingSince === undefined ? track?.syncedAt : undefined;
  });
  return Math.max(...times.map((time) => time ?? Infinity));
}

export function rulesHoldServices({ snapshot }: View, { sets }: RulesFacts, mode: Mode): boolean {
  // Until kube-proxy has heard of an endpoint, all that it can write is a refusal.
  const onlyRefuses = factsOf(snapshot.kubeproxy)?.page.changes.endpoint === 0;
  return sets.some(
    (set) =>
      (set.hasServiceAddresses || (onlyRefuses && set.hasServices)) &&
      (set.store === 'nftables') === (mode === 'nftables'),
  );
}

export const ipvsHoldsServices = (ipvs: IpvsFacts): boolean =>
  FAMILIES.some((family) => ipvs[family].boundVirtualServers > 0);

/** The time at which an IPVS table without bound virtual servers is known to have been so. */
export function ipvsEmptyAsOf({ snapshot: { network } }: View, ipvs: IpvsFacts, readAt: number): number {
  if (FAMILIES.every((family) => ipvs[family].virtualServers === ipvs[family].excludedVirtualServers)) return readAt;
  if (network.state !== 'ok') return -Infinity;
  return network.facts.serviceAddresses.size === 0 ? network.at : readAt - ADDRESSES_LAG_MS;
}
