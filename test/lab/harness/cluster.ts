import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ApiClient } from './api-client.ts';
import { API_ADDRESS, cachedProgram, runFolder } from './environment.ts';
import type { Daemon, Kernel } from './kernel.ts';
import { clusterRoleBinding, namespace } from './objects.ts';

const READ = ['get', 'list', 'watch'];
const EXPORTER_ROLE = {
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRole',
  metadata: { name: 'lab-exporter' },
  rules: [
    { apiGroups: [''], resources: ['services', 'nodes'], verbs: READ },
    { apiGroups: ['discovery.k8s.io'], resources: ['endpointslices'], verbs: READ },
  ],
};
const LEASE_ROLE = {
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'Role',
  metadata: { name: 'lab-exporter', namespace: 'kube-node-lease' },
  rules: [{ apiGroups: ['coordination.k8s.io'], resources: ['leases'], verbs: ['get'] }],
};

const PORTS = { api: 6443, etcd: 2379 };
const RESTORED_PORTS = { api: 6444, etcd: 2389 };

/** A second control plane, started from a snapshot of the first one's etcd. */
export interface RestoredCluster {
  api: ApiClient;
  stop(): Promise<void>;
}

async function untilReady(apiServer: Daemon, api: ApiClient): Promise<void> {
  const ready = async () =>
    (await api.call('GET', '/readyz')) && api.call('GET', '/api/v1/namespaces/default/services/kubernetes');
  await apiServer.waitFor('the API server', ready, { timeout: 180_000 });
}

/** etcd and a dual-stack API server that enforces RBAC. No controller runs unless it is asked for. */
export class Cluster {
  readonly url = `https://${API_ADDRESS}:${PORTS.api}`;
  readonly tokens = { admin: randomUUID(), kubeProxy: randomUUID(), exporter: randomUUID() };
  /** The serving certificate, which is its own authority. */
  readonly caPath: string;
  readonly keyPath: string;
  /** Acts as the administrator. */
  api!: ApiClient;
  apiServer!: Daemon;
  private etcd!: Daemon;
  private readonly folder: string;

  constructor(readonly kernel: Kernel) {
    this.folder = runFolder(kernel.labId, 'cluster');
    this.caPath = join(this.folder, 'ca.crt');
    this.keyPath = join(this.folder, 'tls.key');
  }

  async start(): Promise<void> {
    const { folder, kernel, tokens } = this;
    this.etcd = kernel.spawn('etcd', ['etcd', '--unsafe-no-fsync', `--data-dir=${folder}/etcd`]);
    await kernel.sh(`
      openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=lab \
        -addext subjectAltName=IP:${API_ADDRESS},IP:10.96.0.1,IP:127.0.0.1,DNS:kubernetes.default.svc \
        -keyout ${this.keyPath} -out ${this.caPath}
      openssl ecparam -name prime256v1 -genkey -noout -out ${folder}/accounts.key`);
    writeFileSync(
      join(folder, 'tokens.csv'),
      `${tokens.admin},admin,1,system:masters\n${tokens.kubeProxy},system:kube-proxy,2\n${tokens.exporter},exporter,3\n`,
    );
    this.api = new ApiClient(this.url, readFileSync(this.caPath, 'utf8'), tokens.admin);
    await this.startApiServer();
    await this.api.create(EXPORTER_ROLE);
    const binding = clusterRoleBinding('lab-exporter', 'lab-exporter', { kind: 'User', name: 'exporter' });
    await this.api.create(binding);
    // The API server makes this namespace too, but may be ready before it has.
    await this.api.apply(namespace(LEASE_ROLE.metadata.namespace));
    await this.api.create(LEASE_ROLE);
    const roleRef = { ...binding.roleRef, kind: 'Role' };
    await this.api.create({ ...binding, kind: 'RoleBinding', metadata: LEASE_ROLE.metadata, roleRef });
  }

  /** Starts or restarts the API server, with the objects it had, and waits until it is ready. */
  async startApiServer(): Promise<void> {
    await this.stopApiServer();
    this.apiServer = this.spawnApiServer('kube-apiserver', PORTS);
    await untilReady(this.apiServer, this.api);
  }

