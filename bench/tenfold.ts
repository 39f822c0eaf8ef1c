// What ten times the load costs. The empty node's cost is taken off first, or start-up would hide any growth.
import { figure, report } from './report.ts';

export interface Cost {
  cpuMs: number;
  peakMiB: number;
}

/** Two starts on the same node differ by about this much, so a smaller difference says nothing. */
const NOISE: Cost = { cpuMs: 50, peakMiB: 1 };

export function reportTenfold(name: string, [empty, tenth, whole]: readonly [Cost, Cost, Cost]): void {
  const quantities = [
    ['cpuMs', 'CPU to start', 'ms'],
    ['peakMiB', 'peak memory', 'MiB'],
  ] as const;
  for (const [key, quantity, unit] of quantities) {
    const added = (cost: Cost): number => Math.max(NOISE[key], cost[key] - empty[key]);
    report({
      what: `${name}: ${quantity}`,
      unit,
      ours: added(whole),
      note: `above the empty node's ${figure(empty[key])}`,
      beside: ['a tenth', added(tenth)],
      target: { atMost: 12 },
    });
  }
}
