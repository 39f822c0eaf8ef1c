import type { Family } from '../../lib/ip.ts';
import { cpuMeter } from '../../lib/cpu-meter.ts';
import { yieldIfBusy } from '../../lib/yield.ts';
import { type FrontendKey, type Listing, NOT_PROGRAMMED } from '../../model/frontend.ts';

export interface FamilyListing extends Pick<Listing, 'frontends' | 'describe' | 'resolve'> {
  /** `resolve` asks the kernel. */
  readonly live?: boolean;
}

/** Times a read, and joins what it found for each family. */
export async function buildListing(read: () => Promise<Map<Family, FamilyListing>>): Promise<Listing> {
  const at = performance.now();
  const spentMs = cpuMeter();
  const byFamily = await read();
  const parts = [...byFamily.values()];
  const partOf = (key: FrontendKey): FamilyListing | undefined => byFamily.get(key.includes('[') ? 'IPv6' : 'IPv4');
  return {
    at,
    cpuMs: spentMs(),
    frontends: {
      size: parts.reduce((sum, part) => sum + part.frontends.size, 0),
      has: (key) => partOf(key)?.frontends.has(key) ?? false,
      *keys() {
        for (const part of parts) yield* part.frontends.keys();
      },
    },
    describe: (key) => partOf(key)?.describe(key) ?? { isClusterIp: false },
    whole: !parts.some((part) => part.live),
    async resolve(key, signal, client, traits) {
      await yieldIfBusy(signal);
      return partOf(key)?.resolve(key, signal, client, traits) ?? NOT_PROGRAMMED;
    },
  };
}
