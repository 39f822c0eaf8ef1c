// Follows a connection's handshake through the node: the first packet, its reply, and the client's next packet.
import type { Family } from '../../lib/ip.ts';
import { type ByteRange, type Bytes } from '../bytes.ts';
import type { Kernel } from '../kernel.ts';
import {
  endpointText,
  type Link,
  newPacket,
  type Packet,
  reversed,
  type Tuple,
  tupleOf,
  type Value,
} from '../packet.ts';
import type { BaseChain } from '../table.ts';
import { type Branch, doubt, isStopped, note, obstruct, proceed, start, stepsOf, undecidedOn } from './branch.ts';
import { NodePath } from './node-path.ts';
import { sourceFor } from './routing.ts';
import { Run } from './run.ts';

export type Origin =
  /** Without an address, the one that the kernel would pick. */
  | { readonly kind: 'node'; readonly address?: Bytes }
  | { readonly kind: 'pod' | 'outside'; readonly link: Link; readonly address: Bytes }
  /** Any client but those in `except`. The kernel is asked about `standIn` in its place. */
  | { readonly kind: 'outside'; readonly link: Link; readonly standIn: Bytes; readonly except: readonly ByteRange[] };

export interface Connect {
  readonly family: Family;
  readonly protocol: number;
  readonly address: Bytes;
  readonly port: Bytes;
  readonly origin: Origin;
  /** As `ip:port`. Without them, any address that the connection is translated to will do. */
  readonly backends?: ReadonlySet<string>;
  /** Those of them that are not followed. */
  readonly skips?: ReadonlySet<string>;
  /** Vouches for a branch that was translated to some other address. */
  readonly alsoBackend?: (branch: Branch) => boolean;
  /** In place of the kernel's, to ask what would happen under other rules. */
  readonly chains?: readonly BaseChain[];
}

export type TraceVerdict = 'delivered' | 'blocked' | 'depends';

export interface Trace {
  readonly verdict: TraceVerdict;
  /** Every way that the handshake may take. One that has no `end` was completed. */
  readonly branches: readonly Branch[];
  /** The matches and targets that could not be decided, where the verdict depends on them. */
  readonly undecidable: readonly string[];
  /** A BPF program may take the connection past all that the branches show. */
  readonly mayBypass: boolean;
}

const TCP = 6;

function wasMasqueraded(branch: Branch): boolean {
  return stepsOf(branch).some(
    (step) =>
      step.kind === 'rule' &&
      step.effect === 'translate' &&
      step.rule.statements.some(({ kind }) => kind === 'masquerade'),
  );
}

class Handshake {
  /** The first packet, as the client sent it. */
  readonly #sent: Tuple;

