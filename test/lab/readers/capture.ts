// Saves the rules of real builds to test/fixtures/rules. `npm run fixtures` runs this, and then record.ts.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Host, type KubeProxyOptions, Lab, type LabNode, objects, REPO, waitFor } from '../harness/index.ts';
import { layoutOf136, layoutOf137 } from './later-layouts.ts';
import { insertFlows, probe } from './probe.ts';

const FOLDER = join(REPO, 'test/fixtures/rules');

const BUILDS: KubeProxyOptions[] = [
  { version: '1.17.5', mode: 'iptables', store: 'legacy' },
  { version: '1.29.4', mode: 'iptables', store: 'legacy' },
  { version: '1.34.3', mode: 'iptables', store: 'nft' },
  { version: '1.32.3', mode: 'nftables' },
  { version: '1.34.3', mode: 'nftables' },
  { version: '1.29.4', mode: 'ipvs' },
  { version: '1.34.3', mode: 'ipvs' },
];
const labelOf = ({ version, mode }: KubeProxyOptions) => `${version}-${mode}`;

const balancer = (n: number, spec: object = {}) => ({
  loadBalancerIP: `198.51.100.${n}`,
  ports: [{ name: 'http', port: 80, nodePort: 30000 + n }],
  spec,
});

/** Service n has the ClusterIP 10.96.0.n. Its backends are 10.244.n.1 and up, and the first `local` are on the node. */
const SERVICES: [name: string, n: number, options: objects.ServiceOptions, backends: number, local: number][] = [
  ['plain', 10, {}, 3, 1],
  ['single', 11, { ports: [{ name: 'dns', port: 53, protocol: 'UDP' }] }, 1, 0],
  ['empty', 12, balancer(12), 0, 0],
  ['balanced', 13, balancer(13, { externalIPs: ['203.0.113.13'] }), 2, 1],
  ['local', 14, balancer(14, { externalTrafficPolicy: 'Local' }), 3, 1],
  ['elsewhere', 15, balancer(15, { externalTrafficPolicy: 'Local' }), 2, 0],
  ['fenced', 16, balancer(16, { loadBalancerSourceRanges: ['192.0.2.0/24', '172.16.0.0/12'] }), 2, 0],
  ['sticky', 17, { spec: { sessionAffinity: 'ClientIP' } }, 2, 0],
  ['inner', 18, { spec: { internalTrafficPolicy: 'Local' } }, 2, 0],
  [
    'sctp',
    19,
    { ports: [{ name: 's', port: 99, protocol: 'SCTP', nodePort: 30019 }], spec: { type: 'NodePort' } },
    2,
    0,
  ],
  ['guarded', 20, balancer(20, { externalTrafficPolicy: 'Local', loadBalancerSourceRanges: ['172.16.0.0/12'] }), 2, 1],
];

async function createServices(lab: Lab): Promise<void> {
  for (const [name, n, options, count, local] of SERVICES) {
    const service = objects.service(name, { ...options, spec: { ...options.spec, clusterIP: `10.96.0.${n}` } });
    const members = Array.from({ length: count }, (_, index) => ({
      address: `10.244.${n}.${index + 1}`,
      nodeName: index < local ? 'here' : 'there',
    }));
    const endpoints = objects.endpoints(service, []);
    endpoints.subsets[0].addresses = members.map(({ address, nodeName }) => ({ ip: address, nodeName }));
    await lab.api.createAll([service, objects.endpointSlice(service, members), ...(count ? [endpoints] : [])]);
  }
  const six = objects.service('six', {
    ports: [{ name: 'http', port: 80, nodePort: 30021 }],
    spec: { type: 'NodePort', ipFamilies: ['IPv6'], clusterIP: 'fd00:96::21' },
  });
  await lab.api.createAll([six, objects.endpointSlice(six, ['fd00:244::1', 'fd00:244::2'])]);
}

function save(label: string, file: string, content: string): void {
  mkdirSync(join(FOLDER, label), { recursive: true });
  writeFileSync(join(FOLDER, label, file), content);
}

async function recordNetlink(host: Host, label: string, mode: string): Promise<void> {
  const recording = await probe(host, 'record', mode);
  if (recording.gap) throw new Error(`${label}: ${recording.gap.why}`);
  save(label, 'netlink.json', `${JSON.stringify(recording, undefined, 1)}\n`);
}

async function capture(node: LabNode): Promise<void> {
  const { mode, options } = node.kubeProxy;
  const label = labelOf(options);
  const saveOutput = async (file: string, command: string) => save(label, file, await node.sh(command));
  if (label === '1.34.3-ipvs') await recordNetlink(node, label, mode);
  if (mode === 'nftables') return saveOutput('ruleset.nft', 'nft list ruleset');
  await saveOutput('iptables-save.txt', 'iptables-save');
  await saveOutput('ip6tables-save.txt', 'ip6tables-save');
  if (mode !== 'ipvs') return;
  await saveOutput('ip_vs.txt', 'cat /proc/net/ip_vs');
  await saveOutput('ipset-save.txt', 'ipset save');
  await saveOutput('addresses.txt', 'ip -brief address');
}

function waitForBothFamilies(node: LabNode): Promise<string> {
  const command = 'for tool in iptables ip6tables; do $tool-save | grep -e CLUSTER-IP -e KUBE-SEP; done';
  return waitFor(`both families on ${node.name}`, () => node.sh(command));
}

function construct(label: string, layout: (ruleset: string) => string): void {
  save(label, 'ruleset.nft', layout(readFileSync(join(FOLDER, '1.34.3-nftables/ruleset.nft'), 'utf8')));
}

const lab = await Lab.start();
try {
  await createServices(lab);
  // Every kube-proxy takes itself for this one node, so that all of them write the same Services.
  await lab.api.create(objects.node('here', ['192.0.2.9', '2001:db8::9']));
  await Promise.all(
    BUILDS.map(async (build) => {
      // A guest each, since /proc/net/ip_vs leaves servers out where two namespaces have them.
      const guest = build.mode === 'ipvs' ? await lab.bootGuest() : undefined;
      const options = { ...build, guest, ipv6: true, start: false, args: ['--hostname-override=here'] };
      const node = await lab.addNode(labelOf(build).replaceAll('.', '-'), options);
      await node.sh('ip address add 192.0.2.9/32 dev lo; ip address add 2001:db8::9/128 dev lo');
      await node.kubeProxy.start();
      await node.kubeProxy.waitUntilIdle();
      // Before 1.33 either family's sync counts as the first.
      if (build.version === '1.29.4') await waitForBothFamilies(node);
      await capture(node);
    }),
  );
  construct('1.36-nftables', layoutOf136);
  construct('1.37-nftables', layoutOf137);

  const tracked = await lab.addHost('tracked');
  await insertFlows(tracked);
  await recordNetlink(tracked, 'conntrack', 'flows');
} finally {
  await lab.stop();
}
