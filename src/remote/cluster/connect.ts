import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { loadKubeconfig } from '../../io/kubernetes/credentials.ts';
import type { ApiConnection } from './connection.ts';
import { connectThroughKubectl } from './kubectl.ts';
import { connectThroughLibrary } from './library.ts';

const WITHOUT_KUBECTL = 'kubectl was not used, so neither were HTTPS_PROXY and some settings of a kubeconfig.';

/** Only kubectl connects wherever kubectl does. Where there is none, as in the exporter's image, the library stands in. */
export async function connect(file: string | undefined, context: string | undefined): Promise<ApiConnection> {
  const paths = file ? [file] : (process.env.KUBECONFIG || join(homedir(), '.kube', 'config')).split(delimiter);
  const files = [...new Set(paths)].filter((path) => existsSync(path));
  if (files.length === 0 && (file || !process.env.KUBERNETES_SERVICE_HOST))
    throw new Error(`there is no kubeconfig at ${paths.join(' or ')}. Name one with --kubeconfig or KUBECONFIG.`);
  // On Windows, Node cannot connect to a Unix socket, and a port would be open to other users.
  const tryKubectl = files.length > 0 && process.platform !== 'win32';
  const throughKubectl = tryKubectl && (await connectThroughKubectl(file, context));
  if (throughKubectl) return throughKubectl;
  const advice = files.length > 0 ? WITHOUT_KUBECTL : undefined;
  return { ...(await connectThroughLibrary(loadKubeconfig(files, context))), advice };
}
