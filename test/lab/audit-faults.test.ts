import { afterAll, beforeAll, describe, it } from 'vitest';
import { FULL } from './harness/index.ts';
import { auditScenarios } from './scenarios/audit.ts';
import { select } from './scenarios/index.ts';
import { Runner } from './scenarios/runner.ts';
import { nameOf } from './scenarios/scenario.ts';

// Each of these needs a guest, which takes minutes.
const SLOW = select(
  'H8 F6-ipvs F8-ipvs F11-ipvs-stray F11-ipvs-deleted F12-ipvs-backend F21-ipvs'.split(' '),
  auditScenarios,
);
const PLAYED = auditScenarios.filter((scenario) => FULL || !SLOW.includes(scenario));

let runner: Runner;
beforeAll(async () => {
  runner = await Runner.start();
});
afterAll(() => runner?.lab.stop());

describe.concurrent('the audit raises each fault, names the Service, and clears', () => {
  for (const scenario of PLAYED) it(`${nameOf(scenario)}: ${scenario.title}`, () => runner.verify(scenario));
});
