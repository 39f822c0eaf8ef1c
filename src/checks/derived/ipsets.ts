import type { IpsetHeader } from '../../model/kernel-facts.ts';
import { OWN_IPSETS } from '../../proxy/ipset-names.ts';
import { factsOf } from '../../model/reading.ts';
import { type CheckResult, unread, type View } from '../check.ts';
import { inIpvsMode } from './kube-proxy.ts';

/** A reason for each of kube-proxy's sets, so that a notification names it. */
export function reasonsBySet(predicate: string): Record<string, string> {
  return Object.fromEntries([...OWN_IPSETS.keys()].map((name) => [name, `ipset ${name} ${predicate}`]));
}

/** Outside IPVS mode the sets are residue. While the mode is not known, their presence is reason enough to look. */
export function judgeOwnIpsets(view: View, judge: (sets: IpsetHeader[]) => CheckResult): CheckResult {
  const { ipset } = view.snapshot;
  const result = (): CheckResult => (ipset.state === 'ok' ? judge(ipset.facts.own) : unread('the ipsets', ipset));
  const modeUnknown = view.history.lastKnown?.mode === undefined && view.policy.kubeProxyExpected !== 'no';
  return modeUnknown && factsOf(ipset)?.own.length ? result() : inIpvsMode(view, result);
}
