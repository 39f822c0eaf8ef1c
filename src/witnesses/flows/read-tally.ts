import type { Connections } from './silent-paths.ts';
import { joinHostPort } from '../../lib/ip.ts';
import type { Flow } from '../../model/flow.ts';
import { frontendKey } from '../../model/frontend.ts';
import type { FlowOrigin } from '../../model/service-flow-facts.ts';
import type { Locator } from './read-locator.ts';

/** About 4 MiB, for the length of one round. */
const MOST_GROUPS = 10_000;

/** Groups the translated flows that the node and its pods opened, by source, frontend and backend. */
export class Tally {
  /** Some flows were left out for lack of room. */
  overflowed = false;
  readonly #groups = new Map<string, { flow: Flow; origin: FlowOrigin; at: number; count: number }>();

  constructor(private readonly locator: Locator) {}

  add(flow: Flow, at: number): void {
    const origin = flow.translated && this.locator.originOf(flow.source);
    if (!origin) return;
    const key = [flow.protocol, flow.source, flow.destination, flow.destinationPort, flow.replySource].join(' ');
    const group = this.#groups.get(key);
    if (group) {
      group.count++;
      group.at = Math.max(group.at, at);
    } else if (this.#groups.size < MOST_GROUPS) this.#groups.set(key, { flow, origin, at, count: 1 });
    else this.overflowed = true;
  }

  /** Those to backends in the cluster. */
  async connections(): Promise<Connections[]> {
    const places = await this.locator.locate(new Set([...this.#groups.values()].map(({ flow }) => flow.replySource)));
    return [...this.#groups.values()]
      .filter(({ flow }) => places.has(flow.replySource))
      .map(({ flow, ...group }) => ({
        ...group,
        source: flow.source,
        frontend: frontendKey({ ...flow, address: flow.destination, port: flow.destinationPort }),
        backend: joinHostPort(flow.replySource, flow.replySourcePort),
        remote: places.get(flow.replySource),
        leavesAs: flow.replyDestination,
      }));
  }
}
