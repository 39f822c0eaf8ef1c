import { listSome } from '../lib/text.ts';
import { MOST_NAMED } from '../model/audit-facts.ts';
import type { HealthPortProblem, WrongHealthPort } from '../model/port-facts.ts';
import { type Check, failing, ok, skipped, unknown, unread } from './check.ts';
import { LOGS, RESTART, whileAnswering } from './derived/kube-proxy.ts';
import { unsyncedFamily } from './derived/preventions.ts';

const reasons: Record<HealthPortProblem, string> = {
  no_answer: 'nothing answers on it, although the node has a ready endpoint',
  other_program: 'another program answers on it',
  says_unhealthy: 'kube-proxy reports no endpoint, although the node has a ready one',
  says_healthy: 'kube-proxy reports an endpoint, although the node has no ready one',
};

function describe({ service, target, status, readyEndpoints }: WrongHealthPort): string {
  const found = status === undefined ? 'does not answer' : `answers ${status}`;
  return `${service}: ${target} ${found}, expected ${readyEndpoints > 0 ? 200 : 503}. Ready endpoints on this node: ${readyEndpoints}.`;
}

function remedyFor({ problem, target }: WrongHealthPort): string {
  if (problem === 'says_healthy' || problem === 'says_unhealthy') return `Restart kube-proxy: ${RESTART}.`;
  const port = target.slice(target.lastIndexOf(':') + 1);
  return `Find what holds the port with \`ss -tanp 'sport = :${port}'\`, and stop it. ${LOGS} shows why kube-proxy could not listen. It tries again at its next sync, or when it is restarted.`;
}

export const healthCheckPortWrong: Check = {
  id: 'health_check_port_wrong',
  severity: 'warning',
  failsWhen:
    "a Service's health-check NodePort gives the wrong answer for longer than the grace period. It should answer 200 if the node has a ready endpoint, and only then",
  reasons,
  collectors: ['audit', 'health_checks'],
  causedBy: [
    'kube_proxy_down',
    'api_unreachable',
    'node_name_mismatch',
    'sync_failing',
    'sync_stale',
    'dataplane_drift',
  ],
  alert: {
    name: 'KubeProxyHealthCheckPortWrong',
    for: '5m',
    summary: 'A health-check NodePort misleads its load balancer.',
    impact: 'The load balancer avoids working pods there, or sends connections that the node drops.',
  },
  judge(view) {
    const reading = view.snapshot.health_checks;
    return whileAnswering(view, () => {
      if (reading.state !== 'ok') return unread('the health-check NodePorts', reading);
      const { ports, asked, wrong, unknownReason } = reading.facts;
      const [first] = wrong;
      if (first) {
        return failing({
          reason: first.problem,
          summary: `The health-check NodePort of ${listSome([...new Set(wrong.map(({ service }) => service))])} misleads its load balancer: ${reasons[first.problem]}.`,
          details: wrong.slice(0, MOST_NAMED).map(describe),
          remedy: remedyFor(first),
          subjects: wrong.map(({ service }) => ({ service })),
        });
      }
      if (unknownReason) return unknown(unknownReason.reason, unknownReason.summary, unknownReason.remedy);
      const result =
        ports === 0
          ? skipped('no_ports', 'No Service has a health-check NodePort on this node.')
          : ok('No health-check NodePort keeps giving a wrong answer.', [
              `The last round asked ${asked} of ${ports} ports.`,
            ]);
      return { ...result, preventedBy: unsyncedFamily(view) };
    });
  },
};
