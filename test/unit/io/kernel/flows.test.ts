import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Attribute } from '../../../../src/lib/netlink-attributes.ts';
import { decodeFlow, dumpFlows } from '../../../../src/io/kernel/flows.ts';
import { signal } from '../../../support/rules/context.ts';
import { INSERTED_FLOWS } from '../../../support/rules/expected.ts';
import { recordingOf, SEEDED, unlessRefused } from '../../../support/rules/fixtures.ts';

const answers = Object.values(recordingOf('conntrack')).flatMap((list) =>
  list.map((one) => Buffer.from(one, 'base64')),
);
const decode = (bytes: Buffer) => decodeFlow(new Attribute(bytes), { protocol: 'UDP' });

it('keeps the UDP flows of an unfiltered dump, with both tuples', () => {
  expect(answers).toHaveLength(3);
  expect(answers.flatMap((answer) => decode(answer) ?? [])).toMatchObject(INSERTED_FLOWS);
});

it('gives the whole flow or none when an answer is cut short', async () => {
  for (const answer of answers) {
    for (let length = 0; length < answer.length; length++) {
      const flow = await unlessRefused(() => decode(answer.subarray(0, length)));
      // Without a timeout it is an offloaded flow, which the check passes over.
      if (flow?.timeoutSeconds !== undefined) expect(flow).toEqual(decode(answer));
    }
  }
});

it('reads the same whatever the order of the attributes', () => {
  const shuffled = fc.constantFrom(...answers).chain((answer) => {
    const parts = new Attribute(answer).after(4).children();
    const order = fc.shuffledSubarray(parts, { minLength: parts.length });
    return fc.tuple(fc.constant(answer), order);
  });
  const property = fc.property(shuffled, ([answer, parts]) => {
    const bytes = parts.map(({ start, end }) => answer.subarray(start - 4, (end + 3) & ~3));
    expect(decode(Buffer.concat([answer.subarray(0, 4), ...bytes]))).toEqual(decode(answer));
  });
  fc.assert(property, SEEDED);
});

it('finds no flow in random bytes', async () => {
  const property = fc.asyncProperty(fc.uint8Array({ maxLength: 300 }), async (bytes) => {
    expect(await unlessRefused(() => decode(Buffer.from([2, 0, 0, 0, ...bytes])))).toBeUndefined();
  });
  await fc.assert(property, SEEDED);
});

it('asks nothing of a kernel that shows no sign of the module', async () => {
  const dump = dumpFlows({ procfs: '/nonexistent', sysfs: '/nonexistent' }, { families: ['IPv4'] }, signal, () => {});
  await expect(dump).rejects.toMatchObject({ gap: { state: 'absent' } });
});
