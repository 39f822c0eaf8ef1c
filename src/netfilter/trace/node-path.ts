// One packet's way through the node, from hook to hook, until it leaves or is delivered.
import { type Bytes, inRange } from '../bytes.ts';
import type { Kernel } from '../kernel.ts';
import { CT_STATUS, endpointText, type Link, type Packet } from '../packet.ts';
import { type BaseChain, type Hook, HOOKS } from '../table.ts';
import { backendOf, type Branch, doubt, moveOn, note, obstruct, proceed } from './branch.ts';
import { DESTINATION_NAT_PRIORITY, HookStages, type Stage } from './hook.ts';
import { balance, IPVS_PRIORITY, unbalance } from './ipvs.ts';
import { ownAddress, routeConnecting, routeInput, routeOutput, routeToRealServer } from './routing.ts';
import type { Run } from './run.ts';

type Branches = Promise<readonly Branch[]>;

/** A branch that comes through has been delivered to this node if its route is local, and has otherwise left by it. */
export class NodePath {
  readonly #hooks: Record<Hook, HookStages>;

  constructor(
    private readonly run: Run<Kernel>,
    chains: readonly BaseChain[],
  ) {
    const reroute = (branch: Branch): Promise<Branch> => routeOutput(run, branch);
    const stagesOf = (hook: Hook): HookStages => {
      const others: Stage[] = [];
      if (hook === 'input' || hook === 'output' || hook === 'forward') {
        const apply: Stage['apply'] = async (_, branch) => {
          const restored = unbalance(branch);
          return [restored === branch || hook === 'input' ? restored : await reroute(restored)];
        };
        others.push({ priority: IPVS_PRIORITY[hook].reply, name: 'IPVS', apply });
      }
      if (run.assumptions.skips && (hook === 'prerouting' || hook === 'output')) {
        const apply: Stage['apply'] = (_, branch) => (this.#isFollowed(branch) ? [branch] : []);
        others.push({ priority: DESTINATION_NAT_PRIORITY + 0.5, name: 'sample', apply });
      }
      const options = {
        ownAddress: ownAddress.bind(undefined, run.kernel),
        reroute: hook === 'output' ? reroute : undefined,
      };
      return new HookStages(hook, chains, options, others);
    };
    this.#hooks = Object.fromEntries(HOOKS.map((hook) => [hook, stagesOf(hook)])) as Record<Hook, HookStages>;
  }

  readonly #isFollowed = (branch: Branch): boolean => !this.run.assumptions.skips?.has(backendOf(branch) ?? '');

  /** A packet from one of the node's sockets. An `unbound` one was given no address of its own. */
  async send(branch: Branch, unbound = false): Branches {
    return proceed([await (unbound ? routeConnecting : routeOutput)(this.run, branch)], (routed) =>
      this.#output(routed),
    );
  }

  /** A packet that arrives on a link. A pod on a bridge sends to its own subnet directly. */
  async receive(branch: Branch, link: Link): Branches {
    if (link.role !== 'bridge') return this.#arrive(moveOn(branch, { input: link }), link);
    const { kernel } = this.run;
    const { family, source, destination, turn } = branch.packet;
    const address = this.run.concrete(destination);
    const direct =
      !this.#answersFor(address, link) &&
      kernel
        .addresses(family, link)
        .some(({ subnet }) => inRange(address, subnet) && inRange(this.run.concrete(source), subnet));
    if (direct && turn !== 'reply') {
      const what = `${endpointText(destination)} lies in the subnet of ${link.name}, so pods look for it on the bridge and never send it to the node`;
      return [obstruct(branch, 'on_link', 'bridge', what, link.name)];
    }
    if (!kernel.bridge(link, family).filters) {
      if (!direct) return this.#arrive(moveOn(branch, { input: link }), link);
      const what = `${link.name} switches the reply past netfilter, so its translation is not undone`;
      return [obstruct(branch, 'bridge_filtering', 'bridge', what, link.name)];
    }
    const { link: inPort = 'unknown' } = kernel.bridgePort(link, this.run.concrete(source));
    const entered = moveOn(branch, { input: link, inPort });
    if (!direct) return this.#arrive(entered, link);
    const route = { type: 'unicast', link } as const;
    return proceed(await this.#hooks.prerouting.run(this.run, entered), (each) =>
      this.#switch(moveOn(each, { route }), link),
    );
  }

  /** Whether the node answers a neighbour on this link who asks for the address. Strict ARP and IPv6 keep to the link's own. */
  #answersFor(address: Bytes, link: Link): boolean {
    const { kernel } = this.run;
    const holders = kernel.linksHolding(address);
    if (holders.length === 0 || holders.some(({ index }) => index === link.index)) return holders.length > 0;
    const ignore = Math.max(
      ...['all', link.name].map((name) => kernel.sysctl(`net/ipv4/conf/${name}/arp_ignore`) ?? 0),
    );
    return address.length === 4 && ![1, 2, 8].includes(ignore);
  }

