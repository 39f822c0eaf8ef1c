import type { Row } from './page.ts';
import { AUDIT_ONLY, graph, stat } from './panels.ts';
import * as q from './queries.ts';
import { table, worstNodes } from './tables.ts';

const NO_DRIFT = 'None seen. Needs the audit to be on';

const WRONG_HEALTH_PORTS = q.gauge('kube_proxy_health_check_ports_wrong');
const DRIFTED_COUNT = q.perNode(q.select('kube_proxy_dataplane_services', 'state="drifted"'));
const STALE_FLOWS = q.gauge('kube_proxy_conntrack_stale_udp_flows', 'kind');
const FULL_PASS_AGE = q.gauge('kube_proxy_dataplane_last_full_pass_age_seconds');

export const fleetAuditRow = (): Row => ({
  title: 'Dataplane audit',
  onlyFor: 'when the audit is on',
  panels: [
    stat({
      title: 'Nodes audited',
      description: 'Nodes whose kernel is being compared with the API server. On the others, drift would not be seen.',
      width: 4,
      queries: { Nodes: q.countNodes(DRIFTED_COUNT) },
    }),
    stat({
      title: 'Nodes with drift',
      description: 'Audited nodes on which a Service has differed from the API server for longer than the grace.',
      empty: AUDIT_ONLY,
      width: 4,
      color: 'red',
      queries: { Nodes: q.countNodes(`${DRIFTED_COUNT} > 0`, DRIFTED_COUNT) },
    }),
    stat({
      title: 'Nodes with stale UDP flows',
      description: 'Audited nodes on which a UDP flow still in use leads to no serving endpoint.',
      empty: AUDIT_ONLY,
      width: 6,
      color: 'yellow',
      queries: { Nodes: q.countNodes(`${q.perNode(STALE_FLOWS)} > 0`, STALE_FLOWS) },
    }),
    stat({
      title: 'Nodes with a wrong health-check port',
      description: 'Audited nodes on which a health-check NodePort misleads its load balancer.',
      empty: AUDIT_ONLY,
      width: 6,
      color: 'yellow',
      queries: { Nodes: q.countNodes(`${WRONG_HEALTH_PORTS} > 0`, WRONG_HEALTH_PORTS) },
    }),
    stat({
      title: 'Oldest full pass',
      description:
        'The longest that any audited node has gone without comparing every Service. At most 10 minutes is normal.',
      empty: AUDIT_ONLY,
      width: 4,
      unit: 's',
      queries: { Age: `max(${FULL_PASS_AGE})` },
    }),
    worstNodes({
      title: 'Drift by node',
      description: 'The 20 nodes with the most drifted Services.',
      empty: NO_DRIFT,
      width: 12,
      heading: 'Services',
      query: `${DRIFTED_COUNT} > 0`,
    }),
    table({
      title: 'Load balancers being deleted',
      description:
        "The oldest Services that wait for the cloud controller's clean-up finalizer, by the API server's clock.",
      empty: NO_DRIFT,
      width: 12,
      labels: { cluster: 'Cluster', service_name: 'Service' },
      columns: [
        {
          heading: 'Waiting',
          unit: 's',
          query: `max by (${q.CLUSTER}, service_name) (${q.select('kube_proxy_load_balancer_deleting_seconds')})`,
        },
      ],
      sortBy: 'Waiting',
    }),
  ],
});

const audited = { empty: AUDIT_ONLY, width: 8 };

export const nodeAuditRow = (): Row => ({
  title: 'Dataplane audit',
  onlyFor: 'when the audit is on',
  panels: [
    graph({
      ...audited,
      title: 'Services by state',
      description:
        'Settling ones differ, but within the grace. Unrecognised ones have a rule that the audit cannot follow.',
      unit: 'short',
      queries: { '{{state}}': q.gauge('kube_proxy_dataplane_services', 'state') },
    }),
    graph({
      ...audited,
      title: 'Differences',
      description: 'Frontends and backends that have differed from the API server for longer than the grace.',
      unit: 'short',
      queries: { '{{kind}}': q.peak('kube_proxy_dataplane_differences', 'kind') },
    }),
    graph({
      ...audited,
      title: 'Audit ages',
      description: 'A difference counts once it is older than the grace. A full pass ends at least every 10 minutes.',
      unit: 's',
      queries: {
        'oldest difference': q.gauge('kube_proxy_dataplane_oldest_difference_age_seconds'),
        grace: q.gauge('kube_proxy_dataplane_grace_seconds'),
        'last full pass': FULL_PASS_AGE,
      },
    }),
    graph({
      ...audited,
      title: 'Stale UDP flows',
      description: 'Flows still in use that lead to no serving endpoint, or were never translated.',
      unit: 'short',
      queries: { '{{kind}}': q.peak('kube_proxy_conntrack_stale_udp_flows', 'kind') },
    }),
    graph({
      title: 'Wrong health-check NodePorts',
      description: "Those whose answer has contradicted the node's endpoints for longer than the grace.",
      empty: AUDIT_ONLY,
      width: 8,
      unit: 'short',
      queries: { wrong: q.peak('kube_proxy_health_check_ports_wrong') },
    }),
    graph({
      ...audited,
      title: 'Audit memory',
      description: "The audit's copy of the Services and endpoints. At the budget it stops, and drift is unknown.",
      unit: 'bytes',
      queries: {
        used: q.gauge('kube_proxy_audit_memory_bytes'),
        budget: q.gauge('kube_proxy_audit_memory_budget_bytes'),
      },
    }),
  ],
});
