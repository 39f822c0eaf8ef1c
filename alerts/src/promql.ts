// The pieces that the rules share. A word in double underscores is replaced by a setting, here and in the chart.
import type { CollectorName } from '../../src/model/snapshot.ts';
import type { Alert } from './alert.ts';

export const CLUSTER = '__CLUSTER_LABEL__';
export const THRESHOLD = '__THRESHOLD__';

/** What tells one node's alerts from another's. `instance` is there only when `node` is not. */
export const NODE = `${CLUSTER}, node, instance`;

export const UP = 'node:kube_proxy_exporter_up:max';
export const UNSEEN = 'node:kube_proxy_exporter_up:unseen';
export const TARGETS = 'cluster:kube_proxy_exporter_up:count';
export const FAILING = 'node_check:kube_proxy_check_failing:held';
export const DRIFTED = 'node_service:kube_proxy_dataplane_drifted_service:held';
export const BLOCKED = 'node_origin:kube_proxy_service_path_blocked_services:held';
export const QUEUED = 'node:kube_proxy_sync_proxy_rules_last_queued_timestamp_seconds:sum';

/** A node that has had no target for this long is gone for good, and its alerts resolve. */
export const GONE_AFTER = '15m';

/** The exporter's series of this name. */
export function series(name: string, ...matchers: string[]): string {
  return `${name}{${[...matchers, '__SELECTOR__'].join(', ')}}`;
}

/** Seconds, in the one spelling that the lab can find and shorten. */
export function minutes(count: number | string): string {
  return `(${count} * 60)`;
}

export function lines(...parts: string[]): string {
  return parts.join('\n');
}

/** In brackets, indented. */
export function block(...parts: string[]): string {
  return `(\n${lines(...parts).replace(/^/gm, '  ')}\n)`;
}

/**
 * One series a node, whichever pod or address it came from. `instance` is copied before it is dropped, since an old
 * and a new target may differ in nothing else, and label_replace refuses to make twins.
 */
export function perNode(expr: string, ...keep: string[]): string {
  const inner = block(`${expr},`, '"target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"');
  return `max by (${[NODE, ...keep].join(', ')}) (label_replace(label_replace${inner})`;
}

export function firing(alert: string, ...matchers: string[]): string {
  return `ALERTS{${[`alertname="${alert}"`, 'alertstate="firing"', ...matchers].join(', ')}}`;
}

/** The nodes whose exporter does not answer, or cannot read one of these. */
export function outOfSight(...collectors: CollectorName[]): string {
  if (collectors.length === 0) return UNSEEN;
  const success = series('kube_proxy_exporter_collector_success', `collector=~"${collectors.join('|')}"`);
  return lines(UNSEEN, `or ${perNode(`${success} == 0`)}`);
}

interface HeldAlert extends Omit<Alert, 'expr'> {
  readonly raise: string;
  /** Once it fires it goes on firing, with the value -1, for as long as this has its node. */
  readonly holdWhile: string;
  /** The labels of what it is about, where that is not a node. */
  readonly scope?: string;
}

/** An alert that does not resolve merely because its evidence can no longer be read. */
export function held({ raise, holdWhile, scope = NODE, ...alert }: HeldAlert): Alert {
  const identity = alert.per ? `${scope}, ${alert.per}` : scope;
  const holding = block(`-max by (${identity}) (${firing(alert.name)})`, `and on (${scope}) ${block(holdWhile)}`);
  return { ...alert, expr: lines(raise, `or on (${identity}) ${holding}`) };
}
