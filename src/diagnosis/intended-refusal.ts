import { listSome } from '../lib/text.ts';
import type { ExplainedTrace } from '../model/explanation.ts';
import { type Blame, blameText, KUBE_PROXY } from './blame.ts';
import type { Subject } from './subject.ts';

/** Where kube-proxy refuses a connection because its Service asks for that, or has nowhere to send it. */
export function intendedRefusal(
  { record, endpoints, frontend }: Subject,
  blame: Blame,
  outside: boolean,
): Pick<ExplainedTrace, 'reason' | 'fix' | 'intended'> | undefined {
  const usable = endpoints.filter(({ state }) => state !== 'not ready');
  const refuses =
    (blame.owner === KUBE_PROXY && blame.cause === 'rule' && blame.turn === 'first') ||
    blame.cause === 'no_real_server';
  if (record && usable.length === 0 && (refuses || blame.cause === 'untranslated')) {
    const fix =
      endpoints.length > 0
        ? 'Find out why its pods are not ready.'
        : "Check that the Service's selector matches running pods, and that they have this port.";
    return {
      intended: 'no_endpoints',
      reason: 'The node is not the problem: the Service has no ready endpoints.',
      fix,
    };
  }
  if (!refuses) return undefined;
  if (!record) {
    const reason = `kube-proxy refuses it, as it does when a Service has no ready endpoint for this client, or does not allow the client's address. ${blameText(blame)}`;
    return { reason, fix: "Check the Service's endpoints, its traffic policies and its loadBalancerSourceRanges." };
  }
  const isClusterIp = frontend.kind === 'ClusterIP';
  if ((isClusterIp ? record.internalLocal : record.externalLocal && outside) && !usable.some(({ local }) => local)) {
    const reason = `The node is not the problem: the Service's ${isClusterIp ? 'internal' : 'external'}TrafficPolicy is Local, and it has no ready endpoint on this node.`;
    return {
      intended: 'no_local_endpoint',
      reason,
      fix: 'Send the traffic to a node that has an endpoint, or set the policy to Cluster.',
    };
  }
  if (frontend.kind !== 'external' || record.sourceRanges.length === 0) return undefined;
  const reason = `The node is not the problem: the Service takes only clients in ${listSome(record.sourceRanges)}.`;
  return {
    intended: 'source_ranges',
    reason,
    fix: "Add the client's address to the Service's loadBalancerSourceRanges, if it should connect.",
  };
}
