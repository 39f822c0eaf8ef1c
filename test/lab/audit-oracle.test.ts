// kube-proxy is the oracle: what it programs for a random cluster must be what the audit expects.
// Every exporter runs as the chart's ServiceAccount. The steps build on each other. LAB_SEED picks another cluster.
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { damageFinder, type Victim } from './audit/damage.ts';
import { PLATFORM_NAMES, PLATFORMS } from './audit/platforms.ts';
import { RandomCluster } from './audit/random-cluster.ts';
import { Random, ZONE_LABEL, ZONES } from './audit/shapes.ts';
import {
  describeFinding,
  type ExporterOptions,
  FULL,
  Lab,
  type LabNode,
  objects,
  repeat,
  REPO,
  runFolder,
  waitFor,
} from './harness/index.ts';
import { traitDamageFinder, type TraitProblem } from './audit/trait-damage.ts';

const SEED = Number(process.env.LAB_SEED ?? 1);
const VERSIONS = FULL ? (['1.29.4', '1.32.3', '1.34.3'] as const) : (['1.34.3'] as const);
const args = ['--audit.interval=3s', '--audit.grace=5s'];
const KUBERNETES: Victim = { name: 'default/kubernetes', clusterIPs: ['10.96.0.1'] };

/** The rarest first, since each takes a Service of its own. */
const PROBLEMS: TraitProblem[] = [
  'missing_pod_bypass',
  'allowed_source_blocked',
  'load_balancer_open',
  'wrong_affinity',
  'missing_hairpin',
  'wrong_masquerade',
];

const random = new Random(SEED);
let lab: Lab;
let nodes: LabNode[];
let cluster: RandomCluster;
let inPod: ExporterOptions;

/** What kubelet gives a pod. `ip netns exec` has made the mount private. */
function podEnvironment(token: string): ExporterOptions {
  const secrets = runFolder('secrets');
  const account = runFolder('secrets', 'kubernetes.io', 'serviceaccount');
  writeFileSync(join(account, 'token'), token);
  copyFileSync(lab.cluster.caPath, join(account, 'ca.crt'));
  return {
    args,
    env: { KUBERNETES_SERVICE_HOST: '10.96.0.1', KUBERNETES_SERVICE_PORT: '443' },
    wrapper: ['sh', '-ec', `mkdir -p /run/secrets; mount --bind ${secrets} /run/secrets; exec "$@"`, 'pod'],
  };
}

const VERSION_KINDS = VERSIONS.flatMap((version) => PLATFORM_NAMES.map((platform) => ({ version, platform })))
  // The nftables mode of 1.29 is an alpha whose firewall rule the lab's kernel refuses, so that it never syncs.
  // That of 1.32 really drops some of the node's own connections, so it is no oracle. The scenario F50 plays that.
  .filter(({ version, platform }) => version === '1.34.3' || platform !== 'nftables')
  // A guest slows every step down.
  .filter(({ platform }) => FULL || platform !== 'ipvs')
  .map((kind) => ({ ...kind, name: `${kind.platform}-${kind.version.replaceAll('.', '-')}` }));

/** The other ways in which kube-proxy can tell pods from other clients, and masquerade. */
const CONFIGURED = [
  { name: 'node-cidr', platform: 'nftables', flags: ['--detect-local-mode=NodeCIDR', '--masquerade-all'] },
  {
    name: 'by-interface',
    platform: 'iptables-nft',
    flags: ['--detect-local-mode=InterfaceNamePrefix', '--pod-interface-name-prefix=veth'],
  },
] as const;
const KINDS = [
  ...CONFIGURED.map((kind) => ({ ...kind, version: '1.34.3' as const })),
  ...VERSION_KINDS.map((kind) => ({ ...kind, flags: [] })),
];

// An IPVS sync runs a hundred programs, which is slow in a guest. So at most one IPVS node is dual-stack, none syncs on
// a timer, and their exporters read little else.
const NOT_IN_GUESTS = ['ipset', 'ipvs', 'rules', 'udp_flows', 'conntrack_stats'].map(
  (name) => `--no-collector.${name}`,
);

beforeAll(async () => {
  lab = await Lab.start();
  const guests = FULL ? [lab.bootGuest(), lab.bootGuest()] : [];
  for (const file of ['serviceaccount', 'clusterrole', 'clusterrolebinding', 'role', 'rolebinding']) {
    await lab.api.apply(parse(readFileSync(join(REPO, `deploy/manifests/${file}.yaml`), 'utf8')));
  }
  inPod = podEnvironment(await lab.cluster.serviceAccountToken('kube-system', 'kube-proxy-exporter'));
  await lab.api.apply(objects.namespace('random'));
  cluster = new RandomCluster(
    lab.api,
    random,
    'random',
    KINDS.map(({ name }) => name),
  );
  await cluster.addEveryShape();
  nodes = await Promise.all(
    KINDS.map(async ({ name, version, platform, flags }, index) => {
      const zone = ZONES[index % 3];
      const ipv6 = platform !== 'ipvs' || version === '1.34.3';
      const guest = platform === 'ipvs' ? await guests[Number(ipv6)] : undefined;
      const labels: Record<string, string> = zone ? { [ZONE_LABEL]: zone } : {};
      const options = { ...PLATFORMS[platform], version, ipv6, guest, labels, syncPeriod: '1h', args: [...flags] };
      const node = await lab.addNode(name, { ...options, start: false });
      if (name === 'node-cidr') {
        const podCIDRs = ['10.244.7.0/24', 'fd00:244::7:0/112'];
        await lab.api.patch(objects.node(name, []), { spec: { podCIDR: podCIDRs[0], podCIDRs } });
      }
      await node.kubeProxy.start();
      await node.startExporter({ ...inPod, args: guest ? [...args, ...NOT_IN_GUESTS] : args });
      return node;
    }),
  );
});
afterAll(() => lab?.stop());

