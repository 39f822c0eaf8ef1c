import { setImmediate as nextTurn } from 'node:timers/promises';

const MAX_TURN_MS = 5;
let turnStarted = 0;

/** Awaited between the steps of a long read, so that scrapes are served meanwhile and the deadline holds. */
export async function yieldIfBusy(signal: AbortSignal): Promise<void> {
  if (performance.now() - turnStarted > MAX_TURN_MS) {
    await nextTurn();
    turnStarted = performance.now();
  }
  signal.throwIfAborted();
}
