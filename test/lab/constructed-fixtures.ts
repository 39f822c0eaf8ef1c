// Fixtures for the versions that cannot be installed, made by editing the captures nearest to them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { REPO } from './harness/index.ts';

const captured = (path: string) => readFileSync(join(REPO, 'test/fixtures/kube-proxy', path), 'utf8');
const notice = (source: string) => `# Constructed from the ${source} capture. No real build served this page.\n`;

function version115(): Record<string, string> {
  const addedLater = /kubernetes_build_info|restore_failures_total/;
  const lines = captured('1.17.5-iptables/metrics.txt').split('\n');
  const page = lines.filter((line) => !addedLater.test(line)).join('\n');
  return {
    'metrics.txt': notice('1.17.5') + page.replaceAll(/kubeproxy(?=_sync_proxy_rules_last_timestamp)/g, 'kube_proxy'),
    'configz.json': captured('1.17.5-iptables/configz.json').replace('iptables-1-17-5', 'iptables-1-15'),
    'proxyMode.txt': 'iptables',
    'livez.json': captured('1.17.5-iptables/livez.json'),
  };
}

/** From 1.36, /configz serves the v1alpha1 type instead of the internal one. */
function configz136(): object {
  const unused = { syncPeriod: '0s', minSyncPeriod: '0s' };
  const old = JSON.parse(captured('1.34.3-nftables/configz.json'))['kubeproxy.config.k8s.io'];
  const config = {
    kind: 'KubeProxyConfiguration',
    apiVersion: 'kubeproxy.config.k8s.io/v1alpha1',
    clientConnection: { kubeconfig: old.ClientConnection.Kubeconfig, qps: 5, burst: 10 },
    logging: old.Logging,
    hostnameOverride: 'nftables-1-36',
    bindAddress: old.BindAddress,
    healthzBindAddress: old.HealthzBindAddress,
    metricsBindAddress: old.MetricsBindAddress,
    mode: 'nftables',
    iptables: { masqueradeBit: 14, masqueradeAll: false, localhostNodePorts: true, ...unused },
    ipvs: { ...unused, scheduler: '', excludeCIDRs: null, strictARP: false, tcpTimeout: '0s', udpTimeout: '0s' },
    nftables: { masqueradeBit: 14, masqueradeAll: false, syncPeriod: '30s', minSyncPeriod: '1s' },
    detectLocalMode: 'ClusterCIDR',
    clusterCIDR: old.DetectLocal.ClusterCIDRs.join(','),
    // The default of nftables mode, which is no longer shown as the addresses that it stands for.
    nodePortAddresses: ['primary'],
    oomScoreAdj: -999,
    conntrack: {
      maxPerCore: 32768,
      min: 131072,
      tcpEstablishedTimeout: '24h0m0s',
      tcpCloseWaitTimeout: '1h0m0s',
      tcpBeLiberal: false,
      udpTimeout: '0s',
      udpStreamTimeout: '0s',
    },
    configSyncPeriod: '15m0s',
  };
  return { 'kubeproxy.config.k8s.io': config };
}

function version136(): Record<string, string> {
  const page = captured('1.34.3-nftables/metrics.txt')
    .replace(/git_commit="\w+"/, 'git_commit=""')
    .replace('git_version="v1.34.3"', 'git_version="v1.36.0"')
    .replace('minor="34"', 'minor="36"');
  return {
    'metrics.txt': notice('1.34.3') + page,
    'configz.json': JSON.stringify(configz136()),
    'proxyMode.txt': 'nftables',
    'livez.json': captured('1.34.3-nftables/livez.json'),
  };
}

export function constructFixtures(save: (path: string, content: string) => void): void {
  for (const [folder, files] of Object.entries({ '1.15-iptables': version115(), '1.36-nftables': version136() })) {
    for (const [name, content] of Object.entries(files)) save(`kube-proxy/${folder}/${name}`, content);
  }
}
