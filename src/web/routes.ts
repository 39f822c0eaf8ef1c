/** Every route but the metrics, whose path is a flag. */
export const ROUTES = {
  status: '/',
  findings: '/api/v1/findings',
  explain: '/api/v1/explain',
  healthy: '/-/healthy',
  ready: '/-/ready',
  relay: '/metrics/kube-proxy',
} as const;
