import type { Reader, Witness } from '../model/collector.ts';

/** Runs a witness as any other background reader. All its waiting is then the scheduler's. */
export function readerOf<Facts>(witness: Witness<Facts>): Reader<Facts> {
  let periodMs = 0;
  return {
    deadlineMs: witness.deadlineMs,
    periodMs: () => periodMs,
    async read(context) {
      try {
        for (;;) {
          const facts = witness.advance(await witness.sample(context), performance.now());
          if (facts) return facts;
        }
      } finally {
        periodMs = witness.nextInMs(performance.now());
      }
    },
    decidesInMs: () => witness.decidesInMs?.(performance.now()),
    close: () => witness.close?.(),
  };
}
