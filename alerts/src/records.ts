// The recording rules about nodes and checks. They give every node one identity, and keep its last known state.
import { block, CLUSTER, GONE_AFTER, lines, MEMORY, NODE, NODE_LABELS, perNode, series } from './promql.ts';

export interface Recording {
  readonly record: string;
  readonly meaning: string;
  readonly expr: string;
}

export const UP = 'node:kube_proxy_exporter_up:max';
export const UNSEEN = 'node:kube_proxy_exporter_up:unseen';
export const TARGETS = 'cluster:kube_proxy_exporter_up:count';
export const CAUSE_SEEN = 'node_check:kube_proxy_check_cause:seen';
export const ELIGIBLE = 'node:kube_proxy_exporter_eligible:ready';
export const POD_READY = 'node:kube_proxy_exporter_pod:ready';
const REASON_SEEN = 'node_check:kube_proxy_check_reason:seen';
const FAILING = 'node_check:kube_proxy_check_failing:held';
const DRIFT_SEEN = 'node_service:kube_proxy_dataplane_drifted_service:seen';

/** The names of the exporter's DaemonSets, as the chart and the manifests make them. */
export const DAEMON_SETS = '.*kube-proxy-exporter.*';

const CHECK = `${NODE}, check`;
const ON_NODE = `on (${CLUSTER}, node)`;
const up = series('up');
const failing = series('kube_proxy_check_failing');
const reason = series('kube_proxy_check_reason');
const drifted = perNode(series('kube_proxy_dataplane_drifted_service'), 'service_name', 'problem');
const lastDrift = `max by (${NODE_LABELS}, service_name, problem) (max_over_time(${DRIFT_SEEN}[${MEMORY}]))`;

/** With the time as their value, the newest of several series can be found later. */
const seenNow = (expr: string): string => `time() + 0 * ${expr}`;

export const ofNodes = (name: string, matchers: string): string =>
  `${name}{${matchers}, __KUBE_STATE_METRICS_SELECTOR__}`;
export const NODE_READY = ofNodes('kube_node_status_condition', 'condition="Ready", status="true"');

const pods = `kube_pod_info{created_by_kind="DaemonSet", created_by_name=~"${DAEMON_SETS}", node!=""}`;

export const RECORDINGS: readonly Recording[] = [
  { record: UP, meaning: "Whether the node's exporter answers", expr: perNode(up) },
  {
    record: UNSEEN,
    meaning: `Present while it does not, until the node has had no target for ${GONE_AFTER}`,
    expr: lines(perNode(`last_over_time(${up}[${GONE_AFTER}])`), `unless on (${NODE}) ${perNode(`${up} == 1`)}`),
  },
  { record: TARGETS, meaning: 'Nodes that have a target', expr: `count by (${CLUSTER}) ${block(perNode(up))}` },
  {
    record: CAUSE_SEEN,
    meaning: "The time, while a check's fault stands, with its cause in words",
    expr: seenNow(perNode(series('kube_proxy_check_cause'), 'check, reason, cause')),
  },
  {
    record: REASON_SEEN,
    meaning: 'The time, while a check fails, with its reason. It has no reason once the check passes again',
    expr: seenNow(
      perNode(
        lines(reason, `or ${failing} == 0 and on (${CLUSTER}, node, check) last_over_time(${reason}[${MEMORY}])`),
        'check, reason, severity',
      ),
    ),
  },
  {
    record: FAILING,
    meaning: '1 while a check fails; 0, with the last reason, while it has not been seen to pass since',
    expr: lines(
      `topk by (${CHECK}) (1, ${perNode(lines(reason, `or ignoring (reason, severity) ${failing} == 1`), 'check, reason, severity')})`,
      `or on (${CHECK}) 0 * max by (${NODE_LABELS}, check, reason, severity) ${block(
        `topk by (${CHECK}) (1, max_over_time(${REASON_SEEN}[${MEMORY}]))`,
        `and max_over_time(${REASON_SEEN}{reason!=""}[${MEMORY}])`,
        `and on (${NODE}) last_over_time(${UP}[${GONE_AFTER}])`,
      )}`,
    ),
  },
  { record: DRIFT_SEEN, meaning: 'The time, while a Service has drifted', expr: seenNow(drifted) },
  {
    record: 'node_service:kube_proxy_dataplane_drifted_service:held',
    meaning: 'The drifted Services, or the last ones while the check has not been seen to pass since',
    expr: lines(
      drifted,
      `or on (${NODE}) 1 + 0 * ${block(
        lastDrift,
        `== on (${NODE}) group_left () max by (${NODE}) (max_over_time(${DRIFT_SEEN}[${MEMORY}]))`,
        `and on (${NODE}) ${FAILING}{check="dataplane_drift"}`,
      )}`,
    ),
  },
  {
    record: 'node:kube_proxy_sync_proxy_rules_last_queued_timestamp_seconds:sum',
    meaning: 'A number that changes whenever kube-proxy hears of a change',
    expr: perNode(`sum without (ip_family) (${series('kube_proxy_sync_proxy_rules_last_queued_timestamp_seconds')})`),
  },
  {
    record: ELIGIBLE,
    meaning: 'The Ready nodes that kube-state-metrics knows, other than Windows, Fargate and virtual kubelets',
    expr: lines(
      `max by (${CLUSTER}, node) (${NODE_READY} == 1)`,
      `unless ${ON_NODE} ${ofNodes('kube_node_info', 'os_image=~"(?i).*windows.*"')}`,
      `unless ${ON_NODE} ${ofNodes('kube_node_info', 'node=~"fargate-.*|virtual-(kubelet|node).*"')}`,
      `unless ${ON_NODE} ${ofNodes('kube_node_spec_taint', 'key="eks.amazonaws.com/compute-type", value="fargate"')}`,
      `unless ${ON_NODE} ${ofNodes('kube_node_spec_taint', 'key="virtual-kubelet.io/provider"')}`,
    ),
  },
  {
    record: POD_READY,
    meaning: "Whether the exporter's pod on a node is ready, as kube-state-metrics sees it",
    expr: `max by (${CLUSTER}, node) ${block(
      `${pods} unless on (${CLUSTER}, namespace, pod) kube_pod_status_ready{condition="true"} == 0`,
      `or 0 * ${pods}`,
    )}`,
  },
];
