import { Agent, get, type IncomingMessage } from 'node:http';
import { errorCode } from '../../lib/text.ts';

export const MAX_PAGE_BYTES = 64 * 2 ** 20;
const MAX_TEXT_BYTES = 2 ** 20;

/** Plain node:http, since fetch costs 30 MiB. It follows no redirects and uses no proxy. */
export class Client {
  readonly #agent = new Agent({ keepAlive: true, maxFreeSockets: 2 });

  open(url: URL, signal: AbortSignal, accept = 'text/plain;version=0.0.4,*/*;q=0.1'): Promise<IncomingMessage> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      let answered = false;
      const request = get(url, { agent: this.#agent, headers: { accept } }, (response) => {
        answered = true;
        resolve(response);
      });
      // get() takes a signal too, but adds several listeners to every request for it.
      const abort = (): void => void request.destroy(signal.reason as Error);
      signal.addEventListener('abort', abort);
      request.on('close', () => signal.removeEventListener('abort', abort));
      request.on('error', (error) => {
        // The server may close a kept connection just as it is used again.
        if (!answered && request.reusedSocket && errorCode(error) === 'ECONNRESET')
          resolve(this.open(url, signal, accept));
        else reject(error);
      });
    });
  }

  async text(url: URL, signal: AbortSignal): Promise<{ status: number; body: string }> {
    const response = await this.open(url, signal);
    const chunks: Buffer[] = [];
    await readBody(response, MAX_TEXT_BYTES, (chunk) => chunks.push(chunk));
    return { status: response.statusCode ?? 0, body: Buffer.concat(chunks).toString() };
  }

  close(): void {
    this.#agent.destroy();
  }
}

function tooLarge(maxBytes: number): RangeError {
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
