import type { KubeProxyFacts } from '../model/kube-proxy-facts.ts';
import { type Check, type CheckResult, failing, ok, skipped, unknown, type View } from './check.ts';
import { inKnownMode, type Mode, NOT_EXPECTED, whileAnswering } from './derived/kube-proxy.ts';
import { RULES_MISSING } from './derived/preventions.ts';
import { type Observed, REASONS } from './nftables-migration/blocker.ts';
import {
  ipvsArp,
  ipvsScheduler,
  kernelVersion,
  kubeProxyVersion,
  masquerading,
} from './nftables-migration/settings.ts';
import { firewall, invalidDrop, localhostNodePorts, secondAddress } from './nftables-migration/traffic.ts';

function observe(view: View, mode: Mode, facts: KubeProxyFacts): Observed[] {
  const { config } = facts;
  const always = [...kernelVersion(view), ...kubeProxyVersion(view), ...firewall(view)];
  if (!config)
    return [...always, { unchecked: "all that depends on kube-proxy's settings, because /configz was not read" }];
  return [
    ...always,
    ...localhostNodePorts(view, facts),
    ...secondAddress(view),
    ...(mode === 'ipvs' ? [...ipvsArp(view), ...ipvsScheduler(config)] : invalidDrop(view, facts)),
    ...masquerading(config),
  ];
}

/** Whether a source that ought to be there is not. One that is turned off, or that the node lacks, is only noted. */
function isBlind({ snapshot }: View, { config }: KubeProxyFacts): boolean {
  const readings = [snapshot.host, snapshot.service_paths, snapshot.migration_flows];
  return !config || readings.some(({ state }) => state !== 'ok' && state !== 'disabled' && state !== 'absent');
}

function judgeNode(view: View, mode: Mode, facts: KubeProxyFacts): CheckResult {
  const observed = observe(view, mode, facts);
  const blockers = observed.filter((each) => 'reason' in each);
  const notes = observed.flatMap((each) => ('unchecked' in each ? `Not checked: ${each.unchecked}.` : []));
  const [first] = blockers;
  if (first) {
    const causes = [...new Set(blockers.map(({ reason }) => REASONS[reason]))];
    return failing({
      reason: first.reason,
      summary: `This node is not ready for nftables mode: ${causes.join('; ')}.`,
      details: [...blockers.map(({ evidence, fix }) => `${evidence} ${fix}`), ...notes],
      confidential: blockers.flatMap(({ wholeRule }) => wholeRule ?? []),
      remedy: `Nothing is broken while kube-proxy stays in ${mode} mode. Before you switch, apply each fix that the details give.`,
    });
  }
  if (notes.length === 0) return ok('Nothing was seen that nftables mode would break.');
  if (isBlind(view, facts)) {
    return unknown('incomplete', 'Too little could be read to say what nftables mode would break.', undefined, notes);
  }
  return ok('Nothing was seen that nftables mode would break, but not everything could be checked.', notes);
}

export const nftablesMigrationBlocked: Check = {
  id: 'nftables_migration_blocked',
  severity: 'info',
  failsWhen: 'in iptables or IPVS mode, something that this node uses would stop working in nftables mode',
  reasons: REASONS,
  collectors: ['kubeproxy'],
  causedBy: [],
  alert: {
    name: 'KubeProxyNftablesMigrationBlocked',
    for: '15m',
    summary: 'This node is not ready for nftables mode.',
    impact: 'Nothing is broken now, but switching kube-proxy to nftables mode would break traffic.',
  },
  judge(view) {
    if (view.policy.kubeProxyExpected === 'no') return NOT_EXPECTED;
    if (!view.history.lastKnown && view.snapshot.kubeproxy.state === 'absent') {
      return skipped('no_kube_proxy', 'No kube-proxy has been seen on this node.');
    }
    return inKnownMode(view, (mode) =>
      mode === 'nftables'
        ? skipped('other_mode', 'kube-proxy already runs in nftables mode.')
        : whileAnswering(view, (facts) => ({ ...judgeNode(view, mode, facts), preventedBy: RULES_MISSING })),
    );
  },
};
