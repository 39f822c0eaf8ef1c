// What the checks say when the nft and nftables stores were not asked. Their silence is then no evidence.
import { factsOf } from '../../model/reading.ts';
import { skipped, unknown, type View } from '../check.ts';

const WHY = 'nothing shows whether this kernel has nf_tables, and asking could load its module';

/** For a check that looks for stray rules. The node may have no nf_tables at all, so this raises no alert. */
export const NFTABLES_NOT_SEARCHED = skipped(
  'nftables_unread',
  `Only the legacy iptables store was searched for rules: ${WHY}.`,
);

export const OWN_RULES_UNREAD = unknown(
  'nftables_unread',
  `kube-proxy's rules were not read: ${WHY}.`,
  'Let the exporter read /proc/kallsyms and /sys/module.',
);

/** Whether kube-proxy may keep its rules in a store that was not asked. */
export function ownRulesUnread({ snapshot, history }: View): boolean {
  if (!factsOf(snapshot.rules)?.nftablesUnread) return false;
  // Once nf_tables has been asked it always is, so any rules seen so far were in the legacy store.
  return history.lastKnown?.mode === 'nftables' || Object.keys(history.run?.rulesSeen ?? {}).length === 0;
}
