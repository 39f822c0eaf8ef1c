import type { PanelBuilder as TableBuilder } from '@grafana/grafana-foundation-sdk/table';
import { failingChecks } from './incident.ts';
import type { Row } from './page.ts';
import { graph, type PanelText } from './panels.ts';
import * as q from './queries.ts';
import { table } from './tables.ts';

const NOT_PROBED = 'The probes are off, or have nothing to ask';
const NONE_FOUND = 'None was found, or the check could not be decided';

/** For a check whose subject is in its cause alone, since a series for each backend or size would not be bounded. */
function causeOf(check: string, text: Pick<PanelText, 'title' | 'description'>): TableBuilder {
  return table({
    ...text,
    empty: NONE_FOUND,
    width: 9,
    height: 5,
    labels: { cause: 'Cause' },
    columns: [{ heading: 'Failing for', unit: 's', query: failingChecks(`check="${check}"`) }],
    sortBy: 'Failing for',
  });
}

export const nodeProbesRow = (): Row => ({
  title: 'Other nodes and DNS',
  panels: [
    graph({
      title: 'Other nodes',
      description: 'Only a few of the known nodes are probed in each round, so few are shown as answering.',
      empty: NOT_PROBED,
      width: 8,
      unit: 'short',
      queries: { '{{state}}': q.peak('kube_proxy_probe_peers', 'state') },
    }),
    graph({
      title: 'Round trip to other nodes and DNS',
      description: 'The longest round trip among the last probes that were answered.',
      empty: NOT_PROBED,
      width: 8,
      unit: 's',
      queries: { '{{target}}': q.peak('kube_proxy_probe_round_trip_seconds', 'target') },
    }),
    graph({
      title: 'Loss to other nodes and DNS',
      description:
        'The share of probes that got no answer. A silent node is asked more often, and may be one that is gone.',
      empty: NOT_PROBED,
      width: 8,
      unit: 'percentunit',
      queries: {
        '{{target}}': `${q.perSecond('kube_proxy_probes_lost_total', 'target')} / (${q.perSecond('kube_proxy_probes_sent_total', 'target')} > 0)`,
      },
    }),
    table({
      title: 'Unreachable nodes',
      description: 'Nodes that are alive, and whose pod network does not answer this one.',
      empty: NONE_FOUND,
      width: 6,
      height: 5,
      labels: { peer: 'Other node' },
      columns: [{ query: q.gauge('kube_proxy_peer_unreachable', 'peer') }],
      sortBy: 'Other node',
    }),
    causeOf('service_backend_unanswered', {
      title: 'Silent backends',
      description: "A backend that does not answer this node's connections, while another of its Service does.",
    }),
    causeOf('path_mtu_low', {
      title: 'MTU faults',
      description: "Full-size packets to another node are lost, or this node's MTUs do not fit each other.",
    }),
  ],
});
