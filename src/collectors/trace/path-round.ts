// One round of sampled traces.
import { type Family, joinHostPort, splitHostPort } from '../../lib/ip.ts';
import { printable } from '../../lib/text.ts';
import type { PathVerdict } from '../../model/explanation.ts';
import type { FrontendKey } from '../../model/frontend.ts';
import { type BlockedPath, PATH_ORIGINS, type PathOrigin } from '../../model/path-facts.ts';
import { addressBytes, addressText } from '../../netfilter/bytes.ts';
import { endpointText } from '../../netfilter/packet.ts';
import type { Branch } from '../../netfilter/trace/branch.ts';
import type { Origin } from '../../netfilter/trace/trace.ts';
import { blameOf, blameText } from '../../proxy/explain/blame.ts';
import { backendOf } from '../../proxy/explain/narrate.ts';
import type { PodOrigin } from '../../proxy/explain/origins.ts';
import { familyIn, type Subject } from '../../proxy/explain/subject.ts';
import { problemOf } from '../../proxy/paths/intent.ts';
import { type Sampled, sampleFrontends } from '../../proxy/paths/sample.ts';
import type { NodeTracer } from './node-tracer.ts';

/** Pods are tried until one gets through, so a healthy node costs one. */
const MOST_PODS = 20;
/** Each backend is a branch of every trace. */
const MOST_BACKENDS = 64;

export interface BlockedTrace {
  readonly key: FrontendKey;
  readonly subject: Subject;
  readonly path: BlockedPath;
  /** The path only may be captured, as between nat chains of equal priority. A flow to this `ip:port` proves it. */
  readonly captor?: string;
}

export class PathRound {
  readonly frontends = { sampled: 0, programmed: 0 };
  readonly traces = Object.fromEntries(
    PATH_ORIGINS.map((origin) => [origin, { delivered: 0, blocked: 0, depends: 0 }]),
  ) as Record<PathOrigin, Record<PathVerdict, number>>;
  readonly blocked: BlockedTrace[] = [];
  /** The ClusterIPs that were traced. */
  clusterIps = 0;

  constructor(
    private readonly tracer: NodeTracer,
    private readonly round: number,
  ) {}

  async run(family: Family, troubled: readonly FrontendKey[]): Promise<void> {
    const { tracer } = this;
    const pods = await tracer.origins(family).pods();
    const first = this.round % (pods.length || 1);
    const inTurn = [...pods.slice(first), ...pods.slice(0, first)];
    for (const listing of await tracer.listings(family)) {
      this.frontends.programmed += listing.frontends.size;
      for (const sampled of sampleFrontends(listing, troubled, this.round)) {
        const frontend = tracer.frontend(listing, sampled.key);
        const { found, backends } = await tracer.resolve(listing, sampled.key);
        if (!frontend.address || (backends.length > MOST_BACKENDS && !sampled.essential)) continue;
        const subject = await tracer.subject(frontend, backends);
        // A frontend that kube-proxy refuses has no path to trace. One that leads nowhere has a broken one.
        const kinds = [found.internal.kind, found.external.kind];
        if (subject.frontend.kind === 'ClusterIP' && !kinds.some((kind) => kind === 'reject' || kind === 'drop')) {
          await this.#fromInside(sampled, subject, inTurn);
        } else if (subject.frontend.kind !== 'ClusterIP' && found.external.kind === 'backends') {
          this.frontends.sampled++;
          const outside = await tracer.origins(family).outside(addressBytes(subject.frontend.address));
          if (outside) await this.#fromAny('outside', [outside], sampled, subject);
        }
      }
    }
  }

