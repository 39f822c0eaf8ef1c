import { readAddresses, readLinks } from '../../io/kernel/interfaces.ts';
import { cpuMeter } from '../../lib/cpu-meter.ts';
import { MINUTE } from '../../lib/duration.ts';
import type { UdpFlowFacts, UnknownReason } from '../../model/audit-facts.ts';
import type { ReadContext, Witness } from '../../model/collector.ts';
import { IPVS_INTERFACE } from '../../model/network.ts';
import { factsOf } from '../../model/reading.ts';
import { nodePortAddresses } from '../../proxy/node-ports.ts';
import type { ClusterSource } from '../../sources/cluster.ts';
import type { ConntrackSource } from '../../sources/conntrack.ts';
import { reconnectedBy } from '../drift/progress.ts';
import { type Timing, untilNextRoundMs, whileWaitingMs } from '../timing.ts';
import { flowFacts, type UdpFlow } from './stale-flows.ts';
import { UdpJudge, type UdpSample } from './judge.ts';

type Sample = UdpSample | { readonly waitingFor: UnknownReason };

/** Addresses on the node's inner interfaces. NodeLocal DNSCache puts a ClusterIP on one, and answers there itself. */
async function takenOver({ signal, snapshot }: ReadContext, nodeAddresses: readonly string[]): Promise<Set<string>> {
  const outer = [IPVS_INTERFACE, ...(factsOf(snapshot.network)?.uplinks.map(({ name }) => name) ?? [])];
  const inner = new Set(
    (await readLinks(signal)).filter(({ name }) => !outer.includes(name)).map(({ index }) => index),
  );
  const held = (await readAddresses(signal)).filter(({ index }) => inner.has(index)).map(({ address }) => address);
  return new Set(held.filter((address) => !nodeAddresses.includes(address)));
}

export class StaleUdpWitness implements Witness<UdpFlowFacts, Sample> {
  readonly deadlineMs = 2 * MINUTE;
  #judge?: UdpJudge;

  constructor(
    private readonly timing: Timing,
    private readonly cluster: ClusterSource,
    private readonly conntrack: ConntrackSource,
  ) {}

  async sample(context: ReadContext): Promise<Sample> {
    const { cluster, timing } = this;
    const { signal, snapshot } = context;
    const { expected } = cluster;
    if (this.#judge?.flows.desired !== expected?.desired) {
      this.#judge?.close();
      this.#judge = expected && new UdpJudge(expected.desired, timing);
    }
    const [judge, view] = [this.#judge, await cluster.follow(context)];
    if (!judge || !expected) {
      const notYet = { reason: 'pending', summary: 'The audit has not run yet.' };
      return { waitingFor: factsOf(snapshot.audit)?.unknownReason ?? notYet };
    }
    const allowance = { graceMs: expected.graceMs, countsFrom: reconnectedBy(view.reflectors) };
    const question = judge.api.takeQuestion();
    if (question) return { ...allowance, answer: await cluster.confirm(view, question, signal) };
    if (!judge.grantsDump(performance.now())) return allowance;

    const spentMs = cpuMeter();
    const nodeAddresses = nodePortAddresses(context, view.cache.node?.nodeIps ?? []);
    const dump = judge.flows.startDump(nodeAddresses);
    const { families } = expected.desired.profile;
    const { complete } = await this.conntrack.walk({ families, protocol: 'UDP' }, signal, (flow, at) => {
      // The kernel gives no timeout for an offloaded flow.
      if (flow.timeoutSeconds !== undefined) dump.add(flow as UdpFlow, at);
    });
    const answeredHere = dump.isEmpty() ? new Set<string>() : await takenOver(context, nodeAddresses);
    return { ...allowance, walked: { dump, complete, answeredHere, costMs: spentMs() } };
  }

  advance(sample: Sample, now: number): UdpFlowFacts | undefined {
    if ('waitingFor' in sample) return { ...flowFacts([]), unknownReason: sample.waitingFor };
    return this.#judge?.advance(sample, now);
  }

  nextInMs(now: number): number {
    return this.#judge ? untilNextRoundMs(this.timing, now) : whileWaitingMs(this.timing);
  }

  decidesInMs(now: number): number | undefined {
    return this.#judge?.decidesInMs(now);
  }
}
