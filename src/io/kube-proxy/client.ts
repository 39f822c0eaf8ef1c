import { Agent, get, type IncomingMessage } from 'node:http';
import { errorCode } from '../../lib/text.ts';
import { readBody } from '../../lib/http-body.ts';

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
    return { status: response.statusCode ?? 0, body: String(await readBody(response, MAX_TEXT_BYTES)) };
  }

  close(): void {
    this.#agent.destroy();
  }
}
