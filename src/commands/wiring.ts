import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import type { Logger } from 'pino';
import type { History } from '../model/history.ts';
import type { Judging } from '../engine/assess.ts';
import { readingLog } from '../engine/reading-log.ts';
import { Scheduler, type Sources } from '../engine/scheduler.ts';
import { arpSource } from '../io/kernel/arp.ts';
import { conntrackStatsSource } from '../io/kernel/conntrack-stats.ts';
import { conntrackSource } from '../io/kernel/conntrack.ts';
import { hostSource } from '../io/kernel/host.ts';
import { ipsetSource } from '../io/kernel/ipset.ts';
import { ipvsSource } from '../io/kernel/ipvs.ts';
import { neighbourSource } from '../io/kernel/neighbour.ts';
import { networkSource } from '../io/kernel/network.ts';
import type { KernelPaths } from '../io/kernel/procfs.ts';
import { rulesSource } from '../collectors/rules.ts';
import { sysctlSource } from '../io/kernel/sysctl.ts';
import { KubeProxySource } from '../io/kube-proxy/source.ts';
import type { Gap } from '../model/reading.ts';
import { COLLECTOR_NAMES, type CollectorName } from '../model/snapshot.ts';
import type { Settings } from './flags.ts';

const POD_TOKEN = '/var/run/secrets/kubernetes.io/serviceaccount/token';

const off = (why: string): Gap => ({ state: 'disabled', why });
const turnedOff = (name: CollectorName): Gap => off(`the ${name} collector is turned off`);

async function apiSources(
  settings: Settings,
  options: { paths: KernelPaths; nodeName: () => string; oneShot: boolean; log: Logger },
): Promise<Pick<Sources, 'audit' | 'udp_flows'>> {
  const without = (gap: Gap): Pick<Sources, 'audit' | 'udp_flows'> => ({ audit: gap, udp_flows: gap });
  if (!settings['collector.audit']) return without(turnedOff('audit'));
  if (!settings.kubeconfig && !(process.env.KUBERNETES_SERVICE_HOST && existsSync(POD_TOKEN))) {
    return without(off('the audit needs API access (--kubeconfig, or audit.enabled in the chart)'));
  }
  // The Kubernetes client takes memory from the moment it is loaded.
  const { auditSources } = await import('../collectors/audit/sources.ts');
  return auditSources({
    ...options,
    kubeconfig: settings.kubeconfig,
    apiServer: settings['kubernetes.api-server'],
    intervalMs: settings['audit.interval'],
    graceMs: settings['audit.grace'],
    memoryBudgetBytes: settings['audit.memory-budget'],
  });
}

/** Builds the sources that the settings ask for, and the scheduler that reads them. */
export async function wire(
  settings: Settings,
  log: Logger,
  oneShot: boolean,
): Promise<{ scheduler: Scheduler; judging: Judging; kubeProxy: KubeProxySource }> {
  const paths = { procfs: settings['path.procfs'], sysfs: settings['path.sysfs'] };
  const nodeName = ({ lastKnown }: History): string =>
    settings['node-name'] || process.env.NODE_NAME || lastKnown?.config?.nodeName || hostname().toLowerCase();
  const kubeProxy = new KubeProxySource({
    metricsUrl: settings['kube-proxy.metrics-url'],
    healthUrl: settings['kube-proxy.health-url'],
    nodeIp: process.env.NODE_IP,
    timeoutMs: settings['kube-proxy.timeout'],
    log,
  });
  const all: Sources = {
    host: hostSource(paths),
    kubeproxy: kubeProxy,
    network: networkSource(),
    conntrack: conntrackSource(paths),
    conntrack_stats: conntrackStatsSource(paths),
    ipset: ipsetSource(paths),
    arp: settings['collector.network'] ? arpSource(paths) : turnedOff('network'),
    neighbour: neighbourSource(),
    ipvs: ipvsSource(paths),
    sysctl: sysctlSource(paths),
    rules: rulesSource(paths),
    ...(await apiSources(settings, { paths, oneShot, log, nodeName: () => nodeName(scheduler.observe().history) })),
  };
  const disabled = COLLECTOR_NAMES.filter((name) => !settings[`collector.${name}`]).map((name) => [
    name,
    turnedOff(name),
  ]);
  const staleAfterMs = settings['sync.stale-after'];
  const scheduler: Scheduler = new Scheduler(
    { ...all, ...Object.fromEntries(disabled) },
    staleAfterMs,
    readingLog(log),
  );
  const policy = {
    kubeProxyExpected: settings['kube-proxy.expected'],
    strictArpExpected: settings['strict-arp.expected'],
    staleAfterMs,
    nodeName: settings['node-name'] || process.env.NODE_NAME,
    nodeIp: process.env.NODE_IP,
    hostname: hostname(),
  };
  return { scheduler, kubeProxy, judging: { policy, nodeName, disabledChecks: settings['check.disable'] ?? [] } };
}
