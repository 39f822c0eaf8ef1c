import type { FlowFilter } from '../../io/kernel/flows.ts';
import type { KernelPaths } from '../../io/kernel/procfs.ts';
import { flowAges } from '../../io/kernel/service-flows.ts';
import type { Flow } from '../../model/flow.ts';
import type { ConntrackSource } from '../../sources/conntrack.ts';
import { SeenFlows } from './seen-flows.ts';

/** An established connection can outlive its path, so only those that the last walk did not see count. */
export class NewAnswers {
  #last?: { seen: SeenFlows; at: number };

  constructor(
    private readonly conntrack: ConntrackSource,
    private readonly paths: KernelPaths,
  ) {}

  /** When the last whole walk began. A flow that the next one passes on was first answered after that. */
  get lastWalkAt(): number | undefined {
    return this.#last?.at;
  }

  /** `at` is when the flow's path is known to have worked. */
  async read(
    filter: FlowFilter,
    signal: AbortSignal,
    onFlow: (flow: Flow, at: number) => void,
  ): Promise<{ complete: boolean }> {
    const [last, seen, ageOf] = [this.#last, new SeenFlows(), flowAges(this.paths)];
    const startedAt = performance.now();
    const walk = await this.conntrack.walk({ ...filter, replied: true }, signal, (flow, at) => {
      seen.add(flow.id);
      if (last?.seen.has(flow.id)) return;
      const ageMs = ageOf(flow);
      // With no walk to compare with, only a connection that has ended shows when its path worked.
      if (last) onFlow(flow, Math.max(last.at, at - (ageMs ?? 0)));
      else if (ageMs !== undefined && flow.tcpState !== 'ESTABLISHED') onFlow(flow, at - ageMs);
    });
    this.#last = walk.complete ? { seen, at: startedAt } : undefined;
    return walk;
  }
}
