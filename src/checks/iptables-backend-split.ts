import type { RuleSet } from '../model/kernel-facts.ts';
import { type Check, failing, ok, skipped, unread } from './check.ts';
import { NOT_EXPECTED } from './derived/kube-proxy.ts';
import { NOT_PROGRAMMED } from './derived/preventions.ts';
import { NFTABLES_NOT_SEARCHED } from './derived/unread-stores.ts';

const remedy =
  'Make kubelet, kube-proxy and the CNI use one iptables store, then drain and reboot the node to empty the other.';

export const iptablesBackendSplit: Check = {
  id: 'iptables_backend_split',
  severity: 'warning',
  failsWhen: 'Service chains are in both the legacy and the nft store, or in the one that kubelet does not use',
  reasons: {
    both_stores: 'Service rules are in both the legacy and the nft store',
    differs_from_kubelet: 'kube-proxy and kubelet use different iptables stores',
  },
  collectors: ['rules'],
  causedBy: [],
  alert: {
    name: 'KubeProxyIptablesBackendSplit',
    for: '10m',
    summary: 'Rules are split between the legacy and the nft iptables store.',
    impact: 'A rule in one store can drop or redirect traffic that the other allows.',
  },
  judge({ snapshot: { rules }, history, policy }) {
    if (policy.kubeProxyExpected === 'no') return NOT_EXPECTED;
    if (history.lastKnown?.mode === 'nftables') return skipped('other_mode', 'nftables mode does not use iptables.');
    if (rules.state !== 'ok') return unread('the rules', rules);
    if (rules.facts.nftablesUnread) return NFTABLES_NOT_SEARCHED;
    const storesWhere = (test: (set: RuleSet) => boolean): string[] => [
      ...new Set(rules.facts.sets.filter((set) => set.store !== 'nftables' && test(set)).map(({ store }) => store)),
    ];
    const [proxyStore, secondStore] = storesWhere((set) => set.liveModes.length > 0);
    const kubeletStores = storesWhere((set) => set.usedByKubelet);
    if (secondStore) {
      return failing({
        reason: 'both_stores',
        summary: 'Service rules are in both iptables stores. Both act on packets, and kube-proxy updates only one.',
        details: ['Found live Service chains in the legacy and the nft store, expected them in one.'],
        remedy,
      });
    }
    if (proxyStore && kubeletStores.length > 0 && !kubeletStores.includes(proxyStore)) {
      return failing({
        reason: 'differs_from_kubelet',
        summary:
          'kube-proxy and the rest of the node write to different iptables stores, so their rules can overrule each other.',
        details: [`Service chains are in the ${proxyStore} store; kubelet's are in the ${kubeletStores.join()} store.`],
        remedy,
      });
    }
    if (proxyStore) return ok(`Service rules are in the ${proxyStore} store alone.`);
    return { ...ok('Neither iptables store holds Service rules.'), preventedBy: NOT_PROGRAMMED };
  },
};
