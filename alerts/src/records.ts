// The recording rules. They give every node one identity, and remember what was wrong while it cannot be seen.
import {
  block,
  BLOCKED,
  CLUSTER,
  DRIFTED,
  FAILING,
  GONE_AFTER,
  lines,
  NODE,
  perNode,
  QUEUED,
  series,
  TARGETS,
  UNSEEN,
  UP,
} from './promql.ts';

export interface Recording {
  readonly record: string;
  readonly meaning: string;
  readonly expr: string;
}

const CHECK = `${NODE}, check`;
const failing = series('kube_proxy_check_failing');

/** Its own past is looked up over minutes, since a restart can make a check pass briefly before it turns unknown. */
const remembered = (record: string, identity: string): string =>
  `(${record} or on (${identity}) last_over_time(${record}[5m]))`;

export const RECORDINGS: readonly Recording[] = [
  { record: UP, meaning: "Whether the node's exporter answers", expr: perNode(series('up')) },
  {
    record: UNSEEN,
    meaning: `Present while it does not, until the node has had no target for ${GONE_AFTER}`,
    expr: `last_over_time(${UP}[${GONE_AFTER}]) unless ${UP} == 1`,
  },
  { record: TARGETS, meaning: 'Nodes that have a target', expr: `count by (${CLUSTER}) (${UP})` },
  {
    record: FAILING,
    meaning: '1 while a check fails; 0, with the last reason, while it has not been seen to pass since',
    expr: `topk by (${CHECK}) ${block(
      '1,',
      perNode(series('kube_proxy_check_reason'), 'check', 'reason', 'severity'),
      `or on (${CHECK}) ${perNode(`${failing} == 1`, 'check')}`,
      `or on (${CHECK}) ${block(
        `0 * ${remembered(FAILING, CHECK)}`,
        // Narrowed first, so that a healthy fleet's series are not all relabelled.
        `unless on (${CHECK}) ${perNode(`${failing} == 0 and on (check) last_over_time(${FAILING}[5m])`, 'check')}`,
        `and on (${NODE}) ${block(`${UP} or ${UNSEEN}`, `or ${perNode(`${series('kube_proxy_check_unknown')} == 1`)}`)}`,
      )}`,
    )}`,
  },
  {
    record: DRIFTED,
    meaning: 'The drifted Services, kept in the same way',
    expr: lines(
      perNode(series('kube_proxy_dataplane_drifted_service'), 'service_name', 'problem'),
      `or on (${NODE}) ${block(remembered(DRIFTED, NODE), `and on (${NODE}) ${FAILING}{check="dataplane_drift"}`)}`,
    ),
  },
  {
    record: BLOCKED,
    meaning: 'What blocks the paths to Services, kept in the same way',
    expr: lines(
      perNode(series('kube_proxy_service_path_blocked_services'), 'origin', 'services', 'obstacle'),
      `or on (${NODE}) ${block(remembered(BLOCKED, NODE), `and on (${NODE}) ${FAILING}{check="service_path_blocked"}`)}`,
    ),
  },
  {
    record: QUEUED,
    meaning: 'A number that changes whenever kube-proxy hears of a change',
    // The larger of the two families' stamps would stand still after the node's clock was set back.
    expr: perNode(`sum without (ip_family) (${series('kube_proxy_sync_proxy_rules_last_queued_timestamp_seconds')})`),
  },
];
