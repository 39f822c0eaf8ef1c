// Builds a draw, asks real connections what is cut, and compares the findings with that.
import { describeFinding, type Finding, type LabNode, sleep, waitFor } from '../harness/index.ts';
import { Network, type NetworkPod, reaches } from '../networks/index.ts';
import { Stage, type Theatre } from '../scenarios/stage.ts';
import { ownedBy } from './addresses.ts';
import { type Draw, WATCHED } from './draw.ts';

const GRACE_MS = 3000;
const PACE = ['--audit.interval=1s', `--audit.grace=${GRACE_MS}ms`, '--sync.stale-after=2m'];
/** How long the findings are followed after the last change. */
const WATCH_MS = 4 * GRACE_MS;
/** A peer that has never answered gets five graces. */
const FIND_MS = 10 * GRACE_MS;

export interface Outcome {
  draw: Draw;
  /** Empty if the findings agree with the real connections. */
  problems: string[];
}

async function populate(network: Network, draw: Draw): Promise<void> {
  const addPods = (on: number[], role: 'http' | 'dns' | 'client') =>
    Promise.all(on.map((index) => network.addPod(network.nodes[index]!, role)));
  const clients = await addPods(
    draw.clients.map(({ on }) => on),
    'client',
  );
  const dnsPods = await addPods(draw.dns.backendsOn, 'dns');
  const targets = [await network.addDnsService(dnsPods)];
  if (draw.dns.onlyFromPods) await network.applyPolicy(dnsPods, { ingressFrom: clients });
  for (const [index, { backendsOn, deniesAll }] of draw.services.entries()) {
    const backends = await addPods(backendsOn, 'http');
    if (deniesAll) await network.applyPolicy(backends, { ingressFrom: [] });
    targets.push(await network.addService(`app${index}`, backends));
  }
  for (const [index, client] of clients.entries()) {
    if (draw.clients[index]!.onlyToDns) await network.applyPolicy([client], { egressTo: [...dnsPods, targets[0]!] });
    await waitFor(`DNS to answer ${client.name}`, () => reaches(client, targets[0]!));
    network.keepCalling(client, targets);
  }
}

/** The other nodes whose canary the canary of this one cannot connect to. No policy and no Service selects a canary. */
async function unreachedFrom(node: LabNode, canaries: NetworkPod[]): Promise<LabNode[]> {
  const own = canaries.find((canary) => canary.node === node)!;
  const others = canaries.filter((canary) => canary !== own);
  const answers = await Promise.all(others.map(({ address }) => own.connect(address, 8080)));
  return others.filter((_, index) => !answers[index]).map((canary) => canary.node);
}

const saysCutOff = ({ id, reason }: Finding) => id === 'peer_unreachable' && reason === 'cut_off';

/** What is wrong with a failing check, on a node that cannot reach these of its living peers. */
function objection(network: Network, finding: Finding, unreached: LabNode[], peers: number): string | undefined {
  if (unreached.length === 0) return 'it reaches every living peer';
  if (saysCutOff(finding) && unreached.length < peers) return 'it reaches a living peer';
  if (finding.id !== 'peer_unreachable') return undefined;
  const owned = ownedBy(network, unreached);
  const isUnreached = (peer: string) => unreached.some(({ name }) => name === peer) || owned(peer.split('/')[0]!);
  const accused = finding.subjects?.find(({ peer }) => peer && !isUnreached(peer));
  return accused && `${accused.peer} is reached or gone`;
}

async function playOn(stage: Stage, draw: Draw): Promise<string[]> {
  const { cni, ipv6, mode, nodes } = draw;
  const network = await Network.build(stage, { cni, ipv6, mode, nodes, proxied: WATCHED });
  const watched = WATCHED.map((index) => network.nodes[index]!);
  const living = network.nodes.filter((_, index) => !draw.vanished.includes(index));
  const first = watched[0]!;
  const canaries = await Promise.all(living.map((node) => network.addPod(node)));
  await populate(network, draw);
  if (draw.cut === 'from the start') await network.cut(first);
  await Promise.all(watched.map((node) => network.startExporter(node, { args: PACE })));

  const failed = watched.map(() => new Map<string, Finding>());
  let latest: Finding[][] = [];
  const stopWatching = stage.repeat(1500, async () => {
    latest = await Promise.all(watched.map(async ({ exporter }) => (await exporter.findings()).checks));
    latest.forEach((findings, index) => {
      for (const finding of findings.filter(({ status, severity }) => status === 'failing' && severity !== 'info')) {
        failed[index]!.set(`${finding.id} ${finding.reason} ${JSON.stringify(finding.subjects)}`, finding);
      }
    });
  });
  const statusOf = (index: number, id: string) => latest[index]?.find((finding) => finding.id === id)?.status;
  const audited = () => WATCHED.every((index) => ['ok', 'failing'].includes(statusOf(index, 'dataplane_drift')!));
  await waitFor('the exporters to know the cluster', audited);
  await sleep(GRACE_MS);

  const early = failed.map((findings) => (draw.cut === 'from the start' ? [] : [...findings.values()]));
  if (draw.cut === 'later') await network.cut(first);
  await Promise.all(draw.vanished.map((index) => network.vanish(network.nodes[index]!)));
  const changedAt = performance.now();
  const unreached = await Promise.all(watched.map((node) => unreachedFrom(node, canaries)));
  const expected = draw.cut ? [living.slice(1), [first]] : [[], []];
  const names = (lists: LabNode[][]) => JSON.stringify(lists.map((list) => list.map(({ name }) => name)));
  if (names(unreached) !== names(expected)) throw new Error(`The lab is at fault: ${names(unreached)} are unreached.`);

  const found = () => [...failed[0]!.values()].some(saysCutOff);
  while (performance.now() - changedAt < (draw.cut && !found() ? FIND_MS : WATCH_MS)) await sleep(250);
  await stopWatching();

  const problems = watched.flatMap((node, index) =>
    [...failed[index]!.values()].flatMap((finding) => {
      const why = objection(
        network,
        finding,
        early[index]!.includes(finding) ? [] : unreached[index]!,
        living.length - 1,
      );
      return why ? [`On ${node.name}, though ${why}, ${describeFinding(finding)}`] : [];
    }),
  );
  const last = describeFinding(latest[0]!.find(({ id }) => id === 'peer_unreachable')!);
  if (draw.cut && !found()) problems.push(`${first.name} is cut off, but ${last}`);
  // A blind exporter is quiet too.
  if (!draw.cut && statusOf(0, 'peer_unreachable') !== 'ok') problems.push(`${first.name} is healthy, but ${last}`);
  return problems;
}

/** A draw that the lab fails to build counts as wrong, and does not end the others. */
export async function play(theatre: Theatre, draw: Draw): Promise<Outcome> {
  const stage = new Stage(theatre, `seed${draw.seed}`);
  try {
    await stage.open();
    return { draw, problems: await playOn(stage, draw) };
  } catch (error) {
    return { draw, problems: [`It could not be played. ${String(error)}`] };
  } finally {
    await stage.close();
    // The kernel's neighbour table is shared, and a hundred draws' namespaces would fill it.
    await theatre.lab.kernel.sh(`cd /run/netns; for name in ${stage.name}-*; do ip netns delete $name; done`);
  }
}
