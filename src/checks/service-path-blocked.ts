import { formatDuration, SECOND } from '../lib/duration.ts';
import { listSome } from '../lib/text.ts';
import {
  type Blockage,
  type BlockedPath,
  blockagesOf,
  type PathFacts,
  type PathOrigin,
  type PathProblem,
} from '../model/path-facts.ts';
import { replacingDataplane } from '../proxy/replacement.ts';
import { type Check, type CheckResult, failing, ok, skipped, unread } from './check.ts';
import { inKnownMode } from './derived/kube-proxy.ts';

export const CLIENTS: Record<PathOrigin, string> = {
  node: 'the node itself',
  pod: "the node's pods",
  outside: 'clients outside',
  hairpin: 'its own pod',
};

const reasons: Record<PathProblem, string> = {
  firewall: 'a firewall rule or policy drops connections to Services',
  captured: "another owner's rule sends a Service's connections to the wrong address",
  untranslated: "connections to a Service do not reach kube-proxy's translation",
  route: 'connections to Services have no working route',
  rp_filter: 'rp_filter drops connections to a Service',
  subnet_overlap: 'the pod subnet overlaps the Service range',
  hairpin: 'a pod cannot reach itself through its Service',
  reply: "a Service's replies do not match their connections",
};

function describe({ first: { origin, client, obstacle }, services }: Blockage, most = 3): string {
  return `${listSome(services, most)} cannot be reached from ${CLIENTS[origin]}${client ? ` (traced from ${client})` : ''}. ${obstacle}`;
}

function explainCommand({ target, origin, client }: BlockedPath): string {
  return `kube-proxy-exporter explain ${target} --from=${client ?? origin}`;
}

function unblocked({ frontends, traces, settling, tracedAt }: PathFacts, now: number): CheckResult {
  if (frontends.sampled === 0)
    return skipped('no_services', "kube-proxy's rules hold no Service with a backend to trace to.");
  const count = (verdict: 'blocked' | 'depends'): number =>
    Object.values(traces).reduce((sum, each) => sum + each[verdict], 0);
  const [intended, undecided] = [count('blocked') - settling.length, count('depends')];
  const age = formatDuration(Math.max(SECOND, now - tracedAt));
  return ok(
    `Traces to ${frontends.sampled} of ${frontends.programmed} Service addresses found no lasting fault, ${age} ago.`,
    [
      ...blockagesOf(settling).map((blockage) => `This is being confirmed: ${describe(blockage)}`),
      ...(intended > 0 ? [`${intended} of the paths are blocked on purpose, or not by this node.`] : []),
      ...(undecided > 0 ? [`${undecided} of the paths depend on something that a trace cannot decide.`] : []),
    ],
  );
}

export const servicePathBlocked: Check = {
  id: 'service_path_blocked',
  severity: 'critical',
  failsWhen:
    "a rule, a route or a link blocks a trace to a sampled Service for longer than the grace period, and nothing shows that this is intended. It is a warning unless the API server's Service, the DNS or every sampled Service is cut off",
  reasons,
  collectors: ['service_paths', 'kubeproxy'],
  causedBy: ['address_captured', 'ipset_wrong_type', 'ipset_full', 'rules_missing', 'dataplane_drift'],
  alert: {
    name: 'KubeProxyServicePathBlocked',
    for: '30s',
    summary: 'A rule, route or link on the node blocks connections to Services.',
    impact: 'New connections on that path fail. Restarting kube-proxy does not remove what others have put there.',
  },
  judge: (view) =>
    inKnownMode(view, () => {
      const reading = view.snapshot.service_paths;
      const dataplane = replacingDataplane(view);
      if (dataplane)
        return skipped('replaced', `${dataplane}'s eBPF dataplane appears to serve Services, and cannot be traced.`);
      if (reading.state === 'absent') return skipped('absent', `Nothing is traced, since ${reading.why}.`);
      if (reading.state !== 'ok') return unread("the node's rules and routes", reading);
      const { blocked, allCutOff } = reading.facts;
      const blockages = blockagesOf(blocked);
      const [gravest] = blockages;
      if (!gravest) return unblocked(reading.facts, view.now);
      const { first } = gravest;
      const isCritical = allCutOff || blocked.some(({ essential, origin }) => essential && origin !== 'hairpin');
      return failing({
        reason: first.problem,
        severity: isCritical ? 'critical' : 'warning',
        summary: describe(gravest),
        details: [
          ...blockages.slice(1, 8).map((blockage) => describe(blockage, 10)),
          `Only a sample of the Services was traced. To see the whole path, run: ${explainCommand(first)}`,
        ],
        remedy: first.fix,
        services: blocked.map(({ service }) => service),
      });
    }),
};
