// The client library merges several files differently from kubectl: the last context wins, and a repeated name is an error.
import { existsSync, readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { createSecureContext } from 'node:tls';
import { KubeConfig, loadYaml, type User } from '@kubernetes/client-node';
import { listSome, messageOf } from '../../../lib/text.ts';
import { type CredentialPlugin, runCredentialPlugin } from './credential-plugin.ts';
import { proxyFor } from './proxy-variables.ts';

export interface Connection {
  readonly context: string;
  /** The context's. */
  readonly namespace: string;
  readonly server: string;
  /** The credentials, and an agent that trusts the server. */
  readonly options: RequestOptions;
}

interface RawKubeconfig {
  users?: { name?: string; user?: { tokenFile?: string } }[];
}

type FileUser = User & { readonly tokenFile?: string; readonly folder?: string };

function loadFile(path: string): KubeConfig {
  const config = new KubeConfig();
  try {
    const raw = loadYaml<RawKubeconfig | undefined>(readFileSync(path, 'utf8'));
    if (!raw) return config;
    // As with kubectl, a broken entry matters only to the context that uses it.
    config.loadFromFile(resolve(path), { onInvalidEntry: 'filter' });
    config.users = config.users.map((user): FileUser => {
      const tokenFile = raw.users?.find(({ name }) => name === user.name)?.user?.tokenFile;
      return { ...user, tokenFile, folder: dirname(path) };
    });
    return config;
  } catch (error) {
    // A YAML error goes on to quote the file, token and all.
    throw new Error(`cannot use ${path}: ${messageOf(error).split('\n')[0]}`);
  }
}

/** Lookups take the first entry of a name, so the first file wins. */
function loadMerged(file: string | undefined, environment: NodeJS.ProcessEnv): KubeConfig {
  const paths = file ? [file] : (environment.KUBECONFIG || join(homedir(), '.kube', 'config')).split(delimiter);
  const files = paths.filter((path) => existsSync(path)).map(loadFile);
  const config = new KubeConfig();
  if (files.length > 0)
    config.loadFromOptions({
      clusters: files.flatMap(({ clusters }) => clusters),
      users: files.flatMap(({ users }) => users),
      contexts: files.flatMap(({ contexts }) => contexts),
      currentContext: files.find(({ currentContext }) => currentContext)?.currentContext ?? '',
    });
  else if (environment.KUBERNETES_SERVICE_HOST) config.loadFromCluster();
  else throw new Error(`there is no kubeconfig at ${paths.join(' or ')}. Name one with --kubeconfig or KUBECONFIG.`);
  return config;
}

function withCredentials({ tokenFile, folder = '.', exec, ...user }: FileUser, cluster: object): User {
  if (tokenFile) return { ...user, token: readFileSync(resolve(folder, tokenFile), 'utf8').trim() };
  if (!exec || user.token) return user;
  return { ...user, ...runCredentialPlugin(exec as CredentialPlugin, folder, cluster) };
}

/** Finds the cluster as kubectl does. The credentials are fetched here, once, and serve every request. */
export async function connect(
  file: string | undefined,
  contextName: string | undefined,
  environment: NodeJS.ProcessEnv,
): Promise<Connection> {
  const config = loadMerged(file, environment);
  const name = contextName ?? config.currentContext;
  const context = config.getContextObject(name);
  if (!context) {
    const known =
      listSome(
        config.contexts.map((each) => each.name),
        10,
      ) || 'none';
    throw new Error(
      `the kubeconfig has no ${name ? `context '${name}'` : 'current context'}. Choose one with --context. It has: ${known}.`,
    );
  }
  const cluster = config.getCluster(context.cluster);
  if (!cluster || !URL.canParse(cluster.server))
    throw new Error(`the context '${name}' names no cluster with a server's URL`);

  const server = new URL(cluster.server);
  const user = withCredentials(config.getUser(context.user) ?? { name: 'anonymous' }, {
    server: cluster.server,
    'tls-server-name': cluster.tlsServerName,
    'insecure-skip-tls-verify': cluster.skipTLSVerify,
    'certificate-authority-data': cluster.caFile ? readFileSync(cluster.caFile, 'base64') : cluster.caData,
  });
  const proxyUrl = cluster.proxyUrl ?? proxyFor(server, environment);
  // The library speaks plain HTTP, as `kubectl proxy` does, only when it is told to skip TLS.
  const skipTLSVerify = cluster.skipTLSVerify || server.protocol === 'http:';
  config.loadFromClusterAndUser({ ...cluster, proxyUrl, skipTLSVerify }, user);
  const options: RequestOptions = { headers: { 'user-agent': 'kube-proxy-exporter' } };
  await config.applyToHTTPSOptions(options);
  // Otherwise every node would cost the API server a TLS handshake.
  Object.assign(options.agent ?? {}, { keepAlive: true });
  // Every exec takes a connection of its own, and would parse the certificates again.
  Object.assign(options, { secureContext: createSecureContext(options) });
  return { context: name, namespace: context.namespace ?? 'default', server: cluster.server, options };
}
