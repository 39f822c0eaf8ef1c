// Changes in the API are taken in as they arrive, without a pause, so the work that they may cause is rationed.
import { SECOND } from '../../lib/duration.ts';
import type { ClusterCache } from '../../model/cluster-cache.ts';

/** One step is about the work for one endpoint or frontend. A second's worth takes some tens of milliseconds. */
export const STEPS_A_SECOND = 20_000;
const CHARACTERS_AN_ENDPOINT = 12;

/** The steps that it takes to work out the backends of one of a Service's ports. */
export function stepsToSelect(cache: ClusterCache, service: string): number {
  return cache.slicesOf(service).reduce((sum, { endpoints }) => sum + 1 + endpoints.length / CHARACTERS_AN_ENDPOINT, 0);
}

export class ChangeAllowance {
  private steps = STEPS_A_SECOND;
  private at = -Infinity;

  isLeft(now: number): boolean {
    this.steps = Math.min(STEPS_A_SECOND, this.steps + ((now - this.at) / SECOND) * STEPS_A_SECOND);
    this.at = now;
    return this.steps > 0;
  }

  spend(steps: number): void {
    this.steps -= steps;
  }
}
