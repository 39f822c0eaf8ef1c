import { joinHostPort } from '../../lib/ip.ts';
import type { Flow } from '../../model/flow.ts';
import { frontendKey } from '../../model/frontend.ts';
import type { FlowOrigin } from '../../model/service-flow-facts.ts';
import type { Connections } from './connections.ts';
import type { Locator } from './read-locator.ts';

/** Groups the flows that the node and its pods opened, by source, frontend and backend. */
export class Tally {
  /** Some flows were left out for lack of room. */
  overflowed = false;
  readonly #groups = new Map<string, { flow: Flow; origin: FlowOrigin; firstAt: number; at: number; count: number }>();

  constructor(
    private readonly locator: Locator,
    private readonly mostGroups: number,
  ) {}

  add(flow: Flow, at: number): void {
    const origin = this.locator.originOf(flow.source);
    if (!origin) return;
    const key = `${flow.protocol} ${flow.source} ${flow.destination} ${flow.destinationPort} ${flow.replySource}`;
    const group = this.#groups.get(key);
    if (group) {
      group.count++;
      group.firstAt = Math.min(group.firstAt, at);
      group.at = Math.max(group.at, at);
    } else if (this.#groups.size < this.mostGroups) this.#groups.set(key, { flow, origin, firstAt: at, at, count: 1 });
    else this.overflowed = true;
  }

  async connections(): Promise<Connections[]> {
    const places = await this.locator.locate(new Set([...this.#groups.values()].map(({ flow }) => flow.replySource)));
    return [...this.#groups.values()].map(({ flow, ...group }) => ({
      ...group,
      source: flow.source,
      frontend: frontendKey({ ...flow, address: flow.destination, port: flow.destinationPort }),
      backend: joinHostPort(flow.replySource, flow.replySourcePort),
      translated: flow.translated,
      place: places.get(flow.replySource) ?? 'outside',
      leavesAs: flow.replyDestination,
      leavesAsNode: this.locator.originOf(flow.replyDestination) === 'node',
    }));
  }
}
