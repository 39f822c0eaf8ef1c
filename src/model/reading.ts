import { errorCode, messageOf } from '../lib/text.ts';

/** Why a reader has no facts. */
export interface Gap {
  /**
   * - `absent`: the node lacks the subsystem, which is no failure.
   * - `denied`: a capability or permission is missing.
   * - `timeout`, `failed`: the read went wrong.
   * - `pending`: not read yet, or the last reading is too old.
   * - `disabled`: the collector is turned off.
   */
  readonly state: 'absent' | 'denied' | 'timeout' | 'failed' | 'pending' | 'disabled';
  readonly why: string;
  readonly fix?: string;
}

/** Facts, or the reason for their absence. `at` is when the read began, in `performance.now()` milliseconds. */
export type Reading<Facts> = { readonly state: 'ok'; readonly facts: Facts; readonly at: number } | Gap;

export function factsOf<Facts>(reading: Reading<Facts>): Facts | undefined {
  return reading.state === 'ok' ? reading.facts : undefined;
}

export function isFailure(reading: Reading<unknown>): reading is Gap {
  return reading.state === 'denied' || reading.state === 'timeout' || reading.state === 'failed';
}

/** Thrown by a reader that knows why it has no facts. */
export class Unavailable extends Error {
  readonly gap: Gap;

  constructor(state: Gap['state'], why: string, fix?: string) {
    super(why);
    this.gap = { state, why, fix };
  }
}

export function gapFromError(error: unknown): Gap {
  if (error instanceof Unavailable) return error.gap;
  const code = errorCode(error);
  if (code === 'EPERM' || code === 'EACCES') {
    const fix = 'Run as uid 0 with the NET_ADMIN capability, or turn this collector off.';
    return { state: 'denied', why: messageOf(error), fix };
  }
  return { state: 'failed', why: messageOf(error) };
}
