import { tracksInUse, waitMs } from '../proxy/syncs.ts';
import { FAMILIES } from '../lib/ip.ts';
import { isFamilyInUse } from '../proxy/families.ts';
import type { ByScope, Page, SyncScope } from '../model/kube-proxy-facts.ts';
import { factsOf } from '../model/reading.ts';
import { byLabel, type Emit, type Labels, type Metric, metric, type MetricInput } from '../model/metric.ts';

const familyLabel = (scope: string): Labels => ({ ip_family: scope === 'shared' ? undefined : scope });

function emitByScope<Value>(emit: Emit<Value>, values: ByScope<Value>, labels?: Labels): void {
  for (const [scope, value] of Object.entries(values)) emit(value, { ...labels, ...familyLabel(scope) });
}

function fromPage<Value>(collect: (page: Page, emit: Emit<Value>) => void) {
  return ({ snapshot }: MetricInput, emit: Emit<Value>): void => {
    if (snapshot.kubeproxy.state === 'ok') collect(snapshot.kubeproxy.facts.page, emit);
  };
}

function byScope<Value>(pick: (page: Page) => ByScope<Value>) {
  return fromPage<Value>((page, emit) => emitByScope(emit, pick(page)));
}

function perFamilyAnd(
  name: string,
  label: string,
  help: string,
  pick: (page: Page) => Record<string, ByScope<number>>,
): Metric {
  const collect = fromPage<number>((page, emit) => {
    for (const [key, values] of Object.entries(pick(page))) emitByScope(emit, values, { [label]: key });
  });
  return metric(name, [label, 'ip_family'], help, collect);
}

/** From 1.33 a failure counter appears at 1, and increase() would miss that first failure. */
function failures(name: string, field: Extract<keyof Page, `${string}Failures`>, help: string): Metric {
  const collect = fromPage<number>((page, emit) => {
    const scopes: readonly SyncScope[] = page.perFamily ? FAMILIES : ['shared'];
    for (const scope of scopes) emit(page[field][scope] ?? 0, familyLabel(scope));
  });
  return metric(name, ['ip_family'], help, collect);
}

export const SYNC_METRICS: readonly Metric[] = [
  metric(
    'kube_proxy_sync_proxy_rules_last_timestamp_seconds',
    ['ip_family'],
    "When the last good sync ended, by the node's clock. It does not move on a healthy idle node. Absent before the first sync.",
    byScope((page) => page.syncedAt),
  ),
  metric(
    'kube_proxy_sync_proxy_rules_last_queued_timestamp_seconds',
    ['ip_family'],
    "When a change last asked for a sync, by the node's clock. From 1.19.",
    byScope((page) => page.queuedAt),
  ),
  metric(
    'kube_proxy_sync_wait_seconds',
    ['ip_family'],
    'A lower bound on how long the oldest change has waited for a sync, in each family in use. 0 when none is waiting.',
    (input, emit) => {
      const facts = factsOf(input.snapshot.kubeproxy);
      const { run } = input.history;
      if (!facts || !run) return;
      for (const [scope, track] of tracksInUse(input, run)) {
        emit(waitMs(input, run, facts, scope, track) / 1000, familyLabel(scope));
      }
    },
  ),
  metric(
    'kube_proxy_sync_age_seconds',
    ['ip_family'],
    'Time since the last good sync, measured on the node, in each family in use. Up to an hour is normal when idle.',
    (input, emit) => {
      const { run } = input.history;
      if (input.snapshot.kubeproxy.state !== 'ok' || !run) return;
      for (const [scope, { syncedAt }] of tracksInUse(input, run)) {
        emit(syncedAt === undefined ? undefined : (input.now - syncedAt) / 1000, familyLabel(scope));
      }
    },
  ),
  metric(
    'kube_proxy_family_in_use',
    ['ip_family'],
    "Whether the address family is the node's primary one, or has a proxier and either pods or Services. Absent when that is not known.",
    (input, emit) => {
      if (!input.history.lastKnown) return;
      for (const family of FAMILIES) emit(isFamilyInUse(input, family), { ip_family: family });
    },
  ),
  {
    name: 'kube_proxy_sync_duration_seconds',
    type: 'histogram',
    labels: ['ip_family'],
    bounds: [0.016, 0.064, 0.128, 0.256, 0.512, 1.024, 2.048, 4.096, 8.192, 16.384],
    help: "How long syncs took, failed ones too. kube-proxy's buckets end at 16 s, so alert on the mean.",
    collect: byScope((page) => page.syncDuration),
  },
  {
    name: 'kube_proxy_sync_kind_duration_seconds',
    type: 'summary',
    labels: ['kind', 'ip_family'],
    help: 'How long full and partial syncs took. From 1.28, not in IPVS mode.',
    collect: fromPage((page, emit) => {
      emitByScope(emit, page.fullSyncDuration, { kind: 'full' });
      emitByScope(emit, page.partialSyncDuration, { kind: 'partial' });
    }),
  },
  {
    name: 'kube_proxy_network_programming_duration_seconds',
    type: 'histogram',
    labels: ['ip_family'],
    bounds: [0.25, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300],
    help: "Time from a pod or Service change to its rules being in place. It includes any offset between the node's and the control plane's clocks.",
    collect: byScope((page) => page.programmingDuration),
  },
  failures('kube_proxy_sync_failures_total', 'syncFailures', 'Syncs in which iptables-restore or nft failed.'),
  failures(
    'kube_proxy_sync_partial_failures_total',
    'partialSyncFailures',
    'Partial iptables restores that failed and forced a full one.',
  ),
  failures(
    'kube_proxy_sync_cleanup_failures_total',
    'cleanupFailures',
    'Failed attempts to delete stale nftables chains.',
  ),
  byLabel(
    'kube_proxy_changes_total',
    'resource',
    'Events that kube-proxy got for each resource (service, endpoint). Its own 15-minute resync counts too.',
    ({ snapshot }) => factsOf(snapshot.kubeproxy)?.page.changes,
  ),
  byLabel(
    'kube_proxy_changes_pending',
    'resource',
    'Changes that no sync has picked up. A failed sync picks them up too.',
    ({ snapshot }) => factsOf(snapshot.kubeproxy)?.page.pendingChanges,
  ),
  perFamilyAnd(
    'kube_proxy_iptables_rules',
    'table',
    'Rules that kube-proxy says it owns. iptables mode, from 1.21.',
    (page) => page.iptablesRules,
  ),
  perFamilyAnd(
    'kube_proxy_services_without_local_endpoints',
    'traffic_policy',
    'Service ports with a Local traffic policy (internal, external) and no endpoint on this node. From 1.24.',
    (page) => page.withoutLocalEndpoints,
  ),
  {
    name: 'kube_proxy_conntrack_reconciler_duration_seconds',
    type: 'summary',
    labels: ['ip_family'],
    help: 'How long kube-proxy took to clear stale UDP flows. From 1.33.',
    collect: byScope((page) => page.reconcilerDuration),
  },
  metric(
    'kube_proxy_conntrack_reconciler_deleted_entries_total',
    ['ip_family'],
    'Stale UDP flows that kube-proxy deleted. From 1.33.',
    byScope((page) => page.reconcilerDeleted),
  ),
];
