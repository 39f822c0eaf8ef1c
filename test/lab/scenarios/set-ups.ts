// Nodes on which a CNI, and often a firewall, write rules and routes beside kube-proxy, and Services work.
import { type LabNode, waitFor } from '../harness/index.ts';
import * as owners from '../owners/index.ts';
import type { Stage, StageNodeOptions } from './stage.ts';

export interface SetUp {
  node: StageNodeOptions;
  build(node: LabNode, stage: Stage): Promise<owners.Pods>;
}

export interface NodeWithPods {
  node: LabNode;
  pods: owners.Pods;
}

const NFT: StageNodeOptions = { store: 'nft' };
const LEGACY: StageNodeOptions = { store: 'legacy' };
const NFTABLES: StageNodeOptions = { mode: 'nftables' };
/** A firewall starts kube-proxy after itself, as at boot. */
const AFTER_FIREWALL: StageNodeOptions = { start: false };

async function k3s(node: LabNode, policy?: owners.PolicyOptions) {
  const pods = await owners.flannel(node);
  await owners.portmap(node, pods[1]);
  await owners.kubeRouterFirewall(node, pods, policy);
  return pods;
}

async function ciliumBesideDocker(node: LabNode, options?: owners.CiliumOptions) {
  await owners.docker(node);
  return owners.cilium(node, options);
}

async function plainBridge(node: LabNode) {
  if (node.kernel.isGuest) await node.run(['modprobe', 'br_netfilter']);
  await owners.routeNatively(node, owners.ipv4Of(node));
  return owners.bridgePlugin(node, 'cni0');
}

/** Returns its ClusterIP. */
export async function addDnsService(stage: Stage): Promise<string> {
  const udp = { name: 'dns', port: 53, protocol: 'UDP' } as const;
  return (await stage.addService('kube-dns', { ports: [udp, { name: 'dns-tcp', port: 53 }] })).clusterIP;
}

export const SET_UPS = {
  ptp: { node: NFTABLES, build: owners.ptpPlugin },
  'ptp-ipvs': { node: { mode: 'ipvs' }, build: owners.ptpPlugin },
  bridge: { node: NFTABLES, build: plainBridge },
  flannel: { node: NFT, build: owners.flannel },
  // br_netfilter would stay loaded in a borrowed guest.
  'bridge-ipvs': { node: { mode: 'ipvs', ownKernel: true }, build: plainBridge },

  calico: { node: NFT, build: (node) => owners.calico(node) },
  cilium: { node: LEGACY, build: (node) => ciliumBesideDocker(node) },
  'cilium-bpf': { node: NFT, build: (node) => ciliumBesideDocker(node, { bpf: true }) },
  aws: { node: NFT, build: owners.awsVpcCni },
  'aws-nftables': { node: NFTABLES, build: owners.awsVpcCni },
  k3s: { node: NFT, build: (node) => k3s(node) },
  'dns-cache': {
    node: LEGACY,
    async build(node, stage) {
      const clusterIP = await addDnsService(stage);
      const pods = await owners.ptpPlugin(node);
      await owners.nodeLocalDns(node, clusterIP);
      return pods;
    },
  },

  ufw: {
    node: { ...LEGACY, ...AFTER_FIREWALL },
    async build(node) {
      await owners.ufw(node, { kubernetes: true });
      return owners.flannel(node);
    },
  },
  firewalld: {
    node: { ...NFT, ...AFTER_FIREWALL },
    async build(node) {
      await owners.firewalld(node, { kubernetes: true });
      return owners.flannel(node);
    },
  },
  'stock-firewalld': {
    node: { ...NFTABLES, ...AFTER_FIREWALL },
    async build(node) {
      await owners.firewalld(node);
      await node.sh('nft insert rule inet firewalld filter_INPUT tcp dport 10349 accept');
      return owners.ptpPlugin(node);
    },
  },

  'calico-deny-some': { node: NFTABLES, build: (node) => owners.calico(node, { deny: 'some' }) },
  'calico-deny-all': { node: NFTABLES, build: (node) => owners.calico(node, { deny: 'all' }) },
  'kube-router-deny-some': { node: NFTABLES, build: (node) => owners.kubeRouter(node, { deny: 'some' }) },
  'k3s-deny-all': { node: LEGACY, build: (node) => k3s(node, { deny: 'all' }) },
  'closed-node-ports': {
    node: { ...NFTABLES, ...AFTER_FIREWALL },
    async build(node) {
      await owners.ufw(node, { kubernetes: true, closeNodePorts: true });
      return owners.ptpPlugin(node);
    },
  },
} satisfies Record<string, SetUp>;

export type SetUpName = keyof typeof SET_UPS;

/** Leaves the exporter to be started. */
export async function addNodeWithPods(stage: Stage, setUp: SetUp): Promise<NodeWithPods> {
  const node = await stage.addNode({ ...setUp.node, exporter: false });
  const pods = await setUp.build(node, stage);
  // As kubelet's probes do. No NetworkPolicy keeps a node from its own pods.
  for (const { name, address } of pods)
    await waitFor(`${name} to answer`, () => node.connect(address, owners.POD_PORT));
  return { node, pods };
}

/** A NodePort Service whose one endpoint is the node's second pod. */
export async function addLocalService(stage: Stage, { node, pods }: NodeWithPods, name: string, spec: object = {}) {
  const endpoint = { address: pods[1].address, nodeName: node.name };
  const { object, clusterIP } = await stage.addService(name, { spec: { type: 'NodePort', ...spec } }, [endpoint]);
  const nodePort: number = (await stage.lab.api.apply(object)).spec.ports[0].nodePort;
  return { clusterIP, nodePort };
}
