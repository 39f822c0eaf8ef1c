import type { IpsetHeader } from '../../model/kernel-facts.ts';
import { OWN_IPSETS } from '../../proxy/ipset-names.ts';
import { factsOf } from '../../model/reading.ts';
import { type CheckResult, skipped, unread, type View } from '../check.ts';
import { inIpvsMode } from './kube-proxy.ts';
import { NOT_PROGRAMMED } from './preventions.ts';

const NO_SETS = { ...skipped('no_sets', "The kernel holds none of kube-proxy's sets."), preventedBy: NOT_PROGRAMMED };

/** A reason for each of kube-proxy's sets, so that a notification names it. */
export function reasonsBySet(predicate: string): Record<string, string> {
  return Object.fromEntries([...OWN_IPSETS.keys()].map((name) => [name, `ipset ${name} ${predicate}`]));
}

/** Outside IPVS mode the sets are residue. While the mode is not known, their presence is reason enough to look. */
export function judgeOwnIpsets(view: View, judge: (sets: IpsetHeader[]) => CheckResult): CheckResult {
  const { ipset } = view.snapshot;
  const result = (): CheckResult => {
    if (ipset.state !== 'ok') return unread('the ipsets', ipset);
    return ipset.facts.own.length > 0 ? judge(ipset.facts.own) : NO_SETS;
  };
  const modeUnknown = view.history.lastKnown?.mode === undefined && view.policy.kubeProxyExpected !== 'no';
  return modeUnknown && factsOf(ipset)?.own.length ? result() : inIpvsMode(view, result);
}
