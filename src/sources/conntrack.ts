// One walk of conntrack for all the witnesses of a round.
import { dumpFlows, type FlowFilter } from '../io/kernel/flows.ts';
import { type KernelPaths, readSysctl } from '../io/kernel/procfs.ts';
import { SECOND } from '../lib/duration.ts';
import type { Family } from '../lib/ip.ts';
import type { Flow } from '../model/flow.ts';

/**
 * A walk of a small table costs what visiting its empty buckets does. In a larger one, decoding every flow costs more
 * than one walk for each witness, in which the kernel leaves out what that witness does not need.
 */
const MOST_SHARED_FLOWS = 500;
const SHARED_FOR_MS = SECOND / 2;

/** `at` is when the flow was read. */
export type OnFlow = (flow: Flow, at: number) => void | 'stop';

interface Walk {
  readonly at: number;
  readonly flows: Promise<Flow[] | undefined>;
}

export class ConntrackSource {
  readonly #walks = new Map<Family, Walk>();

  constructor(private readonly paths: KernelPaths) {}

  /** As `dumpFlows`, but the flows may have been read a moment ago. */
  async walk(filter: FlowFilter, signal: AbortSignal, onFlow: OnFlow): Promise<{ complete: boolean }> {
    for (const family of filter.families) {
      const { at, flows: reading } = this.#shared(family, signal);
      const flows = await reading;
      const complete = flows
        ? !flows.some((flow) => fits(flow, filter) && onFlow(flow, at) === 'stop')
        : (
            await dumpFlows(this.paths, { ...filter, families: [family] }, signal, (flow) =>
              onFlow(flow, performance.now()),
            )
          ).complete;
      if (!complete) return { complete };
    }
    return { complete: true };
  }

  #shared(family: Family, signal: AbortSignal): Walk {
    const [last, at] = [this.#walks.get(family), performance.now()];
    if (last && at - last.at < SHARED_FOR_MS) return last;
    const walk = { at, flows: this.#readIfSmall(family, signal) };
    this.#walks.set(family, walk);
    return walk;
  }

  async #readIfSmall(family: Family, signal: AbortSignal): Promise<Flow[] | undefined> {
    if ((readSysctl(this.paths, 'net/netfilter/nf_conntrack_count') ?? Infinity) > MOST_SHARED_FLOWS) return undefined;
    const flows: Flow[] = [];
    const keep = (flow: Flow): 'stop' | undefined => (flows.push(flow) > 2 * MOST_SHARED_FLOWS ? 'stop' : undefined);
    return (await dumpFlows(this.paths, { families: [family] }, signal, keep)).complete ? flows : undefined;
  }
}

const fits = (flow: Flow, filter: FlowFilter): boolean =>
  (['protocol', 'destinationPort', 'replied'] as const).every((key) => flow[key] === (filter[key] ?? flow[key]));
