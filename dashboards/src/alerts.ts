// What Prometheus says is firing. Alerts have no job label, and have an instance label only where they have no node label.
import { CLUSTER, gauge, perNode, relabel, select } from './queries.ts';

/** The `fault` label tells these from kubernetes-mixin's KubeProxy alerts. */
const OURS = `alertname=~"KubeProxy.+", fault!="", ${CLUSTER}=~"$cluster"`;

const alerts = (...matchers: string[]): string => `ALERTS{${[OURS, ...matchers].join(', ')}}`;

const FIRING = 'alertstate="firing"';

/** The alerts of the chosen nodes, and those of their clusters, which name no node. */
export const CHOSEN_FIRING = alerts(FIRING, 'node=~"$node|"', 'instance=~"$instance|"');

/** A node that has lost its target still counts, because its alerts keep firing for a while. */
const KNOWN_NODES = `(${gauge('up')} or (${perNode(`last_over_time(${select('up')}[1h])`)}
  unless on (${CLUSTER}, node) ${select('up', 'node!=""')}))`;

/** The widespread alert can fire while the alerts of the nodes that it counts are still pending. */
const NOTIFIED = `${alerts(FIRING)}
  or ${alerts()} and on (${CLUSTER}, fault) ${alerts(FIRING, 'alertname="KubeProxyFaultWidespread"')}`;

/** These alerts say that something cannot be seen, and not that it is broken. */
const CANNOT_SEE = 'KubeProxy(Exporter.+|CheckUndecided)';

/** Adds the label `name`, by which an alert and a target of one node can be matched. */
const named = (query: string): string =>
  relabel(relabel(query, 'name', '$1', 'instance'), 'name', '$1', 'node', '(.+)');

/** The nodes that someone is notified about, each with the code of its worst alert. */
export function alertedNodes(codes: Record<'critical' | 'warning' | 'unknown', number>): string {
  const graded = relabel(relabel(NOTIFIED, 'grade', '$1', 'severity'), 'grade', 'unknown', 'alertname', CANNOT_SEE);
  const byGrade = Object.entries(codes).map(([grade, code]) => relabel(`vector(${code})`, 'grade', grade, 'grade'));
  const worst = `max by (${CLUSTER}, name) (${named(graded)} * on (grade) group_left () (${byGrade.join(' or ')}))`;
  return `0 * ${named(KNOWN_NODES)} + on (${CLUSTER}, name) group_left () ${worst}`;
}