  async #fromInside(sampled: Sampled, subject: Subject, pods: readonly PodOrigin[]): Promise<void> {
    this.frontends.sampled++;
    this.clusterIps++;
    const local = subject.endpoints
      .filter((each) => each.local)
      .map(({ address }) => ({ address, host: addressBytes(splitHostPort(address)?.host ?? '') }));
    const others = pods.filter(({ address }) => !local.some(({ host }) => host === address));
    await this.#fromAny('node', [{ kind: 'node' }], sampled, subject);
    await this.#fromAny('pod', others.slice(0, MOST_PODS), sampled, subject);

    const backend = local[this.round % (local.length || 1)];
    const { address } = subject.frontend;
    const itself = backend && (await this.tracer.origins(familyIn(address)).at(backend.host, addressBytes(address)));
    if (itself?.kind !== 'pod' || itself.link.role !== 'bridge') return;
    await this.#fromAny('hairpin', [itself], sampled, subject, (branch) => backendOf(branch) === backend?.address);
  }

  /** A path is blocked only if it is so for every one of these clients. `only` narrows it to some of the backends. */
  async #fromAny(
    origin: PathOrigin,
    clients: readonly Origin[],
    sampled: Sampled,
    subject: Subject,
    only?: (branch: Branch) => boolean,
  ): Promise<void> {
    let fault: BlockedPath | undefined;
    for (const client of clients) {
      const trace = await this.tracer.trace(subject, client);
      const branches = only ? trace.branches.filter(only) : trace.branches;
      const decided = trace.undecidable.length === 0 && branches.length > 0 && branches.every(({ end }) => end);
      const verdict = only && decided ? 'blocked' : trace.verdict;
      if (verdict !== 'blocked') {
        this.traces[origin][verdict]++;
        if (verdict === 'depends') await this.#suspectCapture(branches, origin, client, sampled, subject);
        return;
      }
      fault ??= await this.#faultIn(branches, origin, client, sampled, subject);
    }
    if (clients.length > 0) this.traces[origin].blocked++;
    if (fault) this.blocked.push({ key: sampled.key, subject, path: fault });
  }

  async #suspectCapture(
    branches: readonly Branch[],
    origin: PathOrigin,
    client: Origin,
    sampled: Sampled,
    subject: Subject,
  ): Promise<void> {
    for (const branch of branches) {
      const path = await this.#faultIn([branch], origin, client, sampled, subject);
      if (path?.problem !== 'captured') continue;
      const { destination, destinationPort } = branch.packet;
      this.blocked.push({ key: sampled.key, subject, path, captor: endpointText(destination, destinationPort) });
      return;
    }
  }

  /** Where any way ends on purpose, nothing shows that the connection is meant to work. */
  async #faultIn(
    branches: readonly Branch[],
    origin: PathOrigin,
    client: Origin,
    { essential }: Sampled,
    { frontend }: Subject,
  ): Promise<BlockedPath | undefined> {
    const switchName = familyIn(frontend.address) === 'IPv4' ? 'net/ipv4/ip_forward' : 'net/ipv6/conf/all/forwarding';
    const forwards = this.tracer.kernel.sysctl(switchName) !== 0;
    const blames = await Promise.all(branches.map(blameOf));
    const [problem, ...rest] = blames.map((each) => each && problemOf(each, origin, forwards));
    const [blame] = blames;
    if (!blame || !problem || rest.includes(undefined)) return undefined;
    // k3s and ingress controllers give a load balancer the node's own address, and serve it by a hostPort.
    const onNode = this.tracer.kernel.linksHolding(addressBytes(frontend.address)).some(({ running }) => running);
    if (problem === 'captured' && frontend.kind === 'external' && onNode) return undefined;
    const address = joinHostPort(frontend.address, frontend.port);
    const target = frontend.protocol === 'TCP' ? address : `${address}/${frontend.protocol.toLowerCase()}`;
    return {
      service: printable(frontend.service ?? target, 130),
      target,
      origin,
      client: client.kind === 'pod' ? addressText(client.address) : undefined,
      essential,
      problem,
      obstacle: printable(blameText(blame), 400),
      fix: printable(blame.fix),
    };
  }
}
