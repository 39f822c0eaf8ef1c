// Healthy nodes on which a guess would go wrong.
import type { Scenario } from './scenario.ts';

export const misleadingSigns: Scenario[] = [];
