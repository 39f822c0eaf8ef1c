// Groups of causes that several alerts share.

/** These cut a node off in every direction. */
export const CUT_OFF = ['KubeProxyConntrackTableFull', 'KubeProxyNeighbourTableFull', 'KubeProxyAddressCaptured'];

/** These keep kube-proxy from ending a sync with current Services. */
export const NOT_SYNCING = [
  'KubeProxyNotResponding',
  'KubeProxyAPIUnreachable',
  'KubeProxyIPSetWrongType',
  'KubeProxySyncFailing',
  'KubeProxySyncStale',
];
