// Sends made-up packets through kube-proxy's own chains, with the tracer and without asking the kernel for a route.
import { inAnyCidr } from '../../lib/cidrs.ts';
import type { Family } from '../../lib/ip.ts';
import { PROTOCOL_NUMBER, type Protocol } from '../../lib/protocol.ts';
import { addressBytes, be16, type Bytes } from '../../netfilter/bytes.ts';
import type { MatchKernel } from '../../netfilter/kernel.ts';
import { endpointText, type Link, newPacket, type Packet } from '../../netfilter/packet.ts';
import { type BaseChain, type Hook, HOOKS } from '../../netfilter/table.ts';
import { type Branch, moveOn, start, undecidedOn } from '../../netfilter/trace/branch.ts';
import { DESTINATION_NAT_PRIORITY, HookStages } from '../../netfilter/trace/hook.ts';
import { Run } from '../../netfilter/trace/run.ts';

const CLIENT_PORTS = { low: be16(32_768), high: be16(60_999) };
/** Clients that are no pod. The first of each family is from a range for documentation. */
export const STRANGERS: Record<Family, string[]> = {
  IPv4: ['203.0.113.254', '11.255.255.254'],
  IPv6: ['2001:db8:ffff::fe', '3fff::fe'],
};

/** What probes take from the node. */
export interface ProbeSetting {
  readonly family: Family;
  /** The interface that packets from outside come in by. */
  readonly uplink: string | undefined;
  /** A name that kube-proxy takes for a pod's interface, where it recognises pods by that. */
  readonly podLink?: string;
  /** The node's addresses that may serve NodePorts, the likeliest first. */
  readonly nodePortAddresses: readonly string[];
  readonly podRanges: readonly string[];
  readonly pause: () => Promise<void>;
}

export interface Probe {
  readonly from: 'outside' | 'node' | 'pod';
  readonly protocol: Protocol;
  readonly address: string;
  readonly port: number;
  /** The address is one of the node's. */
  readonly toNode?: boolean;
  /** Where the Service lets only some sources in. */
  readonly client?: string;
  /** The affinity list that holds the client. */
  readonly listedIn?: string;
}

/** The ways that a probe can take, up to and including the translation of its destination. */
export interface Arrival {
  readonly run: Run;
  readonly branches: readonly Branch[];
}

export const isTranslated = ({ trail, end }: Branch): boolean =>
  !end && trail?.step.kind === 'rule' && trail.step.effect === 'translate';

export const backendOf = ({ packet }: Branch): string => endpointText(packet.destination, packet.destinationPort);

/** An address of a client that kube-proxy does not take for a pod, if one of these is such. */
export function outsider(candidates: readonly string[], podRanges: readonly string[]): string | undefined {
  const isPod = inAnyCidr(podRanges);
  return candidates.find((address) => !isPod(address));
}

export class Prober {
  readonly #hooks: Record<Hook, HookStages>;
  readonly #uplink: Link;
  readonly #stranger: Bytes;

  constructor(
    chains: readonly BaseChain[],
    readonly setting: ProbeSetting,
  ) {
    const { family, uplink = '', podRanges } = setting;
    this.#uplink = { index: 2, name: uplink, role: 'other', hardwareType: 1, running: true };
    this.#stranger = addressBytes(outsider(STRANGERS[family], podRanges) ?? STRANGERS[family][0] ?? '');
    const options = { ownAddress: () => this.#stranger };
    this.#hooks = Object.fromEntries(HOOKS.map((hook) => [hook, new HookStages(hook, chains, options)])) as Record<
      Hook,
      HookStages
    >;
  }

  /** The probe's first packet, and the run to take it through hooks with. */
  begin({ from, protocol, address, port, toNode, client, listedIn }: Probe): [Run, Branch] {
    const { podLink } = this.setting;
    const link = from === 'pod' && podLink ? { ...this.#uplink, name: podLink } : this.#uplink;
    const [source, destination] = [client ? addressBytes(client) : this.#stranger, addressBytes(address)];
    const kernel: MatchKernel = {
      linksHolding: (asked) =>
        (from === 'node' && asked === source) || (toNode && asked === destination) ? [link] : [],
      route: () => Promise.resolve({ type: 'unicast', link }),
      routesThrough: () => Promise.resolve(true),
      // Only IPVS mode matches ipsets, and a probe is in none of them.
      ipset: ({ index }) => Promise.resolve({ name: String(index), member: false }),
      pause: this.setting.pause,
    };
    const tuple = { source, sourcePort: CLIENT_PORTS, destination, destinationPort: be16(port) };
    const links: Partial<Packet> =
      from === 'node' ? { output: link, owned: true, listedIn } : { input: link, listedIn };
    return [
      new Run(kernel, { followsAffinity: true }),
      start(newPacket(this.setting.family, PROTOCOL_NUMBER[protocol], tuple, links)),
    ];
  }

  async send(probe: Probe): Promise<Arrival> {
    await this.setting.pause();
    const [run, first] = this.begin(probe);
    const hook = probe.from === 'node' ? 'output' : 'prerouting';
    return { run, branches: await this.through(run, hook, first, DESTINATION_NAT_PRIORITY) };
  }

  /** Whether the source of a translated connection is replaced as it leaves. Undefined if that cannot be decided. */
  async masquerades(run: Run, { packet }: Branch): Promise<boolean | undefined> {
    const branches = await this.through(run, 'postrouting', start(packet));
    const decided = branches.every((branch) => !branch.end && undecidedOn(branch).length === 0);
    const translated = branches.filter(isTranslated).length;
    return decided && (translated === 0 || translated === branches.length) ? translated > 0 : undefined;
  }

  /** Runs a hook's stages up to a priority. On the forward and postrouting hooks, the packet leaves by the uplink. */
  through(run: Run, hook: Hook, branch: Branch, upTo?: number): Promise<readonly Branch[]> {
    const leaving = hook === 'forward' || hook === 'postrouting';
    return this.#hooks[hook].run(run, leaving ? moveOn(branch, { output: this.#uplink }) : branch, undefined, upTo);
  }
}
