import { FAMILIES } from '../lib/ip.ts';
import { factsOf, isFailure } from '../model/reading.ts';
import { type Check, type CheckResult, failing, ok, unknown, unread, type View } from './check.ts';
import { inKnownMode, type Mode, MODES } from './derived/kube-proxy.ts';
import { hasSynced } from '../proxy/syncs.ts';
import { NFTABLES_NOT_SEARCHED } from './derived/unread-stores.ts';

const reasons = Object.fromEntries(MODES.map((mode) => [mode, `${mode} mode left live rules behind`]));

function liveState({ snapshot }: View): { mode: Mode; detail: string }[] {
  const ipvs = factsOf(snapshot.ipvs);
  // Virtual servers whose address is not on kube-ipvs0 are another owner's, such as kube-vip's.
  const servers = FAMILIES.reduce((sum, family) => sum + (ipvs?.[family].boundVirtualServers ?? 0), 0);
  return [
    ...(servers > 0
      ? [{ mode: 'ipvs' as const, detail: `${servers} IPVS virtual servers have their address on kube-ipvs0.` }]
      : []),
    ...(factsOf(snapshot.rules)?.sets ?? []).flatMap(({ liveModes, family, store }) =>
      liveModes.map((mode) => ({ mode, detail: `The ${store} store holds live ${family} rules of ${mode} mode.` })),
    ),
  ];
}

function judgeAgainst(view: View, running: Mode | undefined): CheckResult {
  const { rules, ipvs } = view.snapshot;
  const leftovers = liveState(view).filter(({ mode }) => mode !== running);
  if (!leftovers[0]) {
    if (rules.state !== 'ok' && rules.state !== 'absent') return unread('the rules', rules);
    if (ipvs.state === 'pending' || isFailure(ipvs)) return unread('the IPVS table', ipvs);
    if (factsOf(rules)?.nftablesUnread) return NFTABLES_NOT_SEARCHED;
    return ok('No other mode has live rules here.');
  }
  // A new kube-proxy clears what it can of the old mode as it starts.
  if (running && !hasSynced(view.history.run)) {
    return unknown('starting', 'kube-proxy has not yet finished its first sync.');
  }
  return failing({
    reason: leftovers[0].mode,
    summary: `Rules of ${leftovers[0].mode} mode still act on Service traffic, and nothing keeps them up to date.`,
    details: [
      ...leftovers.map(({ detail }) => detail),
      running ? `kube-proxy runs in ${running} mode.` : 'No kube-proxy is expected.',
    ],
    remedy:
      'Drain the node and reboot it. Or run kube-proxy --cleanup there and restart kube-proxy, which interrupts its Services.',
  });
}

export const modeLeftovers: Check = {
  id: 'mode_leftovers',
  severity: 'warning',
  failsWhen: 'there are live rules or virtual servers of a mode that kube-proxy is not running in',
  reasons,
  collectors: ['rules'],
  causedBy: [],
  alert: {
    name: 'KubeProxyModeLeftovers',
    for: '10m',
    summary: 'Rules of another proxy mode are still live.',
    impact: 'Traffic may go to pods that are gone.',
  },
  judge: (view) =>
    view.policy.kubeProxyExpected === 'no'
      ? judgeAgainst(view, undefined)
      : inKnownMode(view, (mode) => judgeAgainst(view, mode)),
};
