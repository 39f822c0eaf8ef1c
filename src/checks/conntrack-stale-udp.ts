import type { StaleFlowKind } from '../model/audit-facts.ts';
import { listSome } from '../lib/text.ts';
import { type Check, failing, ok, skipped, unread } from './check.ts';
import { unsyncedFamily } from './derived/preventions.ts';

export const conntrackStaleUdp: Check = {
  id: 'conntrack_stale_udp',
  severity: 'warning',
  failsWhen:
    'a UDP flow to a Service leads to no serving endpoint or was never translated, and it is still in use after the grace period',
  reasons: {
    stale_backend: 'UDP flows are pinned to a backend that is gone',
    untranslated: 'UDP flows began before the Service had rules, and still bypass them',
  } satisfies Record<StaleFlowKind, string>,
  collectors: ['audit', 'udp_flows'],
  causedBy: [
    'kube_proxy_down',
    'api_unreachable',
    'sync_failing',
    'sync_stale',
    'rules_missing',
    'ipset_wrong_type',
    'ipset_full',
    'dataplane_drift',
  ],
  alert: {
    name: 'KubeProxyConntrackStaleUDP',
    for: '5m',
    summary: 'UDP flows to a Service reach no serving endpoint.',
    impact: 'Their clients, often of DNS, get no answer until the flows are deleted.',
  },
  judge(view) {
    const flows = view.snapshot.udp_flows;
    if (view.policy.kubeProxyExpected === 'no') return skipped('not_expected', 'kube-proxy is not meant to run here.');
    if (flows.state === 'absent') return skipped('absent', `Not checked: ${flows.why}.`);
    if (flows.state !== 'ok') return unread('the UDP flows', flows);
    const { stale, examples, unknownReason } = flows.facts;
    const count = stale.stale_backend + stale.untranslated;
    if (count === 0) {
      if (unknownReason) return { status: 'unknown', ...unknownReason };
      return {
        ...ok('No UDP flow to a Service is pinned to a backend that is gone.'),
        preventedBy: unsyncedFamily(view),
      };
    }
    const services = [...new Set(examples.map(({ service }) => service))];
    return failing({
      reason: stale.stale_backend > 0 ? 'stale_backend' : 'untranslated',
      summary: `${count} UDP ${count === 1 ? 'flow' : 'flows'} to ${listSome(services)} ${count === 1 ? 'reaches' : 'reach'} no serving endpoint.`,
      details: examples.map(({ service, flow }) => `${service}: ${flow}`),
      remedy:
        "Delete the flows on this node with `conntrack -D -p udp --orig-dst ADDRESS`, or restart the clients. Then look in kube-proxy's log for why it did not delete them.",
      subjects: examples.map(({ service, client, backend }) => ({ service, client, backend })),
    });
  },
};
