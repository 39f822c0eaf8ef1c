// The description of a check's alert: the node, the cause and the impact.
import type { Problem } from '../../../src/model/audit-facts.ts';
import type { Check, CheckAlert } from '../../../src/model/check.ts';
import { CLUSTER, DRIFTED } from '../promql.ts';
import { cause, choose, query, THE_NODE } from '../wording.ts';

type Sentence = (node: string, reason: string) => string;

const USUAL_OPENING: Sentence = (node, reason) => `On ${node}, ${reason}.`;

/** For the checks whose reasons do not make a sentence by themselves. */
const OPENINGS: Readonly<Record<string, Sentence>> = {
  kube_proxy_down: (node, reason) => `kube-proxy on ${node} is down: ${reason}.`,
  api_unreachable: (node, reason) => `kube-proxy on ${node} cannot read from the API server: ${reason}.`,
  strict_arp_unwanted: (node, reason) => `Strict ARP is declared off on ${node}, but ${reason}.`,
  dataplane_drift: (node, reason) => `In the kernel, ${reason} on ${node}.`,
};

export function opening({ id }: Check, node: string, reason: string): string {
  return (OPENINGS[id] ?? USUAL_OPENING)(node, reason);
}

const PREDICATES: Record<Problem, string> = {
  no_backends: 'has no backends',
  missing_frontend: 'is not programmed',
  stale_backend: 'leads to a wrong backend',
  missing_backend: 'lacks a backend',
  leftover_frontend: 'is still programmed at an old address',
};

function driftedServices(otherwise: string): string {
  const driftedHere = query(`${DRIFTED}{${CLUSTER}=%q, node=%q, instance=%q}`, CLUSTER, 'node', 'instance');
  const each = `{{ .Labels.service_name }} ${choose('.Labels.problem', PREDICATES, 'differs')}`;
  const list = `{{ range $index, $_ := . }}{{ if $index }}, {{ end }}${each}{{ end }}`;
  return `{{ with ${driftedHere} | sortByLabel "service_name" }}${list} on ${THE_NODE}.{{ else }}${otherwise}{{ end }}`;
}

export function describeCheck(check: Check & { readonly alert: CheckAlert }): string {
  const sentence = opening(check, THE_NODE, cause(check));
  return `${check.id === 'dataplane_drift' ? driftedServices(sentence) : sentence} ${check.alert.impact}`;
}
