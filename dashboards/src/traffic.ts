import type { Row } from './page.ts';
import { AUDIT_ONLY, graph, stat } from './panels.ts';
import * as q from './queries.ts';
import { worstNodes } from './tables.ts';

const UNANSWERED = q.gauge('kube_proxy_service_flows_unanswered');
const WRONG_HEALTH_PORTS = q.gauge('kube_proxy_health_check_ports_wrong');
const BLOCKED = q.perNode(q.select('kube_proxy_service_paths', 'verdict="blocked"'), 'origin');

/** By the check and not by the traces, which also count what is blocked on purpose. */
function nodesFailing(check: string, among: string): string {
  const failing = q.perNode(q.select('kube_proxy_check_failing', `check="${check}"`));
  return q.countNodes(`${failing} > 0`, among);
}

export const fleetTrafficRow = (): Row => [
  'Service traffic',
  [
    stat({
      title: 'Nodes with a blocked path',
      description: 'Nodes on which a rule, route or link stops connections to Services, and not on purpose.',
      width: 8,
      color: 'red',
      queries: { Nodes: nodesFailing('service_path_blocked', BLOCKED) },
    }),
    stat({
      title: 'Nodes with unanswered flows',
      description: 'Nodes whose connections to several Services leave and get no answer.',
      width: 8,
      color: 'red',
      queries: { Nodes: nodesFailing('service_flows_unanswered', UNANSWERED) },
    }),
    stat({
      title: 'Nodes with a wrong health-check port',
      description: 'Audited nodes on which a health-check NodePort misleads its load balancer.',
      empty: AUDIT_ONLY,
      width: 8,
      color: 'yellow',
      queries: { Nodes: q.countNodes(`${WRONG_HEALTH_PORTS} > 0`, WRONG_HEALTH_PORTS) },
    }),
    worstNodes({
      title: 'Blocked traces by node',
      description: 'The 20 nodes with the most blocked traces in their last sample. Intended blocks count too.',
      heading: 'Traces',
      query: `sum by (${q.NODE}) (${BLOCKED})`,
    }),
    worstNodes({
      title: 'Unanswered connections by node',
      description: 'The 20 nodes with the most. If most nodes have some, look for one Service or node that they share.',
      heading: 'Connections',
      query: UNANSWERED,
    }),
  ],
];

export const nodeTrafficRow = (): Row => [
  'Service traffic',
  [
    graph({
      title: 'Traced paths',
      description:
        'The last sample of traces, by origin and verdict. Intended blocks count too. `explain` shows a single trace.',
      width: 8,
      unit: 'short',
      queries: { '{{origin}} {{verdict}}': q.gauge('kube_proxy_service_paths', 'origin', 'verdict') },
    }),
    graph({
      title: 'Unanswered connections',
      description:
        'Connections to backends on other nodes that got no answer in the last two minutes. One dead Service is enough to cause some.',
      width: 8,
      unit: 'short',
      queries: { unanswered: UNANSWERED },
    }),
    graph({
      title: 'Wrong health-check NodePorts',
      description: "Those whose answer has contradicted the node's endpoints for longer than the grace.",
      empty: AUDIT_ONLY,
      width: 8,
      unit: 'short',
      queries: { wrong: WRONG_HEALTH_PORTS },
    }),
  ],
];
