import { afterAll, beforeAll, describe, it } from 'vitest';
import { scoreboard, select } from './scenarios/index.ts';
import { Runner } from './scenarios/runner.ts';
import { nameOf } from './scenarios/scenario.ts';

// `npm run faults` plays these and the rest. Those that need a guest take longest, and so start first.
const IN_CI = [
  'F13 F14 F18-1.34.3 F7 F1 F2 F3 F4 F5 F9 F26 F23 F27-forwarding H4 H5 H6 H7-iptables H11',
  'F32-aws F35-k3s F36-uplink F44-nftables F45 F48-nftables H14 H16 H24-calico-remote',
  'F66 F64-aws H39-one-of-two-kubenet',
].flatMap((names) => names.split(' '));

let runner: Runner;
beforeAll(async () => {
  runner = await Runner.start();
});
afterAll(() => runner?.lab.stop());

describe.concurrent('faults raise their checks and clear, and healthy states raise none', () => {
  for (const scenario of select(IN_CI, scoreboard))
    it(`${nameOf(scenario)}: ${scenario.title}`, () => runner.verify(scenario));
});
