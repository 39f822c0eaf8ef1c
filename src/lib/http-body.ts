import type { IncomingMessage } from 'node:http';
import { errorCode } from './text.ts';

export function tooLarge(maxBytes: number): RangeError {
  return new RangeError(`the answer is larger than the limit of ${maxBytes / 2 ** 20} MiB`);
}

function explained(error: unknown): unknown {
  return errorCode(error) === 'ECONNRESET' ? new Error('the connection ended in the middle of the answer') : error;
}

/** Passes the body through while it stays within the limit, and throws if the connection ends early. */
export async function* bounded(response: IncomingMessage, maxBytes: number): AsyncGenerator<Buffer> {
  let total = 0;
  try {
    for await (const chunk of response as AsyncIterable<Buffer>) {
      if ((total += chunk.length) > maxBytes) throw tooLarge(maxBytes);
      yield chunk;
    }
  } catch (error) {
    throw explained(error);
  }
}

/** If it throws, `chunks` holds what had arrived. */
export async function readBody(response: IncomingMessage, maxBytes: number, chunks: Buffer[] = []): Promise<Buffer> {
  for await (const chunk of bounded(response, maxBytes)) chunks.push(chunk);
  return Buffer.concat(chunks);
}
