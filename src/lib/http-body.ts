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

/** Like `bounded`, for a reader that never has to wait, and without an iterator's cost on every scrape. */
export function readBody(response: IncomingMessage, maxBytes: number, onChunk: (chunk: Buffer) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    let total = 0;
    const fail = (error: unknown): void => {
      reject(explained(error));
      response.destroy();
    };
    if (response.destroyed) return fail(response.errored ?? new Error('the connection is closed'));
    response.on('error', fail).on('end', resolve);
    response.on('data', (chunk: Buffer) => {
      try {
        if ((total += chunk.length) > maxBytes) throw tooLarge(maxBytes);
        onChunk(chunk);
      } catch (error) {
        fail(error);
      }
    });
  });
}
