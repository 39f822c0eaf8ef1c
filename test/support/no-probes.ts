/**
 * Outside the lab, a fake kube-proxy would make the exporter probe this machine's own network. It is a variable and not a
 * flag, because the flag would also make `check` and `explain` read the node in place of asking an exporter.
 */
export const NO_PROBES = { KUBE_PROXY_EXPORTER_COLLECTOR_PROBES: 'false' };
