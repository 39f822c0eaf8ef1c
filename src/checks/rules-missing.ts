import type { Family } from '../lib/ip.ts';
import type { RuleSet, RulesFacts } from '../model/kernel-facts.ts';
import { type Check, type CheckResult, failing, ok, unknown, unread, type View, worstOf } from './check.ts';
import { familiesInUse } from '../proxy/families.ts';
import { inKnownMode, type Mode, RESTART } from './derived/kube-proxy.ts';
import { syncTrackOf } from './derived/syncs.ts';

type Part = keyof RuleSet['missing'];
const PARTS: readonly Part[] = ['services', 'masquerade', 'forward'];

const reasons: Record<Part, string> = {
  services: 'packets no longer reach the Service rules',
  masquerade: 'Service traffic is no longer masqueraded',
  forward: 'the rules that let forwarded Service traffic through are gone',
};

const countMissing = ({ missing }: RuleSet): number => PARTS.reduce((sum, part) => sum + missing[part].length, 0);

function judgeFamily(view: View, rules: RulesFacts, mode: Mode, family: Family): CheckResult {
  const firstSyncedAt = syncTrackOf(view.history.run, family)?.firstSyncedAt;
  // kube-proxy does not say which iptables store it uses: take the more complete one.
  const [set] = rules.sets
    .filter((candidate) => candidate.family === family && (candidate.store === 'nftables') === (mode === 'nftables'))
    .toSorted((a, b) => countMissing(a) - countMissing(b));
  const noTable = mode === 'nftables' ? `table ${family === 'IPv4' ? 'ip' : 'ip6'} kube-proxy` : 'the nat table';
  const missing = set?.missing ?? { services: [noTable], masquerade: [], forward: [] };
  const part = PARTS.find((candidate) => missing[candidate].length > 0);
  if (!part) return ok("Packets reach kube-proxy's rules.");
  if (firstSyncedAt === undefined || rules.asOf < firstSyncedAt) {
    return unknown('starting', "The rules have not been read since kube-proxy's first good sync.");
  }
  return failing({
    reason: part,
    summary: `Something removed kube-proxy's ${family} rules: ${reasons[part]}.`,
    details: PARTS.flatMap((each) => missing[each]).map((what) => `Missing for ${family}: ${what}.`),
    remedy: `kube-proxy may not notice for an hour, so restart it: ${RESTART}. Then find what flushed them, often a firewall reload.`,
  });
}

export const rulesMissing: Check = {
  id: 'rules_missing',
  severity: 'critical',
  failsWhen:
    "after a good sync, the hooks into kube-proxy's chains (masquerade and forward too) or its nftables table are gone",
  reasons,
  collectors: ['rules', 'kubeproxy'],
  causedBy: ['ipset_wrong_type'],
  alert: {
    name: 'KubeProxyRulesMissing',
    for: '2m',
    keepFiringFor: '4m',
    summary: "Something removed kube-proxy's rules.",
    impact: 'Something removed rules, and kube-proxy may not notice for an hour: restart it.',
  },
  judge: (view) =>
    inKnownMode(view, (mode) => {
      const { rules } = view.snapshot;
      if (rules.state !== 'ok') return unread('the rules', rules);
      return worstOf(familiesInUse(view).map((family) => judgeFamily(view, rules.facts, mode, family)));
    }),
};