  constructor(
    private readonly run: Run<Kernel>,
    private readonly path: NodePath,
    private readonly connect: Connect,
    source: Value,
  ) {
    this.#sent = {
      source,
      sourcePort: run.kernel.ephemeralPorts,
      destination: connect.address,
      destinationPort: connect.port,
    };
  }

  async follow(): Promise<Branch[]> {
    const { family, protocol } = this.connect;
    const first = await this.#fromClient(start(newPacket(family, protocol, this.#sent)));
    const arrived = await proceed(first, (branch) => this.#judgeArrival(branch));
    const results: Branch[] = [];
    // Replies from different backends come to look alike, so each is followed by itself.
    for (const branch of arrived) results.push(...(branch.end ? [branch] : await this.#complete(branch)));
    return results;
  }

  #fromClient(branch: Branch): Promise<readonly Branch[]> {
    const { origin } = this.connect;
    if (origin.kind !== 'node') return this.path.receive(branch, origin.link);
    return this.path.send({ ...branch, packet: { ...branch.packet, owned: true } }, origin.address === undefined);
  }

  #next(branch: Branch, turn: Packet['turn'], tuple: Tuple, owned = false): Branch {
    const { family, protocol, connection, balanced } = branch.packet;
    return { ...branch, packet: newPacket(family, protocol, tuple, { turn, connection, balanced, owned }) };
  }

  /** The pod link that leads to an address, if it is a local pod's. */
  async #podLinkTo(address: Value): Promise<Link | undefined> {
    const route = await this.run.kernel.route({ destination: this.run.concrete(address) });
    if (route.type !== 'unicast') return undefined;
    const { role } = route.link;
    return role === 'gateway' || (!route.gateway && (role === 'pod' || role === 'bridge')) ? route.link : undefined;
  }

  async #judgeArrival(branch: Branch): Promise<Branch> {
    const { connect, run } = this;
    const { destination, destinationPort, route, state, protocol } = branch.packet;
    const reached = endpointText(destination, destinationPort);
    const translated = destination !== connect.address || destinationPort !== connect.port;
    if (translated && connect.backends && !connect.backends.has(reached) && !connect.alsoBackend?.(branch)) {
      return obstruct(branch, 'wrong_backend', 'backend', `${reached} is not one of the Service's backends`);
    }
    if (route?.type !== 'local') {
      if (translated || connect.backends?.has(reached)) return this.#judgeDeparture(branch);
      return obstruct(
        branch,
        'untranslated',
        'backend',
        `no rule translates ${reached}, so it leaves the node as it is`,
      );
    }

    if (typeof destinationPort !== 'string') return doubt(branch, 'socket', 'a range of ports', 'undecided');
    const listener = await run.kernel.listener(protocol, run.concrete(destination), destinationPort);
    // A cache such as NodeLocal DNSCache binds a Service's address, and keeps conntrack off it.
    if (!translated && !connect.backends?.has(reached) && !(listener === 'exact' && state === 'untracked')) {
      const fate = listener === 'none' ? 'refuses it' : 'hands it to whatever listens on that port';
      return obstruct(branch, 'untranslated', 'socket', `no rule translates ${reached}, so the node ${fate}`);
    }
    if (listener === 'unknown') return doubt(branch, 'socket', `whether anything listens on ${reached}`, 'undecided');
    if (listener === 'none')
      return obstruct(branch, 'no_listener', 'socket', `nothing listens on ${reached} on this node`);
    return note(branch, 'socket', `a socket of this node listens on ${reached}`);
  }

  /** The trace ends at the node's edge, but some packets can be seen to have no way back or onward. */
  async #judgeDeparture(branch: Branch): Promise<Branch> {
    const { source, destination, route } = branch.packet;
    if (source === destination) {
      const what = `${endpointText(source)} would get a packet from its own address, since nothing masquerades it`;
      return obstruct(branch, 'wrong_reply', 'leaves', what);
    }
    const podLink = await this.#podLinkTo(destination);
    if (podLink) return podLink === route?.link ? branch : this.#astray(branch, destination);
    const holders = typeof source === 'string' ? this.run.kernel.linksHolding(source) : [];
    const returns = holders.length > 0 ? holders.some(({ running }) => running) : await this.#podLinkTo(source);
    const what = `whether the reply to ${endpointText(source)} comes back through this node, since it was not masqueraded`;
    return returns ? branch : doubt(branch, 'leaves', what, 'undecided');
  }

  #astray(branch: Branch, address: Value): Branch {
    const what = `whether ${branch.packet.route?.link.name} leads to ${endpointText(address)}, which is on this node`;
    return doubt(branch, 'leaves', what, 'undecided');
  }

  async #complete(arrived: Branch): Promise<readonly Branch[]> {
    const { route } = arrived.packet;
    const local = !route || route.type === 'local';
    const reply = this.#next(arrived, 'reply', reversed(arrived.packet), local);
    const replies = await (local ? this.path.send(reply) : this.path.receive(reply, route.link));
    const answered = await proceed(replies, (branch) => this.#judgeReply(branch));
    if (this.connect.protocol !== TCP) return answered;
    const next = await proceed(answered, (branch) => this.#fromClient(this.#next(branch, 'next', this.#sent)));
    return proceed(next, async (branch) => {
      const { source, destination, destinationPort, route: nextRoute } = branch.packet;
      const first = arrived.packet;
      if (destination !== first.destination || destinationPort !== first.destinationPort || source !== first.source) {
        return obstruct(
          branch,
          'wrong_reply',
          'conntrack',
          "the client's next packet is not translated as its first was",
        );
      }
      if (nextRoute?.link.index !== route?.link.index && wasMasqueraded(arrived)) {
        const what = `the first packet was masqueraded on ${route?.link.name} and the next leaves by ${nextRoute?.link.name}, so the kernel forgets the connection`;
        return obstruct(branch, 'no_route', 'conntrack', what, route?.link.name);
      }
      const astray =
        nextRoute?.link !== route?.link && (local ? nextRoute?.type !== 'local' : await this.#podLinkTo(destination));
      return astray ? this.#astray(branch, destination) : branch;
    });
  }

  #judgeReply(branch: Branch): Branch {
    const { origin } = this.connect;
    const { route } = branch.packet;
    const [seen, awaited] = [tupleOf(branch.packet), reversed(this.#sent)];
    if (
      seen.source !== awaited.source ||
      seen.sourcePort !== awaited.sourcePort ||
      seen.destination !== awaited.destination
    ) {
      const what = `the reply goes from ${endpointText(seen.source, seen.sourcePort)} to ${endpointText(seen.destination)}, which the client does not expect`;
      return obstruct(branch, 'wrong_reply', 'conntrack', what);
    }
    if (seen.destinationPort !== awaited.destinationPort) {
      return obstruct(branch, 'wrong_reply', 'conntrack', 'the reply goes to another port than the client sent from');
    }
    const local = route?.type === 'local';
    const reachesClient =
      origin.kind === 'node' ? local : !local && (origin.kind === 'outside' || route?.link === origin.link);
    if (reachesClient) return branch;
    // A tunnel or a veth may lead back to the pod by some other way. Another bridge does not.
    if (origin.kind === 'pod' && route?.link.role === 'bridge') {
      const what = `the reply is routed to ${route.link.name}, and ${endpointText(seen.destination)} is behind ${origin.link.name}`;
      return obstruct(branch, 'wrong_link', 'route', what, route.link.name);
    }
    return this.#astray(branch, seen.destination);
  }
}

async function clientAddress(run: Run<Kernel>, connect: Connect): Promise<Value> {
  const { family, protocol, address, port, origin } = connect;
  const anyAddress = { low: '\0'.repeat(address.length), high: '\xff'.repeat(address.length) };
  if ('except' in origin) return { ...anyAddress, except: origin.except };
  if (origin.address) return origin.address;
  const tuple = {
    source: anyAddress.low,
    sourcePort: run.kernel.ephemeralPorts,
    destination: address,
    destinationPort: port,
  };
  // Without a route there is no address, and the first step of the trace says so.
  return (await sourceFor(run, newPacket(family, protocol, tuple))) ?? anyAddress.low;
}

/** What the kernel would do with a connection. The verdict is `depends` unless every branch agrees. */
export async function trace(kernel: Kernel, connect: Connect): Promise<Trace> {
  const { origin } = connect;
  const run = new Run(kernel, { standIn: 'standIn' in origin ? origin.standIn : undefined, skips: connect.skips });
  const path = new NodePath(run, connect.chains ?? (await kernel.baseChains(connect.family)));
  const branches = await new Handshake(run, path, connect, await clientAddress(run, connect)).follow();

  const program = origin.kind === 'pod' ? await kernel.bpfProgram(origin.link) : undefined;
  const mayBypass = program === 'bypasses';
  const decided = { branches, undecidable: [], mayBypass };
  if (!program && branches.every(({ end }) => !end)) return { verdict: 'delivered', ...decided };
  if (!mayBypass && branches.every(isStopped)) return { verdict: 'blocked', ...decided };
  const mayDo = mayBypass ? 'bypass netfilter' : 'drop it';
  const names = new Set(
    program && 'link' in origin ? [`a BPF program on ${origin.link.name}, which may ${mayDo}`] : [],
  );
  for (const branch of branches) for (const name of undecidedOn(branch)) names.add(name);
  return { verdict: 'depends', branches, undecidable: [...names], mayBypass };
}
