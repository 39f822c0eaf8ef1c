import { existsSync } from 'node:fs';

const POD_TOKEN = '/var/run/secrets/kubernetes.io/serviceaccount/token';

/** Apart from credentials.ts, so that asking does not load the Kubernetes client. */
export const hasPodToken = (): boolean => Boolean(process.env.KUBERNETES_SERVICE_HOST) && existsSync(POD_TOKEN);
