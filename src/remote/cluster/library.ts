import { createSecureContext } from 'node:tls';
import type { KubeConfig } from '@kubernetes/client-node';
import { listSome } from '../../lib/text.ts';
import type { ApiConnection } from './connection.ts';

/** The credentials are fetched here, once, and serve every request. */
export async function connectThroughLibrary(config: KubeConfig): Promise<ApiConnection> {
  const context = config.getContextObject(config.currentContext);
  const server = context && config.getCluster(context.cluster)?.server;
  if (!context || !server || !URL.canParse(server)) {
    const names = config.contexts.map((each) => each.name);
    throw new Error(
      `the kubeconfig has no ${config.currentContext ? `context '${config.currentContext}'` : 'current context'} with a server. Choose one with --context. It has: ${listSome(names, 10) || 'none'}.`,
    );
  }
  const options: ApiConnection['options'] = {};
  await config.applyToHTTPSOptions(options);
  // Otherwise every node would cost a TLS handshake, and every exec would parse the certificates again.
  Object.assign(options.agent ?? {}, { keepAlive: true });
  Object.assign(options, { secureContext: createSecureContext(options) });
  return {
    context: context.name,
    namespace: context.namespace ?? 'default',
    host: new URL(server).host,
    base: server,
    options,
  };
}
