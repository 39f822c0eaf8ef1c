import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import type { Recording } from './recording.ts';
import type { RulesetDump } from './ruleset-dump.ts';

export const fixturePath = (build: string, file: string) =>
  join(import.meta.dirname, '../../fixtures/rules', build, file);
export const fixture = (build: string, file: string) => readFileSync(fixturePath(build, file), 'latin1');
export const recordingOf = (build: string): Recording => JSON.parse(fixture(build, 'netlink.json'));

export const DUMP_FILE = 'ruleset.json.gz';
export const dumpOf = (build: string): RulesetDump =>
  JSON.parse(gunzipSync(readFileSync(fixturePath(build, DUMP_FILE))).toString());

/** Property tests repeat exactly. */
export const SEEDED = { seed: 20_240_611, numRuns: 300 };

export function feed(parser: { write(chunk: Buffer): void }, text: string, chunkBytes = 4096): void {
  const bytes = Buffer.from(text, 'latin1');
  for (let at = 0; at < bytes.length; at += chunkBytes) parser.write(bytes.subarray(at, at + chunkBytes));
}

/** A parser may refuse its input, but only with a RangeError. */
export async function unlessRefused<Result>(parse: () => Result | Promise<Result>): Promise<Result | undefined> {
  try {
    return await parse();
  } catch (error) {
    if (error instanceof RangeError && !error.message.includes('call stack')) return undefined;
    throw error;
  }
}