/** Waits on every node, so that one failure does not hide the others. */
async function onEveryNode(what: string, holds: (node: LabNode) => Promise<boolean>, timeout = 120_000): Promise<void> {
  const results = await Promise.allSettled(
    nodes.map((node) => {
      const explain = async () => describeFinding(await node.exporter.finding('dataplane_drift'));
      return waitFor(`${what} on ${node.name}`, () => holds(node), {
        timeout,
        interval: node.kernel.isGuest ? 4000 : 2000,
        explain,
      });
    }),
  );
  const failures = results.flatMap((result) => (result.status === 'rejected' ? [String(result.reason)] : []));
  if (failures.length > 0) throw new Error(failures.join('\n'));
}

/** The nodes in guests get the changes in one go. The new Service at the end shows that all of them have arrived. */
async function change(action: () => Promise<void>): Promise<void> {
  const slow = nodes.filter(({ kernel }) => kernel.isGuest);
  for (const { kubeProxy } of slow) kubeProxy.freeze();
  try {
    await action();
    await cluster.add('plain');
  } finally {
    for (const { kubeProxy } of slow) kubeProxy.thaw();
  }
}

async function expectNoDifference(): Promise<void> {
  const since = performance.now();
  await onEveryNode('no difference', async ({ exporter }) => {
    const secondsAgo = (performance.now() - since) / 1000;
    const metrics = await exporter.metrics();
    return (
      metrics.value('kube_proxy_dataplane_last_full_pass_age_seconds')! < secondsAgo &&
      metrics.value('kube_proxy_dataplane_services', { state: 'matching' }) === cluster.proxied.length + 1 &&
      metrics.sum('kube_proxy_dataplane_services') === cluster.proxied.length + 1 &&
      metrics.value('kube_proxy_check_failing', { check: 'dataplane_drift' }) === 0
    );
  });
}

