// The description of a check's alert: the node, the cause and the impact.
import type { Problem } from '../../../src/model/audit-facts.ts';
import type { Check, CheckAlert } from '../../../src/model/check.ts';
import { CLIENTS } from '../../../src/checks/service-path-blocked.ts';
import { BLOCKED, CLUSTER, DRIFTED } from '../promql.ts';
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
  load_balancer_open: 'leaves its load balancer open',
  allowed_source_blocked: 'blocks allowed clients',
  wrong_masquerade: 'is masqueraded wrongly',
  missing_hairpin: 'lacks a hairpin rule',
  missing_pod_bypass: 'applies its external Local policy to pods',
  wrong_affinity: 'has the wrong session affinity',
  leftover_frontend: 'is still programmed at an old address',
};

const onThisNode = (record: string): string =>
  query(`${record}{${CLUSTER}=%q, node=%q, instance=%q}`, CLUSTER, 'node', 'instance');

function driftedServices(otherwise: string): string {
  const each = `{{ .Labels.service_name }} ${choose('.Labels.problem', PREDICATES, 'differs')}`;
  const list = `{{ range $index, $_ := . }}{{ if $index }}, {{ end }}${each}{{ end }}`;
  return `{{ with ${onThisNode(DRIFTED)} | sortByLabel "service_name" }}${list} on ${THE_NODE}.{{ else }}${otherwise}{{ end }}`;
}

function blockedPaths(sentence: string): string {
  const each = `{{ .Labels.services }} cannot be reached from ${choose('.Labels.origin', CLIENTS, 'this node')}. {{ .Labels.obstacle }}`;
  return `${sentence}{{ range ${onThisNode(BLOCKED)} | sortByLabel "origin" }} ${each}{{ end }}`;
}

/** For the checks whose alert names what is affected. Each takes the sentence that gives only the reason. */
const PARTICULARS: Readonly<Record<string, (sentence: string) => string>> = {
  dataplane_drift: driftedServices,
  service_path_blocked: blockedPaths,
};

export function describeCheck(check: Check & { readonly alert: CheckAlert }): string {
  const sentence = opening(check, THE_NODE, cause(check));
  return `${PARTICULARS[check.id]?.(sentence) ?? sentence} ${check.alert.impact}`;
}
