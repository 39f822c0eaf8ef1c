import { printable } from '../../lib/text.ts';
import { ExpositionParser, parseNumber, type Sample } from './exposition.ts';
import {
  API_OUTCOMES,
  type ApiOutcome,
  type ByScope,
  type Distribution,
  type Page,
  type SyncScope,
} from '../../model/kube-proxy-facts.ts';
import { reportsPerFamily } from '../versions.ts';

const MOST_BUCKETS = 200;
const MOST_API_HOSTS = 8;

type Take = (page: Page, sample: Sample, scope: SyncScope) => void;

const add =
  (pick: (page: Page, labels: Sample['labels']) => ByScope<number> | undefined): Take =>
  (page, { labels, value }, scope) => {
    const values = pick(page, labels);
    if (values) values[scope] = (values[scope] ?? 0) + value;
  };

// Before 1.33 a time that was never set reads 0.
const stamp =
  (field: 'syncedAt' | 'queuedAt'): Take =>
  (page, { value }, scope) => {
    if (value > 0) page[field][scope] = value;
  };

function distribution(name: string, field: DistributionField): Record<string, Take> {
  const of = (page: Page, scope: SyncScope): Distribution =>
    (page[field][scope] ??= { sum: NaN, count: NaN, buckets: new Map() });
  return {
    [`${name}_sum`]: (page, { value }, scope) => (of(page, scope).sum = value),
    [`${name}_count`]: (page, { value }, scope) => (of(page, scope).count = value),
    [`${name}_bucket`]: (page, { labels, value }, scope) => {
      // The bounds are products of floats: 0.016 may be printed as 0.016000000000000004.
      const bound = Math.round(parseNumber(labels.get('le') ?? 'NaN') * 1e6) / 1e6;
      const { buckets } = of(page, scope);
      if (Number.isFinite(bound) && buckets.size < MOST_BUCKETS) buckets.set(bound, value);
    },
  };
}

function member<Key extends string, Value>(record: Record<Key, Value>, key: string | undefined): Value | undefined {
  return key !== undefined && Object.hasOwn(record, key) ? record[key as Key] : undefined;
}

function outcomeOf(code: string): ApiOutcome {
  if (!/^\d{3}$/.test(code)) return 'connection_error';
  if (code < '400') return 'success';
  const named = member<string, ApiOutcome>({ 401: 'unauthorized', 403: 'forbidden', 429: 'throttled' }, code);
  return named ?? (code < '500' ? 'client_error' : 'server_error');
}

const RULES = 'sync_proxy_rules';

const DISTRIBUTIONS = [
  [`${RULES}_duration_seconds`, 'syncDuration'],
  ['sync_full_proxy_rules_duration_seconds', 'fullSyncDuration'],
  ['sync_partial_proxy_rules_duration_seconds', 'partialSyncDuration'],
  ['network_programming_duration_seconds', 'programmingDuration'],
  ['conntrack_reconciler_sync_duration_seconds', 'reconcilerDuration'],
] as const;
type DistributionField = (typeof DISTRIBUTIONS)[number][1];

/** By name without the prefix, which 1.15's release notes spell `kube_proxy_`. */
const OWN: Record<string, Take> = {
  [`${RULES}_last_timestamp_seconds`]: stamp('syncedAt'),
  [`${RULES}_last_queued_timestamp_seconds`]: stamp('queuedAt'),
  [`${RULES}_iptables_restore_failures_total`]: add((page) => page.syncFailures),
  [`${RULES}_nftables_sync_failures_total`]: add((page) => page.syncFailures),
  [`${RULES}_iptables_partial_restore_failures_total`]: add((page) => page.partialSyncFailures),
  [`${RULES}_nftables_cleanup_failures_total`]: add((page) => page.cleanupFailures),
  [`${RULES}_iptables_total`]: add((page, labels) => member(page.iptablesRules, labels.get('table'))),
  [`${RULES}_no_local_endpoints_total`]: add((page, labels) =>
    member(page.withoutLocalEndpoints, labels.get('traffic_policy')),
  ),
  [`${RULES}_service_changes_total`]: (page, { value }) => (page.changes.service = value),
  [`${RULES}_endpoint_changes_total`]: (page, { value }) => (page.changes.endpoint = value),
  [`${RULES}_service_changes_pending`]: (page, { value }) => (page.pendingChanges.service = value),
  [`${RULES}_endpoint_changes_pending`]: (page, { value }) => (page.pendingChanges.endpoint = value),
  conntrack_reconciler_deleted_entries_total: add((page) => page.reconcilerDeleted),
  iptables_localhost_nodeports_accepted_packets_total: (page, { value }) => (page.localhostNodePortPackets = value),
  iptables_ct_state_invalid_dropped_packets_total: (page, { value }) => (page.invalidDropped = value),
  ...Object.fromEntries(DISTRIBUTIONS.flatMap(([name, field]) => Object.entries(distribution(name, field)))),
};

