import { listSome } from '../lib/text.ts';
import type { SilentPath } from '../model/service-flow-facts.ts';
import { type Check, failing, ok, skipped, unknown, unread } from './check.ts';
import { inKnownMode } from './derived/kube-proxy.ts';

const reasons = {
  no_remote_backend: 'no backend on another node answers',
  from_node: "the node's own connections to Services get no answer",
  from_pods: "its pods' connections to Services get no answer",
  to_backends: 'the backends on one node or subnet do not answer it',
};

const NETWORK_REMEDY =
  "Check the network between this node and the backends' nodes: the CNI's pods on both, their routes, and any firewall or security group on the way (VXLAN needs UDP port 4789 or 8472).";
const SOURCE_REMEDY =
  "Check that the backends have a route back to the source address in the details. Setting kube-proxy's clusterCIDR makes it masquerade the node's connections. If the address is right, check the network between the nodes.";
const MOST_DETAILED = 5;

function reasonOf({ isolated, scope, origin }: SilentPath): keyof typeof reasons {
  if (isolated) return 'no_remote_backend';
  if (scope === 'peer') return 'to_backends';
  return origin === 'node' ? 'from_node' : 'from_pods';
}

const originOf = ({ origin }: SilentPath): string => (origin === 'node' ? 'the node itself' : "this node's pods");

function describe(path: SilentPath): string {
  const { flows, services, peers, link, leavesAs } = path;
  return `From ${originOf(path)}, ${flows} connections to ${listSome(services)} got no answer from backends on ${listSome(peers)}. They leave by ${link} with the source address ${listSome(leavesAs)}.`;
}

export const serviceFlowsUnanswered: Check = {
  id: 'service_flows_unanswered',
  severity: 'critical',
  failsWhen:
    "TCP connections to several Services get no answer for twice the grace period, and no new connection on the same path is answered. A path is all connections from the node, all from its pods, or all to one other node's backends. It is critical if no remote backend answers at all, and otherwise a warning",
  reasons,
  collectors: ['service_flows'],
  causedBy: [
    'conntrack_full',
    'neighbour_full',
    'address_captured',
    'kube_proxy_down',
    'api_unreachable',
    'sync_failing',
    'sync_stale',
    'rules_missing',
    'dataplane_drift',
    'sysctl_wrong',
    'service_path_blocked',
  ],
  alert: {
    name: 'KubeProxyServiceFlowsUnanswered',
    for: '5m',
    summary: 'Connections to Services leave the node and get no answer.',
    impact: 'Clients there time out on several Services.',
  },
  judge(view) {
    const reading = view.snapshot.service_flows;
    return inKnownMode(view, () => {
      if (reading.state === 'absent') return skipped('absent', `Not checked: ${reading.why}.`);
      if (reading.state !== 'ok') return unread('the flows to Services', reading);
      const { silent, policyEngine, unknownReason } = reading.facts;
      const [worst] = silent;
      if (worst) {
        const onlyFromNode = silent.every(({ origin }) => origin === 'node');
        return failing({
          reason: reasonOf(worst),
          severity: worst.isolated ? 'critical' : 'warning',
          summary: `Connections from ${originOf(worst)} to ${worst.services.length} Services get no answer from backends on ${listSome(worst.peers)}.`,
          details: silent.slice(0, MOST_DETAILED).map(describe),
          remedy: onlyFromNode && worst.scope === 'origin' ? SOURCE_REMEDY : NETWORK_REMEDY,
          subjects: silent.flatMap(({ subjects }) => subjects),
        });
      }
      if (unknownReason) return unknown(unknownReason.reason, unknownReason.summary, unknownReason.remedy);
      return policyEngine
        ? ok(`Some connections to Services get no answer, which a NetworkPolicy of ${policyEngine} could explain.`)
        : ok('No path to other nodes has unanswered connections to several Services.');
    });
  },
};
