// Real connections, and `explain`, on nodes where other programs write rules and routes beside kube-proxy.
import { afterAll, beforeAll, describe, it } from 'vitest';
import {
  exporterCommand,
  type Host,
  hostPort,
  Lab,
  type LabNode,
  type NodeOptions,
  objects,
  SYSTEM_PATH,
} from './harness/index.ts';
import * as owners from './owners/index.ts';
import { describeExplanation, explain, socketArgs, socketPath } from './trace/explain-client.ts';

const REMOTE = { 4: '10.244.0.9', 6: 'fd00:244::9' };
const SERVICE_CIDR = { 4: '10.96.0.0/16', 6: 'fd00:96::/108' };

/** The second pod is the local backend, so its own connections to that Service are hairpins. */
interface Path {
  from: 'node' | 'first pod' | 'second pod' | 'outside';
  via: 'ClusterIP' | 'NodePort';
  to: 'remote' | 'local';
}

interface SetUp {
  node: NodeOptions;
  build(node: LabNode): Promise<owners.Pods>;
  /** The paths that must fail. All others must work. */
  blocks?(path: Path): boolean;
  /** Its pods' links have BPF programs on a real node, whether or not a tc filter shows them. */
  bpf?: boolean;
  dnsCache?: boolean;
}

const NFT: NodeOptions = { store: 'nft' };
const LEGACY: NodeOptions = { store: 'legacy' };
const NFTABLES: NodeOptions = { mode: 'nftables' };
const dualStack = (options: NodeOptions): NodeOptions => ({ ...options, ipv6: true });

const fromPod = ({ from }: Path) => from === 'first pod' || from === 'second pod';
const firstPodDenied = ({ from }: Path) => from === 'first pod';
/** A node may always reach its own pods. */
const allPodsDenied = (path: Path) => fromPod(path) || (path.from === 'outside' && path.to === 'local');

async function k3s(node: LabNode, policy?: owners.PolicyOptions) {
  const pods = await owners.flannel(node);
  await owners.portmap(node, pods[1]);
  await owners.kubeRouterFirewall(node, pods, policy);
  return pods;
}

/** For what is on the node before its pod network. */
const onTopOf = (first: (node: LabNode) => Promise<unknown>, network: SetUp['build']) => async (node: LabNode) => {
  await first(node);
  return network(node);
};

const SET_UPS: Record<string, SetUp> = {
  'Calico with portmap': {
    node: dualStack(NFT),
    async build(node) {
      const pods = await owners.calico(node);
      await owners.portmap(node, pods[1]);
      return pods;
    },
  },
  'Calico denying one pod': {
    node: dualStack(LEGACY),
    build: (node) => owners.calico(node, { deny: 'some' }),
    blocks: firstPodDenied,
  },
  'Calico denying all pods': {
    node: NFTABLES,
    build: (node) => owners.calico(node, { deny: 'all' }),
    blocks: allPodsDenied,
  },
  'Cilium with BPF programs, beside Docker': {
    node: dualStack(NFT),
    build: onTopOf(owners.docker, (node) => owners.cilium(node, { bpf: true })),
    bpf: true,
  },
  'Cilium beside Docker': { node: dualStack(LEGACY), build: onTopOf(owners.docker, owners.cilium), bpf: true },
  "Cilium beside Docker, whose FORWARD policy kube-proxy's nftables mode cannot overrule": {
    node: NFTABLES,
    build: onTopOf(owners.docker, owners.cilium),
    blocks: ({ from, to }) => from === 'outside' && to === 'remote',
    bpf: true,
  },
  'the AWS VPC CNI': { node: NFT, build: owners.awsVpcCni },
  'the AWS VPC CNI with NodeLocal DNSCache': { node: LEGACY, build: owners.awsVpcCni, dnsCache: true },
  'k3s with NodeLocal DNSCache': { node: dualStack(NFT), build: k3s, dnsCache: true },
  'k3s denying all pods': { node: LEGACY, build: (node) => k3s(node, { deny: 'all' }), blocks: allPodsDenied },
  'kube-router denying one pod': {
    node: dualStack(NFTABLES),
    build: (node) => owners.kubeRouter(node, { deny: 'some' }),
    blocks: firstPodDenied,
  },
  'ufw as installed': {
    node: dualStack({ ...NFT, start: false }),
    build: onTopOf(owners.ufw, owners.ptpPlugin),
    // kube-proxy accepts only what it masquerades: NodePorts, clients outside the pod range, and hairpins.
    blocks: (path) => fromPod(path) && path.via === 'ClusterIP' && !(path.from === 'second pod' && path.to === 'local'),
  },
  'ufw set up for Kubernetes': {
    node: { ...LEGACY, start: false },
    build: onTopOf((node) => owners.ufw(node, { kubernetes: true }), owners.flannel),
  },
  'ufw closing the NodePorts': {
    node: { ...NFTABLES, start: false },
    build: onTopOf((node) => owners.ufw(node, { kubernetes: true, closeNodePorts: true }), owners.ptpPlugin),
    blocks: ({ from }) => from === 'outside',
  },
  // It accepts whatever has been through DNAT.
  'firewalld as installed': {
    node: dualStack({ ...NFTABLES, start: false }),
    build: onTopOf(owners.firewalld, owners.ptpPlugin),
  },
  'firewalld set up for Kubernetes': {
    node: { ...NFT, start: false },
    build: onTopOf((node) => owners.firewalld(node, { kubernetes: true }), owners.flannel),
  },
};

