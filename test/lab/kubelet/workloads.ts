// What runs on the kubelet's node before the exporter does.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { type KubeletNode, kubeProxyBinary, type Lab, objects, POD_CIDR, runFolder } from '../harness/index.ts';

export const WEB_NODE_PORT = 30080;

const ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Holds only links: the pod mounts the machine's /usr and the lab's kube-proxy. */
function kubeProxyRoot(lab: Lab): string {
  const root = runFolder(lab.kernel.labId, 'images', 'kube-proxy');
  const programs = runFolder(lab.kernel.labId, 'images', 'kube-proxy', 'opt');
  for (const folder of ['bin', 'lib', 'lib64', 'sbin']) symlinkSync(`usr/${folder}`, join(root, folder));
  for (const suffix of ['', '-save', '-restore']) {
    symlinkSync('/usr/sbin/xtables-legacy-multi', join(programs, `iptables${suffix}`));
  }
  return root;
}

/** As kubeadm deploys it: a DaemonSet with a ServiceAccount and a ConfigMap, in iptables mode. */
export async function deployKubeProxy(lab: Lab, node: KubeletNode): Promise<void> {
  const config = { Env: ['PATH=/opt:/usr/sbin:/usr/bin'] };
  await node.registry.push(['library/kube-proxy:lab'], { rootfs: kubeProxyRoot(lab), config });

  const labels = { 'k8s-app': 'kube-proxy' };
  const metadata = { name: 'kube-proxy', namespace: 'kube-system', labels };
  const data = {
    'config.conf': stringify({
      apiVersion: 'kubeproxy.config.k8s.io/v1alpha1',
      kind: 'KubeProxyConfiguration',
      clientConnection: { kubeconfig: '/var/lib/kube-proxy/kubeconfig.conf' },
      clusterCIDR: POD_CIDR,
    }),
    'kubeconfig.conf': stringify({
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'lab', cluster: { server: lab.cluster.url, 'certificate-authority': `${ACCOUNT}/ca.crt` } }],
      users: [{ name: 'lab', user: { tokenFile: `${ACCOUNT}/token` } }],
      contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'lab' } }],
      'current-context': 'lab',
    }),
  };
  const container = {
    name: 'kube-proxy',
    image: 'kube-proxy:lab',
    command: ['kube-proxy', '--config=/var/lib/kube-proxy/config.conf', '--hostname-override=$(NODE_NAME)'],
    env: [{ name: 'NODE_NAME', valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } } }],
    securityContext: { privileged: true },
    volumeMounts: [
      { name: 'config', mountPath: '/var/lib/kube-proxy' },
      { name: 'xtables-lock', mountPath: '/run/xtables.lock' },
      { name: 'usr', mountPath: '/usr', readOnly: true },
      { name: 'program', mountPath: '/opt/kube-proxy', readOnly: true },
    ],
  };
  const spec = {
    hostNetwork: true,
    serviceAccountName: 'kube-proxy',
    tolerations: [{ operator: 'Exists' }],
    containers: [container],
    volumes: [
      { name: 'config', configMap: { name: 'kube-proxy' } },
      { name: 'xtables-lock', hostPath: { path: '/run/xtables.lock', type: 'FileOrCreate' } },
      { name: 'usr', hostPath: { path: '/usr' } },
      { name: 'program', hostPath: { path: kubeProxyBinary('1.34.3') } },
    ],
  };
  const account = { kind: 'ServiceAccount', name: 'kube-proxy', namespace: 'kube-system' };
  await lab.api.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata });
  await lab.api.create(objects.clusterRoleBinding('kubeadm:node-proxier', 'system:node-proxier', account));
  await lab.api.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data });
  await lab.api.create({
    apiVersion: 'apps/v1',
    kind: 'DaemonSet',
    metadata,
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  });
}

/** The Service default/web, with a NodePort and one pod on the CNI's bridge. */
export async function deployWeb(lab: Lab): Promise<void> {
  const labels = { app: 'web' };
  const command = ['sh', '-c', 'echo web >/tmp/index.html; exec httpd -f -p 8080 -h /tmp'];
  const spec = { containers: [{ name: 'web', image: 'busybox', command }] };
  await lab.api.create({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'web' },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  });
  const ports = [{ name: 'http', port: 80, nodePort: WEB_NODE_PORT }];
  await lab.api.create(objects.service('web', { ports, spec: { type: 'NodePort', selector: labels } }));
}
