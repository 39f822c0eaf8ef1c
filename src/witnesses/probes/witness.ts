import { cpuMeter } from '../../lib/cpu-meter.ts';
import { MINUTE, SECOND } from '../../lib/duration.ts';
import { familyIn } from '../../lib/ip.ts';
import type { ReadContext, Witness } from '../../model/collector.ts';
import { SHARE_OF_CORE, timeToEarnMs, URGENCY } from '../../model/cpu-budget.ts';
import type { BlackHole, MtuMismatch, ProbeCounts, ProbeFacts, ProbeTarget } from '../../model/probe-facts.ts';
import { factsOf, Unavailable } from '../../model/reading.ts';
import type { Prober } from '../../sources/probes/prober.ts';
import { surveyPeers } from '../../sources/probes/survey.ts';
import type { NodeOptions, Sources } from '../../sources/sources.ts';
import { labelOf, type Peers } from '../../topology/peers.ts';
import { NewAnswers } from '../flows/read-answers.ts';
import { Causes } from '../read-causes.ts';
import { untilNextRoundMs, whileWaitingMs } from '../timing.ts';
import { type DnsAnswer, DnsJudge } from './dns-judge.ts';
import { mismatchesOf, MtuJudge } from './mtu.ts';
import { type Answer, PeerJudge } from './peer-judge.ts';
import { measureMtu } from './read-mtu.ts';
import { type AnsweredTraffic, readTraffic } from './read-traffic.ts';

const RETRIES_A_GRACE = 12;
const WALKS_A_GRACE = 4;
const CHEAP_SURVEY_MS = 30;

interface Sample {
  readonly answers: readonly Answer[];
  /** Absent if the DNS was not asked. */
  readonly dns?: readonly (DnsAnswer & ProbeCounts)[];
  readonly mtu?: { readonly id: string; readonly measured: BlackHole };
  readonly mismatches: readonly MtuMismatch[];
  readonly traffic?: AnsweredTraffic;
  /** When the answers were in. The MTU's search may end much later. */
  readonly at: number;
}

export class ProbeWitness implements Witness<ProbeFacts, Sample | ProbeFacts> {
  readonly deadlineMs = 2 * MINUTE;
  readonly #peers: PeerJudge;
  readonly #dns: DnsJudge;
  readonly #mtu: MtuJudge;
  readonly #counts: Record<ProbeTarget, ProbeCounts> = { peer: { sent: 0, lost: 0 }, dns: { sent: 0, lost: 0 } };
  readonly #causes: Causes;
  /** Facts that wait for their causes. */
  #undiagnosed?: ProbeFacts;
  #survey?: { peers: Peers; at: number; costMs: number };
  #walks?: { answers: NewAnswers; at: number; costMs: number };
  #nextRoundAt = -Infinity;
  #rounds = 0;
  #turn = 0;

  constructor(
    private readonly options: NodeOptions,
    private readonly sources: Sources,
    private readonly prober: Prober,
  ) {
    this.#peers = new PeerJudge(options);
    this.#dns = new DnsJudge(options.graceMs);
    this.#mtu = new MtuJudge(options.graceMs);
    this.#causes = new Causes(options, sources);
  }