describe(`seed ${SEED}`, () => {
  it('finds no difference in Services of every shape', async () => {
    await expectNoDifference();
  });

  it('finds none after random changes, or after nodes change zone', async () => {
    await change(async () => {
      for (const { name } of nodes) {
        const labels = { [ZONE_LABEL]: random.pick([...ZONES, null]) };
        await lab.api.patch(objects.node(name, []), { metadata: { labels } });
      }
      await cluster.change(40);
    });
    await expectNoDifference();
  });

  it('finds and names all random damage to masquerading, hairpins, affinity and source ranges', async () => {
    await change(async () => {
      for (let each = 0; each < PROBLEMS.length; each++) {
        const spec = { sessionAffinity: 'ClientIP', loadBalancerSourceRanges: ['172.16.0.0/12', '192.168.4.0/24'] };
        await cluster.addOnEveryNode(each % 3 === 2 ? { externalTrafficPolicy: 'Local' } : spec);
      }
    });
    await expectNoDifference();
    const damaged = new Map<LabNode, Map<string, { problem: TraitProblem; command: string }>>();
    for (const node of nodes) {
      await node.kubeProxy.stop();
      const find = await traitDamageFinder(node);
      const done = new Map<string, { problem: TraitProblem; command: string }>();
      // IPVS mode has no bypass, and the audit does not compare one that goes by the pods' interfaces.
      // Masquerading everything covers hairpins too.
      const hasBypass = node.kubeProxy.mode !== 'ipvs' && node.name !== 'by-interface';
      const skipped = [!hasBypass && 'missing_pod_bypass', node.name === 'node-cidr' && 'missing_hairpin'];
      for (const problem of PROBLEMS.filter((each) => !skipped.includes(each))) {
        const options = cluster.proxied
          .filter(({ name }) => !done.has(name))
          .flatMap((victim) => find(victim).map((damage) => ({ ...damage, name: victim.name })))
          .filter((damage) => damage.problem === problem);
        expect(options, `ways to cause ${problem} on ${node.name}`).not.toEqual([]);
        const { name, command } = random.pick(options);
        done.set(name, { problem, command });
      }
      await node.sh([...done.values()].map(({ command }) => command).join('\n'));
      damaged.set(node, done);
    }
    await onEveryNode(
      'the damage to be named',
      async (node) => {
        const named = (await node.exporter.metrics()).all('kube_proxy_dataplane_drifted_service');
        const done = [...damaged.get(node)!];
        expect(
          Object.fromEntries(named.map(({ labels }) => [labels.service_name, labels.problem])),
          JSON.stringify(done),
        ).toEqual(Object.fromEntries(done.map(([name, { problem }]) => [name, problem])));
        return true;
      },
      // Where two nodes share a guest, a read is costly, and the audit spaces them out.
      FULL ? 200_000 : 90_000,
    );
    await Promise.all(
      nodes.map(async (node) => {
        if (node.kubeProxy.mode === 'nftables') await node.sh('nft flush ruleset');
        await node.kubeProxy.start();
      }),
    );
    await expectNoDifference();
  });

  it('rides out an API server restart with no false drift', async () => {
    const drift = new Set<string>();
    const stopWatching = repeat(3000, async () => {
      for (const { name, exporter } of nodes) {
        const finding = await exporter.finding('dataplane_drift');
        if (finding.status === 'failing') drift.add(`${name}: ${describeFinding(finding)}`);
      }
    });
    await lab.cluster.stopApiServer();
    await onEveryNode(
      'the check to be unknown',
      async ({ exporter }) => (await exporter.finding('dataplane_drift')).status === 'unknown',
    );
    await lab.cluster.startApiServer();
    await cluster.add('plain');
    await expectNoDifference();
    await stopWatching();
    expect([...drift]).toEqual([]);
  });

  it('finds none above 1,000 endpoints, where kube-proxy drops comments and leaves chains behind', async () => {
    await change(async () => {
      await cluster.addEndpoints(1000);
      await cluster.change(15);
    });
    await expectNoDifference();
    const rules = await nodes.findLast(({ kubeProxy }) => kubeProxy.mode === 'iptables')!.run(['iptables-save']);
    expect(rules).toMatch(/^-A KUBE-SEP-\w+ -p \w+ -m \w+ -j DNAT/m);
  });

  it('finds all random damage, and nothing else', async () => {
    const victims = new Map<LabNode, string[]>();
    const done: string[] = [];
    for (const node of nodes) {
      // Some versions would repair it at their next timed sync.
      await node.kubeProxy.stop();
      const find = await damageFinder(node);
      // The ClusterIP by which a pod would reach the API server is always among them.
      const chosen = [
        KUBERNETES,
        ...random.some(
          cluster.proxied.filter((victim) => find(victim).length > 0),
          9,
        ),
      ];
      const commands = chosen.map((victim) => {
        const damages = find(victim);
        const kind = victim === KUBERNETES ? 'dispatch' : random.pick([...new Set(damages.map((each) => each.kind))]);
        return random.pick(damages.filter((each) => each.kind === kind)).command;
      });
      await node.sh(commands.join('\n'));
      victims.set(node, chosen.map(({ name }) => name).sort());
      done.push(...chosen.map(({ name }, index) => `${node.name} ${name}: ${commands[index]}`));
    }
    await onEveryNode('the damaged Services to be found', async (node) => {
      const metrics = await node.exporter.metrics();
      const count = (state: string) => metrics.value('kube_proxy_dataplane_services', { state })!;
      // A guest's slow syncs stretch its grace to minutes, so there the Services are counted before they are named.
      if (node.kernel.isGuest) return count('settling') + count('drifted') === 10 && count('unrecognised') === 0;
      const named = metrics.all('kube_proxy_dataplane_drifted_service').map(({ labels }) => labels.service_name!);
      const missed = victims.get(node)!.filter((name) => !named.includes(name));
      if (missed.length > 0)
        throw new Error(
          done.filter((line) => missed.some((name) => line.startsWith(`${node.name} ${name}:`))).join('\n'),
        );
      return count('drifted') === 10;
    });
  });

  it('explains the drift in a one-shot check', async () => {
    const node = nodes.at(-1)!;
    // In nftables mode a restart alone leaves edited endpoint chains as they are.
    await node.sh('nft flush ruleset');
    await node.kubeProxy.start();
    const healthy = await node.check(inPod);
    expect(healthy.findings.checks.find(({ id }) => id === 'dataplane_drift')).toMatchObject({ status: 'ok' });
    await node.sh((await damageFinder(node))(KUBERNETES).find(({ kind }) => kind === 'chain')!.command);
    const { code, findings } = await node.check(inPod);
    expect(code).toBe(1);
    expect(findings.checks.find(({ id }) => id === 'dataplane_drift')).toMatchObject({
      summary: 'default/kubernetes has no backends on this node.',
      details: [expect.stringContaining('TCP 10.96.0.1:443: expected 192.0.2.2:6443; found no '), expect.any(String)],
    });
  });

  it('is unknown, and says why, once its role is revoked', async () => {
    const node = nodes.at(-1)!;
    await lab.api.call('DELETE', '/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/kube-proxy-exporter');
    const denied = async () => {
      const finding = (await node.check(inPod)).findings.checks.find(({ id }) => id === 'dataplane_drift');
      return finding?.reason === 'denied' && finding;
    };
    const finding = await waitFor('the audit to be refused', denied);
    expect(finding.status).toBe('unknown');
    expect(finding.details[0]).toMatch(/403.*system:serviceaccount:kube-system:kube-proxy-exporter/);
  });
});
