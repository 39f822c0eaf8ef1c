import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Chains, type Keep, SaveParser } from '../../../src/io/kernel/rules/save-parser.ts';
import type { Recording } from './recording.ts';

export const fixturePath = (build: string, file: string) =>
  join(import.meta.dirname, '../../fixtures/rules', build, file);
export const fixture = (build: string, file: string) => readFileSync(fixturePath(build, file), 'latin1');
export const recordingOf = (build: string): Recording => JSON.parse(fixture(build, 'netlink.json'));

/** Property tests repeat exactly. */
export const SEEDED = { seed: 20_240_611, numRuns: 300 };

export function feed(parser: { write(chunk: Buffer): void }, text: string, chunkBytes = 4096): void {
  const bytes = Buffer.from(text, 'latin1');
  for (let at = 0; at < bytes.length; at += chunkBytes) parser.write(bytes.subarray(at, at + chunkBytes));
}

export function parseSave(text: string, table: string, keep?: Keep, chunkBytes?: number): Chains {
  const parser = new SaveParser('the save', table, keep);
  feed(parser, text, chunkBytes);
  return parser.end();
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
