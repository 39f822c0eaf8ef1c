// The pieces that the rules share. A word in double underscores is replaced by a setting, here and in the chart.
import type { CollectorName } from '../../src/model/snapshot.ts';

export const CLUSTER = '__CLUSTER_LABEL__';
export const THRESHOLD = '__THRESHOLD__';
export const FOR_SECONDS = '__FOR_SECONDS__';

/** What tells one node from another in alerts and recorded series. `instance` is there only when `node` is not. */
export const NODE = `${CLUSTER}, node, instance`;
/** The same with the target labels that the operator keeps. */
export const NODE_LABELS = `${NODE}__KEEP_LABELS__`;
/** The nodes that are meant to be alike. */
export const POOL = `${CLUSTER}__KEEP_LABELS__`;
/** What tells one exporter's own series from another's. */
export const TARGET = `${CLUSTER}, instance`;

/** A node that has had no target for this long is gone for good, and its alerts resolve. */
export const GONE_AFTER = '15m';
/** How long the rules remember a node that cannot be seen. */
export const MEMORY = '6h';

/** The exporter's series of this name. */
export function series(name: string, ...matchers: string[]): string {
  return `${name}{${[...matchers, '__SELECTOR__'].join(', ')}}`;
}

export function oneOf(label: string, values: readonly string[]): string {
  return `${label}${values.length > 1 ? '=~' : '='}"${values.join('|')}"`;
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
  return `max by (${[NODE_LABELS, ...keep].join(', ')}) (label_replace(label_replace${inner})`;
}

/** The exporters that cannot read one of these. */
export function unread(...collectors: CollectorName[]): string {
  return `${series('kube_proxy_exporter_collector_success', oneOf('collector', collectors))} == 0`;
}