  async #arrive(branch: Branch, link: Link): Branches {
    const { run } = this;
    const { destination, inPort } = branch.packet;
    const redirected = (each: Branch): boolean => inPort !== undefined && each.packet.destination !== destination;
    const routed = await proceed(await this.#hooks.prerouting.run(run, branch), (each) =>
      routeInput(run, each, link, redirected(each)),
    );
    return proceed(routed, (each) => {
      const { route } = each.packet;
      if (route?.type === 'local') return this.#input(each);
      // The bridge keeps a packet that was translated to one of its own ports.
      const kept = redirected(each) && route?.link.index === link.index;
      return kept ? this.#switch(each, link, branch.packet.source) : this.#forward(each);
    });
  }

  async #switch(branch: Branch, bridge: Link, sender?: Packet['source']): Branches {
    const { kernel } = this.run;
    const { destination, family, inPort } = branch.packet;
    const port = kernel.bridgePort(bridge, this.run.concrete(destination));
    const turnsBack = sender === destination || (port.link !== undefined && port.link === inPort);
    if (!turnsBack || port.hairpin) return this.#forward(moveOn(branch, { outPort: port.link ?? 'unknown' }));
    // A promiscuous bridge also hands the packet to the node, and only some kernels route it back.
    if (kernel.bridge(bridge, family).promiscuous) {
      return [doubt(branch, 'bridge', `whether the promiscuous ${bridge.name} makes up for hairpin mode`, 'undecided')];
    }
    const name = port.link?.name ?? `the pod's port of ${bridge.name}`;
    if (port.hairpin === undefined) return [doubt(branch, 'bridge', `the hairpin mode of ${name}`, 'undecided')];
    const what = `hairpin mode is off on ${name}, so the packet cannot go back to the pod that sent it`;
    return [obstruct(branch, 'hairpin', 'bridge', what, port.link?.name ?? bridge.name)];
  }

  async #forward(branch: Branch): Branches {
    const forwarded = await this.#hooks.forward.run(this.run, moveOn(branch, { output: branch.packet.route?.link }));
    return proceed(forwarded, (each) => this.#postroute(each));
  }

  /** IPVS takes a request in the middle of a hook, and sends it anew unless its real server is this node. */
  async #withIpvs(hook: 'input' | 'output', branch: Branch, onward: (branch: Branch) => Branches | Branch): Branches {
    const { run } = this;
    const [stages, priority] = [this.#hooks[hook], IPVS_PRIORITY[hook].request];
    const rest = async (each: Branch): Branches => proceed(await stages.run(run, each, priority), onward);
    return proceed(await stages.run(run, branch, -Infinity, priority), async (each) => {
      const balanced = await balance(run, each);
      if (!balanced) return rest(each);
      return proceed(balanced.filter(this.#isFollowed), async (chosen) => {
        const routed = await routeToRealServer(run, chosen);
        if (routed.end) return routed;
        return routed.packet.route?.type === 'local' ? rest(routed) : this.#output(routed);
      });
    });
  }

  #input(branch: Branch): Branches {
    return this.#withIpvs('input', branch, (each) => each);
  }

  #output(branch: Branch): Branches {
    const sent = moveOn(branch, { input: undefined, output: this.#outputLink(branch.packet) });
    return this.#withIpvs('output', sent, (each) => this.#postroute(each));
  }

  #outputLink({ route }: Packet): Link | undefined {
    return route?.type === 'local' ? this.run.kernel.loopback : route?.link;
  }

  async #postroute(branch: Branch): Branches {
    const { packet } = branch;
    // From Linux 5.5 this hook knows where a forwarded packet came in, but nftables alone can ask, and seldom does.
    const input = packet.outPort ? undefined : packet.input;
    const leaving = moveOn(branch, { input, output: this.#outputLink(packet) });
    return proceed(await this.#hooks.postrouting.run(this.run, leaving), (each) => this.#leave(each));
  }

  async #leave(branch: Branch): Promise<Branch | readonly Branch[]> {
    const { route, connection } = branch.packet;
    const confirmed = moveOn(branch, {
      connection: connection && { ...connection, status: connection.status | CT_STATUS.confirmed },
    });
    if (route?.type === 'local') {
      // A packet that loops back keeps its route, its mark and its conntrack entry.
      const looped = moveOn(confirmed, { input: this.run.kernel.loopback, output: undefined, owned: false });
      return proceed(await this.#hooks.prerouting.run(this.run, looped), (each) => this.#input(each));
    }
    if (route && !route.link.running)
      return obstruct(branch, 'link_down', 'link', `${route.link.name} has no carrier`, route.link.name);
    const { source, destination, destinationPort } = branch.packet;
    return note(
      confirmed,
      'leaves',
      `by ${route?.link.name}, from ${endpointText(source)} to ${endpointText(destination, destinationPort)}`,
    );
  }
}
