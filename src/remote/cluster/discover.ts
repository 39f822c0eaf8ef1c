// Finds the nodes, and the exporter's pods on each.
import type { V1Node, V1Pod } from '@kubernetes/client-node';
import { ApiError, type Query } from '../../io/kubernetes/client.ts';
import { listSome, messageOf } from '../../lib/text.ts';
import { UsageError } from '../../lib/usage-error.ts';
import type { ApiConnection } from './connection.ts';
import { bestFirst, EXPORTER, exporterContainer, type ExporterPod } from './exporter-pod.ts';
import { isForbidden, list } from './requests.ts';

/** The flags of the same names. */
export interface Selection {
  readonly node?: readonly string[];
  readonly selector?: string;
  readonly namespace?: string;
  readonly 'cluster.pod-selector'?: string;
}

export interface ClusterNode {
  readonly name: string;
  readonly notReady: boolean;
  /** Why no exporter is expected there. */
  readonly exempt?: string;
  readonly pods: readonly ExporterPod[];
}

export interface Discovery {
  readonly nodes: readonly ClusterNode[];
  /** Why there may be further nodes, which have no exporter. */
  readonly incomplete?: string;
}

const NAME_LABEL = 'app.kubernetes.io/name';
const MOST_NODES_SEARCHED = 5;

const podsPath = (namespace: string | undefined): string =>
  namespace ? `/api/v1/namespaces/${namespace}/pods` : '/api/v1/pods';

function exemption({ metadata, spec, status }: V1Node): string | undefined {
  const labels = metadata?.labels ?? {};
  if ((labels['kubernetes.io/os'] ?? status?.nodeInfo?.operatingSystem) === 'windows') return 'Windows';
  const virtual =
    labels.type === 'virtual-kubelet' ||
    labels['eks.amazonaws.com/compute-type'] === 'fargate' ||
    spec?.taints?.some(({ key }) => key === 'virtual-kubelet.io/provider');
  return virtual ? 'virtual' : undefined;
}

function describeNode(node: V1Node): ClusterNode {
  const notReady = Boolean(node.status?.conditions?.some(({ type, status }) => type === 'Ready' && status !== 'True'));
  return { name: node.metadata?.name ?? '', notReady, exempt: exemption(node), pods: [] };
}

const bareNode = (name: string): ClusterNode => ({ name, notReady: false, pods: [] });

/** Undefined if every node is meant, but nodes may not be listed. */
async function findNodes(connection: ApiConnection, { selector, node }: Selection): Promise<ClusterNode[] | undefined> {
  const names = node && [...new Set(node)];
  const query = {
    labelSelector: selector,
    fieldSelector: names?.length === 1 ? `metadata.name=${names[0]}` : undefined,
  };
  let nodes: ClusterNode[];
  try {
    nodes = (await list<V1Node>(connection, '/api/v1/nodes', query)).map(describeNode);
  } catch (error) {
    if (!isForbidden(error)) throw error;
    if (selector) throw new Error(`--selector needs the right to list nodes, and ${messageOf(error)}`);
    return names?.map(bareNode);
  }
  const strangers = names?.filter((name) => !nodes.some((each) => each.name === name)) ?? [];
  if (strangers.length > 0)
    throw new UsageError(`there is no node ${listSome(strangers)}${selector ? ` with the labels ${selector}` : ''}`);
  if (nodes.length === 0) throw new Error(selector ? `no node has the labels ${selector}` : 'the cluster has no nodes');
  return nodes.filter(({ name }) => !names || names.includes(name));
}

/** Gives the pods, and the namespaces that could be searched. An undefined namespace stands for all of them. */
async function findPods(
  connection: ApiConnection,
  given: string | undefined,
  query: Query,
): Promise<Map<string | undefined, V1Pod[]>> {
  const found = new Map<string | undefined, V1Pod[]>();
  let refusal: unknown;
  for (const namespace of new Set(given ? [given] : [undefined, connection.namespace, 'kube-system'])) {
    if (found.has(undefined)) break;
    try {
      found.set(namespace, await list<V1Pod>(connection, podsPath(namespace), query));
    } catch (error) {
      if (!isForbidden(error)) throw error;
      refusal = error;
    }
  }
  if (found.size > 0) return found;
  throw new Error(
    `--cluster needs the right to list pods in the exporter's namespace, which --namespace names, and ${messageOf(refusal)}`,
  );
}

