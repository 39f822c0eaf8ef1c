// Which peers to probe, and which of them are cut off from this node.
import { checksum } from '../../lib/checksum.ts';
import { FAMILIES, type Family } from '../../lib/ip.ts';
import type { AskedPeer, ProbeCounts, ProbeFacts, Reach, SilentPeer } from '../../model/probe-facts.ts';
import type { Attempt, Life } from '../../model/probe.ts';
import { labelOf, type Peer } from '../../topology/peers.ts';
import type { Timing } from '../timing.ts';
import { PeerTrack, STARTING_GRACES } from './peer-track.ts';

/** In each family, a round asks this many neighbours in the ring, and one more peer in rotation. */
const NEIGHBOURS = 3;
const MOST_SUSPECTS = 6;
const MOST_LISTED = 20;
/** Between rounds, this many may take the places of silent neighbours. */
const MOST_REPLACEMENTS = 4;
const OBSTACLES = {
  cannot: 'no address of theirs can be probed without reaching a pod',
  not_sent: "this node's own rules or routes refuse the probes",
  lost: 'the network or the other nodes drop the probes',
};

/** A peer that real connections find silent. `source` is set if they leave with another address than probes do. */
export interface Wanted {
  readonly key: string;
  readonly peer: Peer;
  readonly source?: string;
}

export interface Question {
  readonly peer: Peer;
  readonly source?: string;
  /** If it is silent, look for other signs of life. */
  readonly needsLife: boolean;
}

export type Answer = Question & { readonly attempt: Attempt; readonly life?: Life };

/** What the flows witness sees. */
export interface Traffic {
  /** Of all its silent ways, including those that lead to no peer that can be probed. */
  readonly keys: readonly string[];
  readonly wanted: readonly Wanted[];
  /** Connections to several Services are silent, and none to another node is answered. */
  readonly nothingAnswers: boolean;
}

export class PeerJudge {
  #peers: ReadonlyMap<string, Peer> = new Map();
  #ring: Peer[] = [];
  readonly #tracks = new Map<string, PeerTrack>();
  /** By `Wanted.key`: since when probes from its source have been lost. */
  #sourceLost = new Map<string, { since?: number; at: number }>();
  #traffic: Traffic = { keys: [], wanted: [], nothingAnswers: false };
  readonly #flowAnsweredAt: Partial<Record<Family, number>> = {};
  #hasSurveyed = false;
  #everAnswered = false;
  /** When kube-proxy started, which it does when the node does. */
  #nodeStartedAt = -Infinity;
  #turn = 0;
  #replacements = 0;

  constructor(private readonly timing: Pick<Timing, 'graceMs' | 'intervalMs'>) {}

