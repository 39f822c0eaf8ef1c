// When lost full-size probes, or MTUs that do not fit each other, are a fault.
import type { BlackHole, MtuMismatch, ProbeFacts } from '../../model/probe-facts.ts';
import type { Peers } from '../../topology/peers.ts';
import { Lasting } from '../lasting.ts';

/** What each kind of tunnel adds to a packet, over IPv4. */
const OVERHEAD: Record<string, number | undefined> = { vxlan: 50, geneve: 50, ipip: 20, wireguard: 60 };
const IPV6_ADDS = 20;

/** The tunnels that carry routes to peers, and whose packets do not fit the link beneath them. */
export function mismatchesOf(peers: Peers): MtuMismatch[] {
  const tunnels = new Set([...peers.all.values()].flatMap(({ route }) => (route && peers.linkOf(route)) ?? []));
  // Without a link of its own, a tunnel may use any uplink.
  const [widest] = peers.network.links
    .filter(({ name }) => peers.topology.uplinks.some((each) => each.name === name))
    .toSorted((a, b) => b.mtu - a.mtu);
  return [...tunnels].flatMap(({ name, kind = '', mtu, tunnel }) => {
    const uplink = peers.linkOf({ index: tunnel?.underlay }) ?? widest;
    const overhead = (OVERHEAD[kind] ?? -Infinity) + (tunnel?.local?.includes(':') ? IPV6_ADDS : 0);
    return uplink && mtu + overhead > uplink.mtu
      ? { tunnel: name, tunnelMtu: mtu, overhead, uplink: uplink.name, uplinkMtu: uplink.mtu }
      : [];
  });
}

export class MtuJudge {
  readonly #holes = new Map<string, BlackHole & { since: number; seenAt: number }>();
  readonly #lasting = new Lasting();
  #mismatches: MtuMismatch[] = [];
  #tested = false;

  constructor(private readonly graceMs: number) {}

  /** The peer to test again, and the size that last passed. */
  get suspect(): { id: string; passes: number; hasLasted: boolean } | undefined {
    const [[id, hole] = []] = [...this.#holes].sort(([, a], [, b]) => a.seenAt - b.seenAt);
    return id && hole ? { id, passes: hole.passes, hasLasted: hole.seenAt - hole.since >= this.graceMs } : undefined;
  }

  note(id: string, measured: BlackHole, now: number): void {
    this.#tested = true;
    if (measured.passes >= measured.sent) this.#holes.delete(id);
    else this.#holes.set(id, { ...measured, since: this.#holes.get(id)?.since ?? now, seenAt: now });
  }

  noteMismatches(mismatches: readonly MtuMismatch[], now: number): void {
    const lastedMs = this.#lasting.round(now);
    this.#mismatches = mismatches.filter(({ tunnel }) => lastedMs(tunnel) >= this.graceMs);
  }

  get isTiming(): boolean {
    return this.suspect?.hasLasted === false || (this.#lasting.isTiming && this.#mismatches.length === 0);
  }

  facts(isAnswering: (id: string) => boolean): ProbeFacts['mtu'] {
    for (const id of this.#holes.keys()) if (!isAnswering(id)) this.#holes.delete(id);
    const blackHoles = [...this.#holes.values()].filter(({ since, seenAt }) => seenAt - since >= this.graceMs);
    return { tested: this.#tested, blackHoles, mismatches: this.#mismatches };
  }
}
