/** A host that the pod's arguments take from a variable, and that arrived empty or as the bare `$(NAME)`. */
export interface MissingHost {
  /** Known only if the reference was left unexpanded. */
  readonly variable?: string;
}

const LOOPBACK = '127.0.0.1';

/**
 * A new cloud node can run pods before it has an address. kubelet then probes loopback, so the pod stays up there.
 * Once the node has an address the probes go to that one and fail, and kubelet restarts the container with the
 * variable set. Guessing an address instead could put the port on a public interface.
 */
export function resolveListenHost(
  host: string | MissingHost,
  environment: NodeJS.ProcessEnv,
): { host: string; warning?: string } {
  if (typeof host === 'string') return { host };
  const value = host.variable && environment[host.variable];
  if (value) return { host: value };
  const warning = host.variable
    ? `--web.listen-address refers to $(${host.variable}), which is not set, so the exporter listens on ${LOOPBACK} only. Define ${host.variable} in the container's env.`
    : `The host in --web.listen-address is empty, so the exporter listens on ${LOOPBACK} only. This is normal on a new node that has no address yet. When the node gets one, the liveness probe restarts the container once, and it then listens there.`;
  return { host: LOOPBACK, warning };
}
