import type { ApiFault } from '../../model/api-history.ts';
import { RESTART } from './kube-proxy.ts';

// More than the 404s that kube-proxy gets while it waits for its Node to register.
export const HARMLESS_ERRORS = 10;

export const API_FAULT_REASONS: Record<ApiFault, string> = {
  connection_error: 'its connections fail',
  unauthorized: 'its credentials are rejected (401)',
  forbidden: 'it lacks permission (403)',
  not_found: 'it asks for an API that is not served (404), which points to version skew',
  throttled: 'its requests are throttled (429) and none gets through',
  server_error: 'the API server answers with errors (5xx)',
};

export const API_FAULT_REMEDIES: Record<ApiFault, string> = {
  connection_error:
    "Check the route and firewall from this node to the API server, and the address in kube-proxy's kubeconfig.",
  unauthorized: `Its token or certificate has expired or was revoked. A restart fetches a new token: ${RESTART}.`,
  forbidden:
    "Bind the ClusterRole system:node-proxier to kube-proxy's identity again. kube-proxy's log names the resource that is denied.",
  not_found:
    "Run a kube-proxy of the API server's minor version, and check its feature gates. kube-proxy's log names the resource that is not found.",
  throttled:
    "Check the API server's load, the FlowSchema and priority level that kube-proxy's requests fall under, and any rate limit in front of the API server.",
  server_error: 'Check the API server, and any load balancer in front of it.',
};
