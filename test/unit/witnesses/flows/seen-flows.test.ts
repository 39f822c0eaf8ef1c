import { expect, it } from 'vitest';
import { SeenFlows } from '../../../../src/witnesses/flows/seen-flows.ts';

it('never takes a known flow for a new one, and seldom the reverse, even with ids that are addresses', () => {
  const seen = new SeenFlows();
  const ids = Array.from({ length: 200_000 }, (_, index) => 0x80000000 + index * 256);
  const [known, fresh] = [ids.slice(0, 100_000), ids.slice(100_000)];
  for (const id of known) seen.add(id);
  expect(known.every((id) => seen.has(id))).toBe(true);
  expect(fresh.filter((id) => seen.has(id)).length).toBeLessThan(15_000);
});