/** The chart's `nameOverride` changes the pods' label but not their container, so a node that seems bare is searched. */
async function findRenamed(
  connection: ApiConnection,
  namespaces: readonly (string | undefined)[],
  bare: readonly ClusterNode[],
): Promise<V1Pod[]> {
  const listAll = async (query: Query): Promise<V1Pod[]> =>
    (await Promise.all(namespaces.map((namespace) => list<V1Pod>(connection, podsPath(namespace), query)))).flat();
  const isExporter = (pod: V1Pod): boolean =>
    exporterContainer(pod)?.name === EXPORTER &&
    Boolean(pod.spec?.hostNetwork) &&
    Boolean(pod.metadata?.ownerReferences?.some(({ kind }) => kind === 'DaemonSet'));
  const pods: V1Pod[] = [];
  const searched = new Set<string>();
  while (searched.size < MOST_NODES_SEARCHED) {
    const covered = new Set(pods.map(({ spec }) => spec?.nodeName));
    const node = bare.find(({ name }) => !covered.has(name) && !searched.has(name));
    if (!node) break;
    searched.add(node.name);
    const neighbours = await listAll({ labelSelector: NAME_LABEL, fieldSelector: `spec.nodeName=${node.name}` });
    const label = neighbours.find(isExporter)?.metadata?.labels?.[NAME_LABEL];
    if (label) pods.push(...(await listAll({ labelSelector: `${NAME_LABEL}=${label}` })).filter(isExporter));
  }
  return pods;
}

async function findAll(connection: ApiConnection, settings: Selection): Promise<Discovery> {
  const podSelector = settings['cluster.pod-selector'];
  const labelSelector = podSelector ?? `${NAME_LABEL}=${EXPORTER}`;
  const listed = await findNodes(connection, settings);
  const found = await findPods(connection, settings.namespace, { labelSelector });
  const namespaces = [...found.keys()];
  const labelled = [...found.values()].flat();
  // Anyone can put the label on a pod, but one off the node's network must not answer in place of an exporter.
  const onHost = labelled.filter(({ spec }) => spec?.hostNetwork);
  const pods = onHost.length > 0 ? onHost : labelled;
  if (!podSelector && listed) {
    const covered = new Set(bestFirst(pods).map(({ node }) => node));
    pods.push(
      ...(await findRenamed(
        connection,
        namespaces,
        listed.filter(({ name, exempt }) => !exempt && !covered.has(name)),
      )),
    );
  }
  if (pods.length === 0) {
    const where = found.has(undefined) ? 'any namespace' : `the namespace ${namespaces.join(' or ')}`;
    throw new Error(
      `no exporter was found: no pod in ${where} has the labels ${labelSelector}. Install it, or say where it is with --namespace or --cluster.pod-selector.`,
    );
  }

  const byNode = new Map<string, ExporterPod[]>();
  for (const pod of bestFirst(pods)) if (pod.node) byNode.set(pod.node, [...(byNode.get(pod.node) ?? []), pod]);
  return {
    nodes: (listed ?? [...byNode.keys()].map(bareNode)).map((node) => ({ ...node, pods: byNode.get(node.name) ?? [] })),
    incomplete: listed
      ? undefined
      : 'Without the right to list nodes, it is not known whether some nodes have no exporter.',
  };
}

export async function discover(connection: ApiConnection, settings: Selection): Promise<Discovery> {
  try {
    return await findAll(connection, settings);
  } catch (error) {
    if (error instanceof ApiError && error.status === 400)
      throw new UsageError(`a selector is not valid: ${error.message}`);
    if (error instanceof ApiError && error.status === 401)
      throw new Error(`the credentials of the context '${connection.context}' were refused: ${error.message}`);
    throw error;
  }
}