  /** Each node starts at its own place in the ring, so that every node is some others' neighbour. */
  survey(peers: ReadonlyMap<string, Peer>, ownName: string, nodeStartedAt: number, now: number): void {
    // A peer that loses its route gets another id, but it has not just joined.
    const byName = new Map(
      [...this.#peers.values()].map((peer) => [`${peer.name} ${peer.family}`, this.#tracks.get(peer.id)]),
    );
    for (const { id, name, family } of peers.values()) {
      const track = name && !this.#tracks.has(id) ? byName.get(`${name} ${family}`) : undefined;
      if (track && ![...this.#tracks].some(([other, each]) => each === track && peers.has(other)))
        this.#tracks.set(id, track);
    }
    for (const id of this.#tracks.keys()) if (!peers.has(id)) this.#tracks.delete(id);
    for (const id of peers.keys())
      if (!this.#tracks.has(id))
        this.#tracks.set(id, new PeerTrack(this.timing.graceMs, this.#hasSurveyed ? now : undefined));
    const placeOf = (name: string): number => Math.imul(checksum(name), 0x9e3779b1);
    const own = placeOf(ownName);
    this.#ring = [...peers.values()]
      .map((peer) => ({ peer, distance: (placeOf(labelOf(peer)) - own) >>> 0 }))
      .sort((a, b) => a.distance - b.distance)
      .map(({ peer }) => peer);
    [this.#peers, this.#nodeStartedAt, this.#hasSurveyed] = [peers, nodeStartedAt, true];
  }

  /** Adds the peers that only silent connections show. Those have been there for as long as the connections. */
  hear(traffic: Traffic): void {
    this.#traffic = traffic;
    for (const { peer } of traffic.wanted)
      if (!this.#tracks.has(peer.id)) this.#tracks.set(peer.id, new PeerTrack(this.timing.graceMs));
    this.#sourceLost = new Map(
      [...this.#sourceLost].filter(([key]) => traffic.wanted.some((each) => each.key === key)),
    );
  }

  /** A round asks the ring. Between rounds, only what is in doubt is asked. */
  choose(isRound: boolean, now: number): Question[] {
    const chosen = new Set(this.suspects(now));
    if (isRound) [this.#replacements, this.#turn] = [0, this.#turn + 1];
    for (const family of FAMILIES) {
      const ring = this.#ring.filter((peer) => peer.family === family);
      const neighbours = ring.filter((peer) => this.#trackOf(peer).silentSince === undefined).slice(0, NEIGHBOURS);
      const rest = ring.filter((peer) => !neighbours.includes(peer) && !chosen.has(peer));
      const inTurn = rest.slice(0, 1 + NEIGHBOURS - neighbours.length);
      const due = isRound
        ? [...neighbours, ...inTurn.flatMap((_, at) => rest[(this.#turn * inTurn.length + at) % rest.length] ?? [])]
        : neighbours.filter(
            (peer) => chosen.size > 0 && !this.#trackOf(peer).last && this.#replacements++ < MOST_REPLACEMENTS,
          );
      for (const peer of due) chosen.add(peer);
    }
    const fromSources: Question[] = [];
    for (const { key, peer, source } of this.#traffic.wanted) {
      if (isRound || !this.#trackOf(peer).last) chosen.add(peer);
      if (source && (isRound || this.#sourceReach(key) === 'pending'))
        fromSources.push({ peer, source, needsLife: false });
    }
    const needsLife = (peer: Peer): boolean => this.#trackOf(peer).hasBaseline || this.#wanted(peer).length > 0;
    return [...[...chosen].map((peer) => ({ peer, needsLife: needsLife(peer) })), ...fromSources];
  }

  /** Returns what the answers add to the counts of probes. */
  note(answers: readonly Answer[], now: number): ProbeCounts[] {
    for (const { peer, source, attempt, life } of answers) {
      if (!source) {
        this.#trackOf(peer).note(attempt, life, now);
        this.#everAnswered ||= attempt.result === 'answered';
      }
      for (const { key } of source ? this.#wanted(peer).filter((each) => each.source === source) : []) {
        const since = attempt.result === 'lost' ? (this.#sourceLost.get(key)?.since ?? now) : undefined;
        this.#sourceLost.set(key, { since, at: now });
      }
    }
    return answers.flatMap(({ peer, source, attempt }) =>
      source ? [] : { ...this.#trackOf(peer).lossIn(attempt), rttMs: attempt.rttMs },
    );
  }

  /** A new connection with this peer's pods was answered after that time. */
  overrule(peer: Peer, at: number): void {
    const track = this.#tracks.get(peer.id);
    if (track?.silentSince !== undefined && at > track.silentSince) track.isOverruled = true;
    this.#flowAnsweredAt[peer.family] = Math.max(at, this.#flowAnsweredAt[peer.family] ?? at);
  }

  /** Those that are asked every few seconds: the silent ones whose silence may count. */
  suspects(now: number): Peer[] {
    const isSuspect = (peer: Peer): boolean => {
      const track = this.#trackOf(peer);
      if (track.silentSince === undefined || !(track.hasBaseline || this.#wanted(peer).length > 0)) return false;
      return ['reached', 'pending', 'cut'].includes(this.#reachOf(peer, now));
    };
    const since = (peer: Peer): number => this.#trackOf(peer).silentSince ?? now;
    return [...this.#peers.values()]
      .filter(isSuspect)
      .sort((a, b) => since(a) - since(b))
      .slice(0, MOST_SUSPECTS);
  }

  /** Something is in doubt that asking again will settle. */
  isTiming(now: number): boolean {
    return (
      this.suspects(now).some((peer) => this.#reachOf(peer, now) !== 'cut') ||
      this.#traffic.wanted.some(({ key, source }) => source && this.#sourceReach(key) === 'pending')
    );
  }

  isAnswering(id: string): boolean {
    return this.#tracks.get(id)?.isAnswering ?? false;
  }

  facts(now: number): Omit<ProbeFacts, 'dns' | 'mtu' | 'counts'> {
    const [suspects, recently] = [this.suspects(now), now - 1.5 * this.timing.intervalMs];
    const answering = [...this.#peers.values()].filter((peer) => {
      const { isAnswering, answeredAt } = this.#trackOf(peer);
      return isAnswering && answeredAt >= recently;
    });
    const silent = suspects.filter((peer) => this.#reachOf(peer, now) === 'cut').map((peer) => this.#describe(peer));
    const isCutOff = (family: Family): boolean => {
      const inFamily = (each: { family: Family }): boolean => each.family === family;
      const cut = silent.filter(inFamily);
      if (cut.length === 0 || answering.some(inFamily)) return false;
      if (
        (this.#flowAnsweredAt[family] ?? -Infinity) >
        Math.max(now - this.timing.graceMs, ...cut.map(({ since }) => since))
      )
        return false;
      // One silent peer is likelier to be the one that is cut off, until all the others have been tried.
      return cut.length > 1 || this.#ring.filter(inFamily).every((peer) => this.#trackOf(peer).last);
    };
    const cutOff = FAMILIES.filter(isCutOff);
    // A cut from all of them is named whole, although some were found silent a moment later than the first.
    for (const peer of suspects) {
      const { answersAt, last } = this.#trackOf(peer);
      if (cutOff.includes(peer.family) && answersAt && last?.result === 'lost' && this.#reachOf(peer, now) !== 'cut')
        silent.push(this.#describe(peer));
    }
    const reach = new Map<string, Reach>(this.#traffic.keys.map((key) => [key, 'unknown']));
    for (const { key, peer, source } of this.#traffic.wanted) {
      const usual = this.#trackOf(peer).last ? this.#reachOf(peer, now) : 'pending';
      reach.set(key, source && usual === 'reached' ? this.#sourceReach(key) : usual);
    }
    const failed = [...this.#tracks.values()].find(({ last }) => last && last.result !== 'answered')?.last?.result;
    return {
      peers: { known: this.#peers.size, answering: answering.length, settling: suspects.length - silent.length },
      asked: this.#askedSince(recently, now),
      everAnswered: this.#everAnswered,
      obstacle: failed && failed !== 'answered' ? OBSTACLES[failed] : undefined,
      silent,
      cutOff,
      reach,
      reachedAt: new Map(this.#traffic.wanted.map(({ key, peer }) => [key, this.#trackOf(peer).reachedAt])),
    };
  }

  #askedSince(time: number, now: number): AskedPeer[] {
    return [...this.#peers.values()]
      .filter((peer) => this.#trackOf(peer).askedAt >= time)
      .map((peer) => {
        const { link, rttMs } = this.#trackOf(peer).last ?? {};
        return { peer: labelOf(peer), family: peer.family, reach: this.#reachOf(peer, now), link, rttMs };
      })
      .sort((a, b) => Number(a.reach === 'reached') - Number(b.reach === 'reached'))
      .slice(0, MOST_LISTED);
  }

  #trackOf({ id }: Peer): PeerTrack {
    return this.#tracks.get(id) ?? new PeerTrack(this.timing.graceMs);
  }

  #wanted({ id }: Peer): Wanted[] {
    return this.#traffic.wanted.filter(({ peer }) => peer.id === id);
  }

  #reachOf(peer: Peer, now: number): Reach {
    // A network may always have dropped the probes, and a NetworkPolicy the connections.
    const shouldAnswer = this.#wanted(peer).length > 0 && (this.#everAnswered || this.#traffic.nothingAnswers);
    const reach = this.#trackOf(peer).reach(shouldAnswer, now);
    const isStarting = !this.#everAnswered && now - this.#nodeStartedAt < STARTING_GRACES * this.timing.graceMs;
    return isStarting && (reach === 'cut' || reach === 'alive') ? 'pending' : reach;
  }

  #sourceReach(key: string): Reach {
    const { since, at } = this.#sourceLost.get(key) ?? {};
    if (at === undefined) return 'pending';
    if (since === undefined) return 'reached';
    // Only silent connections bring these probes on, and those must last too.
    return at - since >= this.timing.graceMs / 3 ? 'cut_for_source' : 'pending';
  }

  #describe(peer: Peer): SilentPeer {
    const { last, silentSince: since = 0, answersAt } = this.#trackOf(peer);
    const { link = '', target = '', source } = last ?? {};
    const unheard = this.#wanted(peer).map(({ key }) => key);
    return { peer: labelOf(peer), family: peer.family, link, target, source, since, answersAt, unheard };
  }
}
