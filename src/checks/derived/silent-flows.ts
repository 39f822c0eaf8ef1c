// What the checks on real connections share.
import { listSome } from '../../lib/text.ts';
import type { ServiceFlowFacts, SilenceScope, SilentPath } from '../../model/service-flow-facts.ts';
import { type CheckResult, skipped, unread, type View } from '../check.ts';
import { inKnownMode } from './kube-proxy.ts';

/** The faults of the node itself that silence connections. */
export const CAUSES_OF_SILENCE = [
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
];

export const NETWORK_REMEDY =
  "Check the network between this node and the others: the CNI's pods on both sides, their routes, and any firewall or security group on the way (VXLAN needs UDP port 4789 or 8472).";

export const MOST_DETAILED = 5;

export function withFlows(view: View, judge: (facts: ServiceFlowFacts) => CheckResult): CheckResult {
  const reading = view.snapshot.service_flows;
  return inKnownMode(view, () => {
    if (reading.state === 'absent') return skipped('absent', `Not checked: ${reading.why}.`);
    return reading.state === 'ok' ? judge(reading.facts) : unread('the flows to Services', reading);
  });
}

export const silentIn = (facts: ServiceFlowFacts | undefined, ...scopes: SilenceScope[]): SilentPath[] =>
  facts?.silent.filter(({ scope }) => scopes.includes(scope)) ?? [];

export const originOf = ({ origin }: SilentPath): string =>
  origin === 'node' ? 'the node itself' : "this node's pods";

export function describeSilence(path: SilentPath): string {
  const { scope, flows, services, peers, backends, clients, link, leavesAs } = path;
  const isWide = scope === 'origin' || scope === 'peer';
  const from = isWide ? originOf(path) : listSome(clients);
  const by = isWide ? `backends on ${listSome(peers)}` : listSome(backends);
  const to = scope === 'resolver' ? '' : ` to ${listSome(services, 10)}`;
  return `From ${from}, ${flows} connections${to} got no answer from ${by}. They ${link ? `leave by ${link}` : 'are sent'} with the source address ${listSome(leavesAs)}.`;
}