  /** Starts the controller manager and the scheduler. They would undo EndpointSlices and Nodes written by hand. */
  startControllers(): void {
    const start = (name: string, ...flags: string[]) =>
      this.kernel.spawn(name, [
        cachedProgram(`kube-apiserver/bin/${name}`),
        `--kubeconfig=${this.kubeconfig()}`,
        '--leader-elect=false',
        '--secure-port=0',
        ...flags,
      ]);
    start('kube-scheduler');
    start(
      'kube-controller-manager',
      `--service-account-private-key-file=${this.folder}/accounts.key`,
      `--root-ca-file=${this.caPath}`,
      // It would create the default folder on this machine.
      `--flex-volume-plugin-dir=${this.folder}/volume-plugins`,
    );
  }

  /** Copies etcd's data while it is paused, as a snapshot of its disk would, and returns the copy's folder. */
  async snapshotEtcd(): Promise<string> {
    const copy = join(this.folder, `etcd-${randomUUID().slice(0, 8)}`);
    this.etcd.signal('SIGSTOP');
    try {
      await this.kernel.run(['cp', '-a', '--sparse=always', join(this.folder, 'etcd'), copy]);
    } finally {
      this.etcd.signal('SIGCONT');
    }
    return copy;
  }

  /** Starts an etcd from a snapshot and an API server for it, on ports of their own. One at a time. */
  async restore(snapshot: string): Promise<RestoredCluster> {
    const clients = `http://127.0.0.1:${RESTORED_PORTS.etcd}`;
    const etcd = this.kernel.spawn('etcd-restored', [
      'etcd',
      '--unsafe-no-fsync',
      `--data-dir=${snapshot}`,
      `--listen-client-urls=${clients}`,
      `--advertise-client-urls=${clients}`,
      `--listen-peer-urls=http://127.0.0.1:${RESTORED_PORTS.etcd + 1}`,
    ]);
    const apiServer = this.spawnApiServer('kube-apiserver-restored', RESTORED_PORTS);
    const api = new ApiClient(
      `https://${API_ADDRESS}:${RESTORED_PORTS.api}`,
      readFileSync(this.caPath, 'utf8'),
      this.tokens.admin,
    );
    await untilReady(apiServer, api);
    return {
      api,
      async stop() {
        api.disconnect();
        await Promise.all([apiServer.stop('SIGKILL'), etcd.stop('SIGKILL')]);
      },
    };
  }

  private spawnApiServer(name: string, ports: typeof PORTS): Daemon {
    const { folder } = this;
    return this.kernel.spawn(name, [
      'kube-apiserver',
      `--etcd-servers=http://127.0.0.1:${ports.etcd}`,
      `--secure-port=${ports.api}`,
      `--bind-address=${API_ADDRESS}`,
      `--advertise-address=${API_ADDRESS}`,
      `--tls-cert-file=${this.caPath}`,
      `--tls-private-key-file=${this.keyPath}`,
      '--service-cluster-ip-range=10.96.0.0/16,fd00:96::/108',
      '--authorization-mode=RBAC',
      '--kubelet-preferred-address-types=InternalIP',
      '--allow-privileged',
      // Debian's etcd is too old for this feature, which would only fill the log with errors.
      '--feature-gates=SizeBasedListCostEstimate=false',
      `--token-auth-file=${folder}/tokens.csv`,
      '--service-account-issuer=https://lab',
      `--service-account-key-file=${folder}/accounts.key`,
      `--service-account-signing-key-file=${folder}/accounts.key`,
    ]);
  }

  async stopApiServer(): Promise<void> {
    await this.apiServer?.stop('SIGKILL');
    this.api.disconnect();
  }

  /** Writes a kubeconfig, the administrator's by default, and returns its path. */
  kubeconfig(token: string = this.tokens.admin, server = this.url): string {
    const path = join(this.folder, `${randomUUID().slice(0, 8)}.kubeconfig`);
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'lab', cluster: { server, 'certificate-authority': this.caPath } }],
      users: [{ name: 'lab', user: { token } }],
      contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'lab' } }],
      'current-context': 'lab',
    };
    writeFileSync(path, JSON.stringify(config));
    return path;
  }

  /** A token for a ServiceAccount that exists. */
  async serviceAccountToken(namespace: string, name: string): Promise<string> {
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`;
    return (await this.api.call('POST', path, { spec: { expirationSeconds: 7200 } })).status.token;
  }
}