const GENERIC: Record<string, Take> = {
  kubernetes_build_info(page, { labels }) {
    const version = labels.get('git_version') ?? labels.get('gitVersion');
    if (version) page.version = printable(version, 64);
  },
  rest_client_requests_total(page, { labels, value }) {
    const outcome = outcomeOf(labels.get('code') ?? '');
    page.apiRequests[outcome] += value;
    if (labels.get('method') === 'GET') page.apiGets[labels.get('code') === '404' ? 'not_found' : outcome] += value;
    const host = labels.get('host');
    if (host && page.apiHosts.length < MOST_API_HOSTS && !page.apiHosts.includes(host)) page.apiHosts.push(host);
  },
  process_start_time_seconds: (page, { value }) => (page.process.startedAt = value),
  process_cpu_seconds_total: (page, { value }) => (page.process.cpuSeconds = value),
  process_resident_memory_bytes: (page, { value }) => (page.process.residentBytes = value),
};

// A kube-proxy of its own registers some apiserver_ series too, but never these.
const OTHER_COMPONENTS = [
  'apiserver_request_total',
  'kubelet_node_name',
  'kubelet_running_pods',
  'kubelet_runtime_operations_total',
];
const OWN_PREFIX = /^kube_?proxy_/;
const PREFIXES = ['kubeproxy_', 'kube_proxy_sync_', ...Object.keys(GENERIC), ...OTHER_COMPONENTS];

function emptyPage(): Page {
  const noRequests = (): Page['apiRequests'] =>
    Object.fromEntries(API_OUTCOMES.map((outcome) => [outcome, 0])) as Page['apiRequests'];
  return {
    shared: false,
    perFamily: false,
    syncedAt: {},
    unusableSyncTime: {},
    queuedAt: {},
    syncFailures: {},
    partialSyncFailures: {},
    cleanupFailures: {},
    syncDuration: {},
    fullSyncDuration: {},
    partialSyncDuration: {},
    programmingDuration: {},
    reconcilerDuration: {},
    reconcilerDeleted: {},
    changes: {},
    pendingChanges: {},
    iptablesRules: { nat: {}, filter: {} },
    withoutLocalEndpoints: { internal: {}, external: {} },
    apiRequests: noRequests(),
    apiGets: { ...noRequests(), not_found: 0 },
    apiHosts: [],
    process: {},
  };
}

/** Reads kube-proxy's /metrics as it arrives. Throws on a page that is malformed, cut short or someone else's. */
export class PageReader {
  readonly #page = emptyPage();
  readonly #parser = new ExpositionParser(PREFIXES, (sample) => this.#take(sample));
  readonly #spoiled = new Set<`${DistributionField} ${SyncScope}`>();
  #isKubeProxy = false;
  #hasSharedStamp = false;

  write(chunk: Buffer): void {
    this.#parser.write(chunk);
  }

  end(): Page {
    this.#parser.end();
    if (!this.#isKubeProxy) throw new SyntaxError("the page has none of kube-proxy's metrics");
    const page = this.#page;
    for (const [, field] of DISTRIBUTIONS) {
      for (const [scope, { sum, count }] of Object.entries(page[field]) as [SyncScope, Distribution][]) {
        if (this.#spoiled.has(`${field} ${scope}`)) delete page[field][scope];
        else if (Number.isNaN(sum + count)) {
          throw new SyntaxError('the page is cut short: a histogram lacks its sum or count');
        }
      }
    }
    page.perFamily = !this.#hasSharedStamp && (page.perFamily || reportsPerFamily(page.version));
    if (/\+k3s/.test(page.version ?? '')) page.shared = true;
    return page;
  }

  #take(sample: Sample): void {
    const { name, labels, value } = sample;
    // This exporter's own page has the sync timestamp too, but nothing in kube-proxy's usual spelling.
    if (name === 'kube_proxy_sync_failures_total') throw new SyntaxError("the page is this exporter's");
    const page = this.#page;
    if (OTHER_COMPONENTS.includes(name)) page.shared = true;
    const ownName = name.replace(OWN_PREFIX, '');
    const take = member(ownName === name ? GENERIC : OWN, ownName);
    if (!take) return;
    const family = labels.get('ip_family');
    const scope = family === 'IPv4' || family === 'IPv6' ? family : 'shared';
    this.#isKubeProxy ||= ownName !== name;
    this.#hasSharedStamp ||= scope === 'shared' && ownName === `${RULES}_last_timestamp_seconds`;
    page.perFamily ||= scope !== 'shared';
    // An offset between clocks can make the sum of programming latencies negative.
    const signed = ownName === 'network_programming_duration_seconds_sum';
    if (Number.isFinite(value) && (value >= 0 || signed)) take(page, sample, scope);
    else this.#leaveOut(ownName, scope);
  }

  /** An impossible value costs its own series, or its histogram. It is noted where a gap would mean something else. */
  #leaveOut(name: string, scope: SyncScope): void {
    if (name === `${RULES}_last_timestamp_seconds`) this.#page.unusableSyncTime[scope] = true;
    if (name === 'process_start_time_seconds') this.#page.process.startedAt = 0;
    for (const [prefix, field] of DISTRIBUTIONS) if (name.startsWith(prefix)) this.#spoiled.add(`${field} ${scope}`);
  }
}
