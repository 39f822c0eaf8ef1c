import type { Row } from './page.ts';
import { graph, stat } from './panels.ts';
import * as q from './queries.ts';
import { worstNodes } from './tables.ts';

const UNANSWERED = q.gauge('kube_proxy_service_flows_unanswered');
const BLOCKED = q.perNode(q.select('kube_proxy_service_paths', 'verdict="blocked"'), 'origin');

/** By the check and not by the traces, which also count what is blocked on purpose. */
function nodesFailing(check: string, among: string): string {
  const failing = q.perNode(q.select('kube_proxy_check_failing', `check="${check}"`));
  return q.countNodes(`${failing} > 0`, among);
}

export const fleetTrafficRow = (): Row => ({
  title: 'Service traffic',
  panels: [
    stat({
      title: 'Nodes with a blocked path',
      description: 'Nodes on which a rule, route or link stops connections to Services, and not on purpose.',
      width: 12,
      color: 'red',
      queries: { Nodes: nodesFailing('service_path_blocked', BLOCKED) },
    }),
    stat({
      title: 'Nodes with unanswered flows',
      description: 'Nodes whose connections to several Services leave and get no answer.',
      width: 12,
      color: 'red',
      queries: { Nodes: nodesFailing('service_flows_unanswered', UNANSWERED) },
    }),
    worstNodes({
      title: 'Blocked traces by node',
      description: 'The 20 nodes with the most blocked traces in their last sample. Intended blocks count too.',
      width: 12,
      heading: 'Traces',
      query: `sum by (${q.NODE}) (${BLOCKED})`,
    }),
    worstNodes({
      title: 'Unanswered connections by node',
      description: 'The 20 nodes with the most. If most nodes have some, look for one Service or node that they share.',
      width: 12,
      heading: 'Connections',
      query: UNANSWERED,
    }),
  ],
});

export const nodeTrafficRow = (): Row => ({
  title: 'Service traffic',
  panels: [
    graph({
      title: 'Traced paths',
      description:
        'The last sample of traces, by origin and verdict. Intended blocks count too. `explain` shows a single trace.',
      width: 12,
      unit: 'short',
      queries: { '{{origin}} {{verdict}}': q.peak('kube_proxy_service_paths', 'origin', 'verdict') },
    }),
    graph({
      title: 'Unanswered connections',
      description:
        'Connections to backends on other nodes that got no answer in the last two minutes. One dead Service is enough to cause some.',
      width: 12,
      unit: 'short',
      queries: { unanswered: q.peak('kube_proxy_service_flows_unanswered') },
    }),
  ],
});
