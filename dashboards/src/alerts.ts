// What Prometheus says is firing. Alerts have no job label, and have an instance label only where they have no node label.
import { CLUSTER, perNode, select } from './queries.ts';

/** The `fault` label tells these from kubernetes-mixin's KubeProxy alerts. */
const OURS = `alertname=~"KubeProxy.+", fault!="", ${CLUSTER}=~"$cluster"`;

export const alerts = (...matchers: string[]): string => `ALERTS{${[OURS, ...matchers].join(', ')}}`;

const FIRING = 'alertstate="firing"';

/** The alerts of the chosen nodes, and those of their clusters, which name no node. */
export const CHOSEN_FIRING = alerts(FIRING, 'node=~"$node|"', 'instance=~"$instance|"');

/** A node that has lost its target still counts, because its alerts keep firing for a while. */
const KNOWN_NODES = `(${perNode(select('up'))} or (${perNode(`last_over_time(${select('up')}[1h])`)}
  unless on (${CLUSTER}, node) ${select('up', 'node!=""')}))`;

/** The nodes that someone is notified about, each with the value 0. */
export function alertedNodes(...matchers: string[]): string {
  // The widespread alert can fire while the alerts of the nodes that it counts are still pending.
  const widespread = alerts(FIRING, 'alertname="KubeProxyFaultWidespread"');
  const notified = (name: string): string =>
    `(${alerts(FIRING, name, ...matchers)} or ${alerts(name, ...matchers)} and on (${CLUSTER}, fault) ${widespread})`;
  return `(0 * ${KNOWN_NODES} and on (${CLUSTER}, node) ${notified('node!=""')}
  or 0 * ${KNOWN_NODES} and on (${CLUSTER}, instance) ${notified('node=""')})`;
}
