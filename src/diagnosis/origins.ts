// Where traces start: the node, its pods, and a client outside.
import type { Family } from '../lib/ip.ts';
import { addressBytes, addressText, type ByteRange, type Bytes, cidrRange, inRange, u8 } from '../netfilter/bytes.ts';
import type { Kernel } from '../netfilter/kernel.ts';
import type { Link } from '../netfilter/packet.ts';
import type { Origin } from '../netfilter/trace/trace.ts';
import type { Pod, Pods } from '../topology/pods.ts';
import { STRANGERS } from '../proxy/rules/probe.ts';

export type PodOrigin = Origin & { kind: 'pod'; address: Bytes };

export interface NodeKernel extends Kernel {
  /** Those with a default route first. */
  readonly uplinks: readonly Link[];
  /** The bridges and gateway ports, whose subnets are on this node. */
  readonly innerLinks: readonly Link[];
  link(index: number): Link;
}

const NEVER_CLIENTS: Record<Family, string[]> = {
  IPv4: ['0.0.0.0/8', '127.0.0.0/8', '169.254.0.0/16', '224.0.0.0/3'],
  IPv6: ['::/96', 'fe80::/10', 'ff00::/8'],
};

export class Origins {
  readonly #podRanges: readonly ByteRange[];

  constructor(
    private readonly kernel: NodeKernel,
    private readonly family: Family,
    podRanges: readonly string[],
    readonly localPods: Pods,
  ) {
    this.#podRanges = podRanges.flatMap((cidr) => cidrRange(cidr) ?? []);
  }

  inPodRange(address: Bytes): boolean {
    return this.#podRanges.some((range) => inRange(address, range));
  }

  /** An address near the top of the link's subnet that is not the node's. */
  #neighbourOn(link: Link): Bytes | undefined {
    return this.kernel
      .addresses(this.family, link)
      .filter(({ global }) => global)
      .flatMap(({ subnet }) => {
        const { high } = subnet;
        return [1, 2, 0]
          .map((below) => high.slice(0, -1) + u8(high.charCodeAt(high.length - 1) - below))
          .filter((each) => inRange(each, subnet));
      })
      .find((address) => this.kernel.linksHolding(address).length === 0);
  }

  readonly #originAt = ({ address, index }: Pod): PodOrigin => ({
    kind: 'pod',
    address: addressBytes(address),
    link: this.kernel.link(index),
  });

  pods(): PodOrigin[] {
    return this.localPods
      .living(this.family)
      .map(this.#originAt)
      .sort((a, b) => (a.address < b.address ? -1 : 1));
  }

  /** Any client that is neither a pod nor this node. It comes in by the uplink that holds `destination`, if one does. */
  async outside(destination: Bytes): Promise<Origin | undefined> {
    const { kernel, family } = this;
    const usable = kernel.uplinks.filter((each) => kernel.addresses(family, each).some(({ global }) => global));
    const link = usable.find((each) => kernel.linksHolding(destination).includes(each)) ?? usable[0];
    if (!link) return undefined;
    const outer = new Set(
      kernel.uplinks.flatMap((each) => kernel.addresses(family, each)).map(({ address }) => address),
    );
    const inner = kernel.innerLinks.flatMap((each) => kernel.addresses(family, each));
    const except = [
      ...this.#podRanges,
      ...NEVER_CLIENTS[family].flatMap((cidr) => cidrRange(cidr) ?? []),
      ...inner.map(({ subnet }) => subnet),
      ...[...outer, ...this.pods().map(({ address }) => address)].map((address) => ({ low: address, high: address })),
    ];
    const stranger = STRANGERS[family].map(addressBytes).find((each) => !this.inPodRange(each));
    const back = stranger ? await kernel.route({ destination: stranger }) : undefined;
    const standIn = back?.type === 'unicast' && back.link.index === link.index ? stranger : this.#neighbourOn(link);
    return standIn ? { kind: 'outside', link, standIn, except } : undefined;
  }

  /** A distant client comes in by the uplink that holds `destination`. Any other is where the node's route to it leads. */
  async at(address: Bytes, destination: Bytes): Promise<Origin | undefined> {
    const { kernel } = this;
    if (kernel.linksHolding(address).length > 0) return { kind: 'node', address };
    const known = this.localPods.at(addressText(address));
    if (known) return this.#originAt(known);
    const back = await kernel.route({ destination: address });
    const holder = kernel.uplinks.find((each) => kernel.linksHolding(destination).includes(each));
    if (back.type === 'unicast' && back.link.role !== 'loopback') {
      // Cilium routes to its pods by way of its own address.
      const direct = !back.gateway || kernel.linksHolding(back.gateway).length > 0;
      if (back.link.role === 'gateway' || (direct && back.link.role !== 'other'))
        return { kind: 'pod', link: back.link, address };
      const isBehindLink = direct || !kernel.uplinks.includes(back.link) || (!holder && back.table === undefined);
      if (isBehindLink) return { kind: 'outside', link: back.link, address };
    }
    const link = holder ?? kernel.uplinks[0];
    return link && { kind: 'outside', link, address };
  }
}
