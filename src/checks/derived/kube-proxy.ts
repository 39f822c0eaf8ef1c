import type { Run } from '../../model/history.ts';
import type { KubeProxyFacts } from '../../model/kube-proxy-facts.ts';
import { factsOf } from '../../model/reading.ts';
import { type CheckResult, skipped, unknown, unread, type View } from '../check.ts';
import { isExpected } from '../../proxy/expected.ts';
import { PROXY_DOWN } from './preventions.ts';

export const MODES = ['iptables', 'ipvs', 'nftables'] as const;
export type Mode = (typeof MODES)[number];

export const RESTART = 'kubectl -n kube-system delete pod KUBE_PROXY_POD (the one on this node)';
export const LOGS = 'kubectl -n kube-system logs KUBE_PROXY_POD';

export const NOT_EXPECTED = skipped('not_expected', 'This node is declared to run no kube-proxy.');

/** The result of a check that cannot go on without something that kube-proxy would have told it. */
export function withoutKubeProxy(view: View, what: string): CheckResult {
  const reading = view.snapshot.kubeproxy;
  if (view.policy.kubeProxyExpected === 'no') return NOT_EXPECTED;
  if (reading.state === 'disabled') return unread('kube-proxy', reading);
  if (reading.state === 'ok') return unknown('not_reported', `kube-proxy does not report ${what}.`);
  return {
    ...unknown('no_kube_proxy', `kube-proxy does not answer, and this check needs ${what}.`),
    preventedBy: PROXY_DOWN,
  };
}

export function whileAnswering(view: View, judge: (facts: KubeProxyFacts, run: Run) => CheckResult): CheckResult {
  const facts = factsOf(view.snapshot.kubeproxy);
  const { run } = view.history;
  return facts && run && isExpected(view) ? judge(facts, run) : withoutKubeProxy(view, 'its metrics');
}

export function inKnownMode(view: View, judge: (mode: Mode) => CheckResult): CheckResult {
  const reported = view.history.lastKnown?.mode;
  if (reported === undefined || !isExpected(view)) return withoutKubeProxy(view, 'its mode');
  const mode = MODES.find((known) => known === reported);
  return mode ? judge(mode) : unknown('unknown_mode', `This exporter does not know the mode "${reported}".`);
}

export function inIpvsMode(view: View, judge: () => CheckResult): CheckResult {
  const mode = view.history.lastKnown?.mode;
  if (mode === undefined || !isExpected(view)) return withoutKubeProxy(view, 'its mode');
  return mode === 'ipvs'
    ? judge()
    : skipped('other_mode', `This applies only to IPVS mode, and kube-proxy runs in ${mode} mode.`);
}