  async sample(context: ReadContext): Promise<Sample | ProbeFacts> {
    if (this.#undiagnosed) return this.#diagnose(this.#undiagnosed, context);
    const [{ history, snapshot, signal }, { prober, options }, startedAt] = [context, this, performance.now()];
    if (!history.lastKnown?.mode) throw new Unavailable('pending', 'kube-proxy has not reported its mode');
    const isRound = startedAt >= this.#nextRoundAt - 10 || options.oneShot;
    // A round follows the flows' closely, so that the nodes that those find silent are probed at once.
    if (isRound) this.#nextRoundAt = startedAt + untilNextRoundMs(options, startedAt - options.intervalMs / 15);
    const peers = await this.#surveyed(context, isRound);
    const { unheard = [], nothingAnswers = false } = factsOf(snapshot.service_flows) ?? {};
    const wanted = unheard.flatMap(({ key, backend, node, source }) => {
      const peer = peers.add(backend, node) ?? peers.named(node, familyIn(backend));
      return peer ? { key, peer, source: source === peers.sourceIn(peer.family) ? undefined : source } : [];
    });
    this.#peers.hear({ keys: unheard.map(({ key }) => key), wanted, nothingAnswers });

    const asking = this.#peers.choose(isRound, startedAt).map(async (question): Promise<Answer> => {
      const attempt = await prober.ask(peers, question.peer, signal, question.source);
      const needsLife = question.needsLife && attempt.result !== 'answered';
      return {
        ...question,
        attempt,
        life: needsLife ? await prober.lookForLife(peers, question.peer, signal) : undefined,
      };
    });
    const [answers, dns] = await Promise.all([
      Promise.all(asking),
      isRound || this.#dns.isSuspect ? this.#askDns(context) : undefined,
    ]);
    const at = performance.now();
    const traffic = await this.#readTraffic(peers, context);
    const mtu = isRound ? await this.#testMtu(peers, answers, signal) : undefined;
    return { answers, dns, mtu, mismatches: mismatchesOf(peers), traffic, at };
  }

  advance(sample: Sample | ProbeFacts, now: number): ProbeFacts | undefined {
    if ('silent' in sample) return sample;
    const { answers, dns, mtu, mismatches, traffic, at } = sample;
    this.#count('peer', this.#peers.note(answers, at));
    this.#count('dns', dns ?? []);
    if (dns) this.#dns.note(dns, at);
    traffic?.peers.forEach((peer) => this.#peers.overrule(peer, traffic.after));
    traffic?.resolvers.forEach((address) => this.#dns.overrule(address, traffic.after));
    if (mtu) this.#mtu.note(mtu.id, mtu.measured, at);
    this.#mtu.noteMismatches(mismatches, at);
    const facts = {
      ...this.#peers.facts(now),
      dns: this.#dns.facts,
      mtu: this.#mtu.facts((id) => this.#peers.isAnswering(id)),
      counts: { ...this.#counts },
    };
    if (facts.silent.length === 0) return facts;
    this.#undiagnosed = facts;
    return undefined;
  }

  nextInMs(now: number): number {
    if (this.#nextRoundAt === -Infinity) return whileWaitingMs(this.options);
    const isTroubled = this.#hasSuspects(now) || this.#peers.isTiming(now);
    const retryMs = isTroubled ? this.options.graceMs / RETRIES_A_GRACE : Infinity;
    return Math.max(SECOND / 10, Math.min(this.#nextRoundAt - now, retryMs));
  }

  decidesInMs(now: number): number | undefined {
    const isTiming = this.#peers.isTiming(now) || this.#mtu.isTiming;
    return isTiming ? this.options.graceMs / 2 : undefined;
  }

  async #diagnose(facts: ProbeFacts, context: ReadContext): Promise<ProbeFacts> {
    this.#undiagnosed = undefined;
    const peers = [...(this.#survey?.peers.all.values() ?? [])];
    const ways = facts.silent.map(({ peer, family, target }) => {
      const { name, backends = [] } = peers.find((each) => labelOf(each) === peer && each.family === family) ?? {};
      return { destination: backends[0] ?? target, node: name, isAlive: true };
    });
    // With the time, so that a later fault of the same peers is walked anew.
    const key = facts.silent
      .map(({ peer, since }) => `${peer} ${since}`)
      .sort()
      .join();
    return { ...facts, causes: (await this.#causes.of(new Map([[key, ways]]), context)).get(key) };
  }

  #hasSuspects(now: number): boolean {
    return this.#dns.isSuspect || this.#peers.suspects(now).length > 0;
  }

  #count(target: ProbeTarget, each: readonly ProbeCounts[]): void {
    if (each.length === 0) return;
    const rtts = each.flatMap(({ rttMs }) => rttMs ?? []);
    const total = (name: 'sent' | 'lost'): number =>
      each.reduce((sum, counts) => sum + counts[name], this.#counts[target][name]);
    this.#counts[target] = {
      sent: total('sent'),
      lost: total('lost'),
      rttMs: rtts.length > 0 ? Math.max(...rtts) : undefined,
    };
  }

  /** A silent peer may only have lost the pod that was probed, so the survey is then repeated sooner. */
  async #surveyed(context: ReadContext, isRound: boolean): Promise<Peers> {
    const [last, now] = [this.#survey, performance.now()];
    const urgency = this.#hasSuspects(now) ? URGENCY : Number(isRound);
    if (last && (now - last.at) * urgency <= timeToEarnMs(last.costMs, SHARE_OF_CORE.usual)) {
      // At a quick pace, a cheap survey is worth having in every round.
      if (!isRound || last.costMs > CHEAP_SURVEY_MS) return last.peers;
    }
    const spentMs = cpuMeter();
    const peers = await surveyPeers(await this.sources.cluster?.cacheIfCurrent(context), context);
    for (const { backend, node } of factsOf(context.snapshot.service_flows)?.unheard ?? []) peers.add(backend, node);
    this.prober.noteSurvey(peers);
    this.#peers.survey(peers.all, this.options.nodeName(), context.history.run?.startedAt ?? -Infinity, now);
    this.#survey = { peers, at: now, costMs: spentMs() };
    return peers;
  }

  #askDns({ snapshot }: ReadContext): Promise<(DnsAnswer & ProbeCounts)[]> | undefined {
    const services = factsOf(snapshot.service_paths)?.essential.filter(({ kind }) => kind === 'dns');
    const asking = services?.map(async ({ service, address, backends }): Promise<DnsAnswer & ProbeCounts> => {
      const replies = await this.prober.askDns(address);
      const answer = replies.find((reply) => reply.kind === 'answer');
      const result = answer ? 'answered' : replies.every(({ kind }) => kind === 'not_sent') ? 'not_sent' : 'lost';
      const [sent, lost] = [replies.length, replies.length - Number(answer !== undefined)];
      return { service, address, backends, result, sent, lost, rttMs: answer?.rttMs };
    });
    return asking && Promise.all(asking);
  }

  /** One peer a round: one that loses large packets if there is any, and every other round the next in turn. */
  async #testMtu(peers: Peers, answers: readonly Answer[], signal: AbortSignal): Promise<Sample['mtu']> {
    const { suspect } = this.#mtu;
    const answered = answers.filter(({ source, attempt }) => !source && attempt.again);
    const again = suspect && (!suspect.hasLasted || ++this.#rounds % 2 === 0) ? peers.all.get(suspect.id) : undefined;
    const peer = again ?? answered[this.#turn++ % answered.length]?.peer;
    if (!peer) return undefined;
    const attempt =
      answered.find((each) => each.peer.id === peer.id)?.attempt ?? (await this.prober.ask(peers, peer, signal));
    const passes = attempt.again && (await measureMtu(attempt.again, suspect?.passes));
    if (!attempt.again || passes === undefined) return undefined;
    return {
      id: peer.id,
      measured: { peer: labelOf(peer), link: attempt.link ?? '', sent: attempt.again.fullSize, passes },
    };
  }

  /** Real connections overrule the probes, so they are read while those are silent. */
  async #readTraffic(peers: Peers, context: ReadContext): Promise<AnsweredTraffic | undefined> {
    const [now, spentMs, { graceMs, paths }] = [performance.now(), cpuMeter(), this.options];
    if (!this.#hasSuspects(now)) return (this.#walks = undefined);
    const walks = (this.#walks ??= {
      answers: new NewAnswers(this.sources.conntrack, paths),
      at: -Infinity,
      costMs: 0,
    });
    // It takes two walks to overrule a silence, and both must come before that silence counts, whatever they cost.
    const isUrgent = this.#peers.isTiming(now) || this.#dns.facts.some(({ state }) => state === 'settling');
    const earnedInMs = isUrgent ? 0 : timeToEarnMs(walks.costMs, URGENCY * SHARE_OF_CORE.usual);
    if (now - walks.at < Math.max(graceMs / WALKS_A_GRACE, Math.min(earnedInMs, graceMs / 2))) return undefined;
    const traffic = await readTraffic(walks.answers, peers, this.sources, context);
    [walks.at, walks.costMs] = [now, spentMs()];
    return traffic;
  }
}
