import assert from 'node:assert/strict';
import { type Host, waitFor } from '../harness/index.ts';
import type { FaultSteps } from './scenario.ts';

export type Connection = [client: Host, address: string, port?: number];

/** Steps in which a real connection works before the cause, fails after it, and works after the repair. */
export function breaking([client, address, port]: Connection, steps: FaultSteps): FaultSteps {
  const works = () => waitFor('the Service to answer', () => client.connect(address, port));
  const fails = async () => (await client.connect(address, port)) === undefined;
  return {
    ...steps,
    async cause() {
      await works();
      await steps.cause();
      await waitFor('the Service to stop answering', fails);
    },
    async confirm(findings) {
      assert.ok(await fails(), 'the Service still does not answer');
      await steps.confirm?.(findings);
    },
    confirmRepaired: works,
  };
}
