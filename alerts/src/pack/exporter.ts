// Nodes that nobody is watching. None of these pages: traffic may well be fine.
import { CHECKS } from '../../../src/checks/all.ts';
import type { Alert } from '../alert.ts';
import { block, CLUSTER, held, lines, NODE, outOfSight, perNode, series, TARGETS, UP } from '../promql.ts';
import { THE_CLUSTER, THE_NODE, UNCONFIRMED } from '../wording.ts';
import { CUT_OFF, NOT_SYNCING } from './causes.ts';

const nodes = (name: string, matchers: string): string => `${name}{${matchers}, __KUBE_STATE_METRICS_SELECTOR__}`;
const ready = nodes('kube_node_status_condition', 'condition="Ready", status="true"');
const ON_NODE = `on (${CLUSTER}, node)`;
const knownClusters = `last_over_time(${TARGETS}[6h])`;

// kube-proxy not answering is kube_proxy_down.
const broken = `${series('kube_proxy_exporter_collector_success', 'collector!="kubeproxy"')} == 0`;
const mereInfo = CHECKS.filter(({ severity }) => severity === 'info').map(({ id }) => id);

export const exporterAlerts: readonly Alert[] = [
  held({
    name: 'KubeProxyExporterDown',
    causedBy: CUT_OFF,
    severity: 'warning',
    for: '10m',
    firesWhen: 'Prometheus cannot scrape an exporter',
    summary: 'kube-proxy-exporter does not answer.',
    description: `Prometheus cannot scrape the exporter on ${THE_NODE}, so new faults there go unseen.`,
    raise: `${UP} == 0`,
    holdWhile: outOfSight(),
  }),
  {
    name: 'KubeProxyExporterAbsent',
    severity: 'warning',
    for: '10m',
    firesWhen: 'Prometheus has no exporter among its targets, or none in a cluster that had some in the last 6 hours',
    summary: 'Prometheus has no kube-proxy-exporter to scrape.',
    description: `Prometheus has no exporter target in ${THE_CLUSTER}, so no node is watched. The DaemonSet or its monitor is gone, or the job selector does not match.`,
    expr: lines(
      `max by (${CLUSTER}) (${knownClusters} unless ${TARGETS})`,
      `or (max by (${CLUSTER}) (absent(${series('up')})) unless on () ${knownClusters})`,
    ),
  },
  held({
    name: 'KubeProxyExporterMissing',
    severity: 'warning',
    for: '15m',
    firesWhen:
      'kube-state-metrics knows a Ready node that has no exporter target, and is not Windows, Fargate or a virtual kubelet',
    summary: 'A node has no kube-proxy-exporter.',
    description: `${THE_NODE} could run the exporter, but Prometheus has no target there, so its faults go unseen.`,
    raise: block(
      `max by (${CLUSTER}, node) (${ready} == 1)`,
      `unless ${ON_NODE} ${UP}`,
      `unless ${ON_NODE} ${nodes('kube_node_info', 'os_image=~"(?i).*windows.*"')}`,
      `unless ${ON_NODE} ${nodes('kube_node_info', 'node=~"fargate-.*|virtual-(kubelet|node).*"')}`,
      `unless ${ON_NODE} ${nodes('kube_node_spec_taint', 'key="eks.amazonaws.com/compute-type", value="fargate"')}`,
      `unless ${ON_NODE} ${nodes('kube_node_spec_taint', 'key="virtual-kubelet.io/provider"')}`,
      // Targets that have no node label cannot be matched with nodes.
      `and on (${CLUSTER}) ${UP}{node!=""}`,
    ),
    holdWhile: `max by (${CLUSTER}, node) (${ready} == 0) unless ${ON_NODE} ${UP}`,
  }),
  held({
    name: 'KubeProxyExporterBlind',
    causedBy: CUT_OFF,
    severity: 'warning',
    for: '10m',
    firesWhen: 'a collector that is turned on fails or is denied',
    summary: 'kube-proxy-exporter cannot read one of its sources.',
    description:
      `The exporter on ${THE_NODE} cannot read its {{ $labels.collector }} source, so the checks that need it are blind. ` +
      `{{ if lt $value 0.0 }}${UNCONFIRMED}{{ else if gt $value 0.0 }}It lacks a capability or a permission.{{ else }}The read fails; its log says why.{{ end }}`,
    raise: perNode(lines(series('kube_proxy_exporter_collector_denied'), `or ${broken}`), 'collector'),
    per: 'collector',
    holdWhile: outOfSight(),
  }),
  held({
    name: 'KubeProxyCheckUndecided',
    causedBy: [...CUT_OFF, ...NOT_SYNCING, 'KubeProxyExporterDown', 'KubeProxyExporterBlind'],
    severity: 'warning',
    for: '30m',
    firesWhen: 'a critical or warning check stays unknown while kube-proxy answers',
    summary: 'A check has long been undecided.',
    description: `The check {{ $labels.check }} cannot be decided on ${THE_NODE}, so that fault would go unseen. The exporter's report says what it lacks.`,
    raise: lines(
      perNode(`${series('kube_proxy_check_unknown', `check!~"${mereInfo.join('|')}"`)} == 1`, 'check'),
      `and on (${NODE}) ${perNode(`${series('kube_proxy_up')} == 1`)}`,
    ),
    per: 'check',
    holdWhile: outOfSight('kubeproxy'),
  }),
];
