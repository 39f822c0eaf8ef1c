// What a pod's object says about the exporter in it.
import type { V1Container, V1Pod } from '@kubernetes/client-node';
import { splitHostPort } from '../../lib/ip.ts';
import { DEFAULT_LISTEN_ADDRESS, environmentName } from '../../model/settings.ts';
import type { Container } from './connection.ts';

export const EXPORTER = 'kube-proxy-exporter';
const IMAGE_SOCKET = '/run/kube-proxy-exporter/exporter.sock';

export interface ExporterPod {
  /** `namespace/name`. */
  readonly name: string;
  readonly node: string | undefined;
  readonly container: Container;
  readonly socket: string;
  /** Absent if TLS or a password guards it. */
  readonly openPort: number | undefined;
  /** Why it cannot be asked, if it is not running. */
  readonly stopped: string | undefined;
}

export function exporterContainer({ spec }: V1Pod): V1Container | undefined {
  const containers = spec?.containers ?? [];
  return containers.find(({ name }) => name === EXPORTER) ?? containers.find(({ image }) => image?.includes(EXPORTER));
}

function settingOf({ command = [], args = [], env = [] }: V1Container, flag: string): string | undefined {
  const words = [...command, ...args].flatMap((word) =>
    word.startsWith(`--${flag}=`) ? [`--${flag}`, word.slice(flag.length + 3)] : word,
  );
  const at = words.lastIndexOf(`--${flag}`);
  return at >= 0 ? words[at + 1] : env.findLast(({ name }) => name === environmentName(flag))?.value;
}

/** Until it is scheduled, a DaemonSet's pod names its node only in its affinity. */
function nodeOf({ spec }: V1Pod): string | undefined {
  const [term] = spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  return spec?.nodeName ?? term?.matchFields?.find(({ key }) => key === 'metadata.name')?.values?.[0];
}

function whyStopped({ metadata, status }: V1Pod, container: string): string | undefined {
  const state = status?.containerStatuses?.find(({ name }) => name === container)?.state;
  if (state?.running || (!state && status?.phase === 'Running')) return undefined;
  const unscheduled = status?.conditions?.find(({ type }) => type === 'PodScheduled')?.reason;
  const reason = status?.reason ?? state?.waiting?.reason ?? state?.terminated?.reason ?? unscheduled ?? status?.phase;
  return `the exporter's pod is not running (${metadata?.deletionTimestamp ? 'Terminating' : (reason ?? 'Pending')})`;
}

function describe(pod: V1Pod): ExporterPod {
  const { namespace = '', name = '' } = pod.metadata ?? {};
  const container = exporterContainer(pod) ?? pod.spec?.containers[0] ?? { name: EXPORTER };
  const address = settingOf(container, 'web.listen-address') ?? DEFAULT_LISTEN_ADDRESS;
  const port = splitHostPort(address.slice(address.lastIndexOf(':')))?.port;
  return {
    name: `${namespace}/${name}`,
    node: nodeOf(pod),
    container: { namespace, pod: name, name: container.name },
    socket: settingOf(container, 'web.socket') || IMAGE_SOCKET,
    openPort: settingOf(container, 'web.config.file') ? undefined : port,
    stopped: whyStopped(pod, container.name),
  };
}

/** Of a node's pods, the one most likely to answer comes first: running, staying, ready, and then the newest. */
export function bestFirst(pods: readonly V1Pod[]): ExporterPod[] {
  const ranked = pods.map((pod) => {
    const described = describe(pod);
    const ready = pod.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
    const rank = (described.stopped ? 4 : 0) + (pod.metadata?.deletionTimestamp ? 2 : 0) + (ready ? 0 : 1);
    return { described, rank, created: String(pod.metadata?.creationTimestamp) };
  });
  return ranked.sort((a, b) => a.rank - b.rank || b.created.localeCompare(a.created)).map(({ described }) => described);
}