interface Probe {
  title: string;
  client: Host;
  /** As `explain` takes it. */
  from: string;
  address: string;
  port: number;
  /** The backend that must answer, if any may. */
  answer?: string;
  mayDepend?: boolean;
}

let lab: Lab;
beforeAll(async () => {
  lab = await Lab.start();
  await Promise.all(Object.values(REMOTE).map((address) => lab.addBackend(address)));
});
afterAll(() => lab?.stop());

async function addService(namespace: string, name: string, version: 4 | 6, backend: objects.Endpoint) {
  const spec = { type: 'NodePort', ipFamilies: [`IPv${version}`] };
  const service = objects.service(`${name}-v${version}`, { namespace, spec });
  const stored = await lab.api.create(service);
  await lab.api.create(objects.endpointSlice(service, [backend]));
  return stored.spec as { clusterIP: string; ports: [{ nodePort: number }] };
}

async function dnsCacheProbes(node: LabNode, [pod]: owners.Pods, clusterIP: string): Promise<Probe[]> {
  const ports = [{ name: 'dns-tcp', port: 53 }];
  const dns = objects.service('dns', { namespace: node.name, ports, spec: { clusterIP } });
  await lab.api.createAll([dns, objects.endpointSlice(dns, [REMOTE[4]])]);
  await owners.nodeLocalDns(node, clusterIP);
  const target = { address: clusterIP, port: 53, answer: owners.NODE_LOCAL_DNS_ADDRESS };
  return [
    { title: 'node to the DNS cache', client: node, from: 'node', ...target },
    { title: 'pod to the DNS cache', client: pod, from: pod.address, ...target },
  ];
}

async function build(index: number, setUp: SetUp): Promise<{ node: LabNode; probes: Probe[] }> {
  const name = `n${index}`;
  const node = await lab.addNode(name, { ...setUp.node, relay: await lab.addRelay(name) });
  const outside = await lab.addHost(`${name}-outside`, { ipv6: setUp.node.ipv6 });
  const pods = await setUp.build(node);
  const clients = { node, 'first pod': pods[0], 'second pod': pods[1], outside };
  const probes = setUp.dnsCache ? await dnsCacheProbes(node, pods, `10.96.0.${10 + index}`) : [];

  for (const family of owners.familiesOf(node)) {
    const { version, nodeAddress } = family;
    await outside.run(['ip', 'route', 'add', SERVICE_CIDR[version], 'via', nodeAddress]);
    for (const to of ['remote', 'local'] as const) {
      const backend = to === 'remote' ? REMOTE[version] : pods[1].addressIn(family);
      const nodeName = to === 'local' ? name : 'elsewhere';
      const { clusterIP, ports } = await addService(name, to, version, { address: backend, nodeName });
      for (const [from, client] of Object.entries(clients) as [Path['from'], Host][]) {
        for (const via of ['ClusterIP', 'NodePort'] as const) {
          const path = { from, via, to };
          probes.push({
            title: `IPv${version} ${from} to ${via}, ${to} backend`,
            client,
            from: from === 'node' ? from : version === 4 ? client.address : client.addressV6!,
            address: via === 'ClusterIP' ? clusterIP : nodeAddress,
            port: via === 'ClusterIP' ? 80 : ports[0].nodePort,
            answer: setUp.blocks?.(path) ? undefined : backend,
            mayDepend: setUp.bpf && fromPod(path),
          });
        }
      }
    }
  }

  // No set-up blocks the node itself, so its connections show when every Service is programmed.
  for (const { title, address, port } of probes.filter(({ client }) => client === node)) {
    await node.kubeProxy.process.waitFor(`${title} on ${name}`, () => node.connect(address, port), { timeout: 30_000 });
  }
  return { node, probes };
}

/** Waits on the Unix socket, since a firewall as installed closes the exporter's port. */
async function startExporter(node: LabNode): Promise<void> {
  const env = { PATH: SYSTEM_PATH, NODE_NAME: node.name };
  const exporter = node.spawn('exporter', exporterCommand(node, socketArgs(node)), { env });
  const ask = ['curl', '-sf', '-m5', '--unix-socket', socketPath(node), 'http://localhost/-/healthy'];
  await exporter.waitFor(`the exporter on ${node.name}`, async () => (await node.tryRun(ask)).code === 0);
}

const TITLES = Object.keys(SET_UPS);
const stages = new Map<string, ReturnType<typeof build>>();

/** Built on first use, so that a filtered run builds only what it needs. */
function stage(title: string) {
  if (!stages.has(title)) stages.set(title, build(TITLES.indexOf(title), SET_UPS[title]!));
  return stages.get(title)!;
}

describe.concurrent('real connections', () => {
  it.for(TITLES)('pass or fail as they should with %s', async (title, { expect }) => {
    const { probes } = await stage(title);
    const seen = await Promise.all(probes.map(({ client, address, port }) => client.connect(address, port)));
    const table = (answers: (string | undefined)[]) =>
      probes.map((probe, i) => `${probe.title}: ${answers[i] ?? 'no answer'}`);
    expect(table(seen)).toEqual(table(probes.map(({ answer }) => answer)));
  });
});

describe.concurrent('explain', () => {
  it.for(TITLES)('agrees with the connections with %s', async (title, { expect }) => {
    const { node, probes } = await stage(title);
    await startExporter(node);
    for (const { title: path, from, address, port, answer, mayDepend } of probes) {
      const explanation = await explain(node, hostPort(address, port), from);
      const allowed = [answer ? 'delivered' : 'blocked', ...(mayDepend ? ['depends'] : [])];
      expect.soft(allowed, `${path}\n${describeExplanation(explanation)}`).toContain(explanation.status);
    }
  });
});
