// Finds whether full-size packets are lost on the way to a peer, and the largest that is not.
import type { Attempt } from '../../model/probe.ts';

/** Every IPv4 link carries this much. */
const SMALLEST = 68;

/**
 * The largest size that passes, which is the full size if all is well. Undefined if small probes are lost too. A peer's
 * answer to a small one has just come. `known` is the last result, which is tried before any search.
 */
export async function measureMtu(
  { fullSize, send }: NonNullable<Attempt['again']>,
  known?: number,
): Promise<number | undefined> {
  let isLossy = false;
  // A sender that is told that a packet is too big makes smaller ones, so that is no black hole.
  const passes = async (bytes: number): Promise<boolean> => {
    for (let tries = 0; tries < 2; tries++) if ((await send(bytes)) !== 'lost') return true;
    isLossy ||= (await send(0)) === 'lost';
    return false;
  };
  if (await passes(fullSize)) return fullSize;
  if (known !== undefined && !isLossy && (await passes(known))) return known;
  let [low, high] = [SMALLEST, fullSize];
  while (high - low > 1 && !isLossy) {
    const middle = (low + high) >> 1;
    if (await passes(middle)) low = middle;
    else high = middle;
  }
  return isLossy ? undefined : low;
}
