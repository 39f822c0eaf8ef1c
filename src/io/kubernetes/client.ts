import { type IncomingMessage, request as httpRequest } from 'node:http';
import { request as httpsRequest, type RequestOptions } from 'node:https';
import { pipeline, type Readable } from 'node:stream';
import { checkServerIdentity } from 'node:tls';
import { createGunzip } from 'node:zlib';
import { SECOND } from '../../lib/duration.ts';
import { errorCode, messageOf, printable } from '../../lib/text.ts';
import { yieldIfBusy } from '../../lib/yield.ts';
import type { Credentials } from './credentials.ts';
import { Pieces } from './pieces.ts';
import type { Server, Servers } from './servers.ts';

export type Query = Readonly<Record<string, string | undefined>>;

const TIMEOUTS = {
  connectMs: 10 * SECOND,
  /** For the first byte of an answer, and between two bytes of one that is not a watch. */
  answerMs: 60 * SECOND,
};
const KEEP_ALIVE_MS = 30 * SECOND;

/** The API server answered, and refused. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    reason: string,
    readonly retryAfterMs = 0,
  ) {
    super(`the API server answered ${status}: ${printable(reason, 300)}`);
  }
}

/** An answer that had begun fell silent. */
export class Silence extends Error {}

export interface Write {
  readonly method: 'POST' | 'PATCH';
  readonly contentType: string;
  readonly body: object;
}

export interface Encoding {
  readonly mediaType: string;
  /** Reads the Status that comes with a refusal. */
  decodeStatus(body: Buffer): { message?: unknown };
}

const JSON_ENCODING: Encoding = {
  mediaType: 'application/json',
  decodeStatus: (body) => JSON.parse(body.toString()) as { message?: unknown },
};

export interface StreamOptions {
  signal: AbortSignal;
  /** That of the answer. */
  encoding: Encoding;
  /** Lets the API server compress the answer, which it does above 128 KiB. */
  gzip?: boolean;
  /** Without it, the request is a GET. */
  write?: Write;
  silenceMs?: number;
  onOpen?(): void;
  onChunk(chunk: Buffer): void;
}

function bodyOf(response: IncomingMessage): Readable {
  // The pipeline passes an error on to its last stream, where the reader meets it.
  return response.headers['content-encoding'] === 'gzip' ? pipeline(response, createGunzip(), () => {}) : response;
}

async function refusal(response: IncomingMessage, asked: Encoding): Promise<ApiError> {
  let reason = response.statusMessage ?? '';
  try {
    const body = new Pieces();
    for await (const chunk of bodyOf(response)) body.add(chunk as Buffer);
    // A proxy in front of the API server refuses in JSON, whatever was asked for.
    const inJson = response.headers['content-type']?.startsWith(JSON_ENCODING.mediaType);
    const { message } = (inJson ? JSON_ENCODING : asked).decodeStatus(body.join());
    if (typeof message === 'string') reason = message;
  } catch {
    // A load balancer's error page is not a Status.
  }
  return new ApiError(response.statusCode ?? 0, reason, (Number(response.headers['retry-after']) || 0) * SECOND);
}

function identityCheck({ names }: Server): RequestOptions {
  if (!names) return {};
  return {
    checkServerIdentity(_, certificate) {
      const errors = names.map((name) => checkServerIdentity(name, certificate));
      return errors.includes(undefined) ? undefined : errors[0];
    },
  };
}

/** Requests, streamed, each with deadlines: the client library's own calls buffer whole lists and never time out. */
export class ApiClient {
  /** The API server's clock in Unix milliseconds, less `performance.now()`. */
  clockOffsetMs = Date.now() - performance.now();

  constructor(
    private readonly credentials: Credentials,
    private readonly servers: Servers,
    private readonly timeouts = TIMEOUTS,
  ) {}

  private open(url: URL, options: RequestOptions, { encoding, gzip, write }: StreamOptions): Promise<IncomingMessage> {
    return new Promise((resolve, reject) => {
      const request = (url.protocol === 'http:' ? httpRequest : httpsRequest)(url, {
        ...options,
        method: write?.method,
      });
      request.setHeader('accept', encoding.mediaType);
      if (gzip) request.setHeader('accept-encoding', 'gzip');
      if (write) request.setHeader('content-type', write.contentType);
      const giveUp = (why: string, ms: number): NodeJS.Timeout => setTimeout(() => request.destroy(new Error(why)), ms);
      const connecting = giveUp('the connection timed out', this.timeouts.connectMs);
      const answering = giveUp('no answer', this.timeouts.answerMs);
      request.on('socket', (socket) => socket.setKeepAlive(true, KEEP_ALIVE_MS));
      request.on('finish', () => clearTimeout(connecting));
      request.on('close', () => [connecting, answering].forEach(clearTimeout));
      request.on('error', reject);
      request.on('response', (response) => {
        clearTimeout(answering);
        resolve(response);
      });
      request.end(write && JSON.stringify(write.body));
    });
  }

  async stream(path: string, query: Query, options: StreamOptions): Promise<void> {
    const { signal, silenceMs = this.timeouts.answerMs } = options;
    const server = this.servers.pick();
    const url = new URL(server.url.pathname.replace(/\/$/, '') + path, server.url);
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, value);
    const requestOptions = { ...(await this.credentials.requestOptions()), ...identityCheck(server), signal };

    const response = await this.open(url, requestOptions, options).catch((error: unknown) => {
      if (!signal.aborted) this.servers.failed(server);
      throw new Error(`cannot reach ${url.host}: ${messageOf(error) || errorCode(error)}`);
    });
    const silence = setTimeout(() => response.destroy(new Silence(`${url.host} fell silent`)), silenceMs);
    try {
      if (response.statusCode !== 200 && response.statusCode !== 201) {
        const error = await refusal(response, options.encoding);
        if (error.status === 401) this.credentials.forget();
        if (error.status >= 500) this.servers.failed(server);
        throw error;
      }
      const clock = Date.parse(response.headers.date ?? '');
      if (clock) this.clockOffsetMs = clock - performance.now();
      options.onOpen?.();
      for await (const chunk of bodyOf(response)) {
        silence.refresh();
        options.onChunk(chunk as Buffer);
        await yieldIfBusy(signal);
      }
    } catch (error) {
      throw errorCode(error) === 'ECONNRESET' ? new Error(`the connection to ${url.host} was lost`) : error;
    } finally {
      clearTimeout(silence);
      response.destroy();
    }
  }

  /** Returns the object as the API server then holds it. */
  write(path: string, write: Write, signal: AbortSignal): Promise<unknown> {
    return this.json(path, {}, signal, write);
  }

  async json(path: string, query: Query, signal: AbortSignal, write?: Write): Promise<unknown> {
    const body = new Pieces();
    await this.stream(path, query, { signal, write, encoding: JSON_ENCODING, onChunk: (chunk) => body.add(chunk) });
    return JSON.parse(body.join().toString());
  }
}
