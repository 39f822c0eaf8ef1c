// Pieces of Prometheus templates, for descriptions.
import type { Check } from '../../src/model/check.ts';
import { CLUSTER } from './promql.ts';

export const THE_NODE = '{{ or $labels.node $labels.instance }}';
export const THE_CLUSTER = `{{ with $labels.${CLUSTER} }}cluster {{ . }}{{ else }}the cluster{{ end }}`;
export const PERCENT = '{{ $value | humanizePercentage }}';
export const ROUNDED = '{{ printf "%.0f" $value }}';
export const UNCONFIRMED = 'This is the last that was seen: the node cannot be judged at present.';

/** The text for whichever key a value has. */
export function choose(value: string, texts: Readonly<Record<string, string>>, otherwise: string): string {
  const branches = Object.entries(texts).map(([key, text]) => `if eq ${value} ${JSON.stringify(key)} }}${text}`);
  return `{{ ${branches.join('{{ else ')}{{ else }}${otherwise}{{ end }}`;
}

/** A check's reason in words. Reasons that differ only in the name they quote share one text. */
export function cause(check: Check, reason = '$labels.reason'): string {
  const unnamed = `the check ${check.id} fails`;
  const patterns = new Set(Object.entries(check.reasons).map(([key, text]) => text.replace(key, '{{ . }}')));
  const [pattern] = patterns;
  if (patterns.size === 1) return `{{ with ${reason} }}${pattern}{{ else }}${unnamed}{{ end }}`;
  return choose(reason, check.reasons, unnamed);
}

/** A sentence about the alert's value, which a held alert does not have. */
export function measured(sentence: string): string {
  return `{{ if ge $value 0.0 }}${sentence}{{ else }}${UNCONFIRMED}{{ end }}`;
}

/** Runs a query in which each %q stands for one of the alert's labels. */
export function query(promql: string, ...labels: string[]): string {
  return `printf \`${promql}\` ${labels.map((label) => `$labels.${label}`).join(' ')} | query`;
}
