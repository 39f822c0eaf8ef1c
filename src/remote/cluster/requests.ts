import { get as httpGet, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import { get as httpsGet } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { ApiError, type Query } from '../../io/kubernetes/client.ts';
import { formatDuration, MINUTE, SECOND } from '../../lib/duration.ts';
import { readBody } from '../../lib/http-body.ts';
import { errorCode, messageOf, printable } from '../../lib/text.ts';
import type { ApiConnection } from './connection.ts';

const PAGE_ITEMS = 500;
const PAGE_TIMEOUT_MS = 30 * SECOND;
const LOGIN_TIMEOUT_MS = 5 * MINUTE;
const MAX_PAGE_BYTES = 128 * 2 ** 20;
const MAX_REFUSAL_BYTES = 2 ** 20;
const MOST_RETRIES = 5;
const LONGEST_RETRY_MS = 10 * SECOND;

export const isForbidden = (error: unknown): boolean => error instanceof ApiError && error.status === 403;

async function bodyOf(response: IncomingMessage, maxBytes: number): Promise<string> {
  const body = await readBody(response, maxBytes);
  return String(
    response.headers['content-encoding'] === 'gzip' ? gunzipSync(body, { maxOutputLength: maxBytes }) : body,
  );
}

export async function refusalOf(response: IncomingMessage): Promise<Error> {
  let reason = await bodyOf(response, MAX_REFUSAL_BYTES);
  try {
    const { message } = JSON.parse(reason) as { message?: unknown };
    if (typeof message === 'string') reason = message;
  } catch {
    // What a kubelet, a pod or a load balancer says is not JSON. Nor is `kubectl proxy`'s own failure, which is a 500.
    if (response.statusCode === 500 && reason) return new Error(printable(reason.trim().replaceAll(/\s+/g, ' '), 600));
  }
  const retryAfterMs = (Number(response.headers['retry-after']) || 1) * SECOND;
  return new ApiError(response.statusCode ?? 0, reason.trim() || (response.statusMessage ?? ''), retryAfterMs);
}

/** The body of a 200. Any other status is an ApiError. */
export async function get(
  { base, options }: ApiConnection,
  path: string,
  maxBytes: number,
  signal: AbortSignal,
): Promise<string> {
  const own = options.headers as OutgoingHttpHeaders;
  const headers = {
    ...own,
    'user-agent': 'kube-proxy-exporter',
    accept: 'application/json',
    'accept-encoding': 'gzip',
  };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    (base.startsWith('http:') ? httpGet : httpsGet)(base + path, { ...options, headers, signal }, resolve).on(
      'error',
      reject,
    );
    // A request that still waits for a proxy's tunnel does not notice its signal.
    signal.addEventListener('abort', () => reject(signal.reason));
  });
  if (response.statusCode !== 200) throw await refusalOf(response);
  return bodyOf(response, maxBytes);
}

async function getPage(connection: ApiConnection, path: string): Promise<string> {
  const timeoutMs = connection.mayPrompt ? LOGIN_TIMEOUT_MS : PAGE_TIMEOUT_MS;
  for (let retries = 0; ; retries++) {
    const signal = AbortSignal.timeout(timeoutMs);
    try {
      return await get(connection, path, MAX_PAGE_BYTES, signal);
    } catch (error) {
      if (!(error instanceof ApiError)) {
        const why = signal.aborted
          ? `no answer within ${formatDuration(timeoutMs)}`
          : messageOf(error) || errorCode(error);
        throw new Error(
          `cannot reach the API server at ${connection.host}: ${why}${connection.advice ? `. ${connection.advice}` : ''}`,
        );
      }
      if (error.status !== 429 || retries === MOST_RETRIES) throw error;
      await sleep(Math.min(error.retryAfterMs, LONGEST_RETRY_MS));
    }
  }
}

/** Every item of a list, read page by page. */
export async function list<Item>(connection: ApiConnection, path: string, query: Query): Promise<Item[]> {
  const items: Item[] = [];
  let next: string | undefined;
  do {
    const given = Object.entries({ ...query, limit: String(PAGE_ITEMS), continue: next });
    const search = new URLSearchParams(
      given.flatMap(([name, value]): [string, string][] => (value ? [[name, value]] : [])),
    );
    const text = await getPage(connection, `${path}?${search.toString()}`);
    const page = (text.startsWith('{') ? JSON.parse(text) : {}) as { metadata?: { continue?: string }; items?: Item[] };
    if (!Array.isArray(page.items)) throw new Error(`${connection.host} does not answer as an API server does`);
    items.push(...page.items);
    next = page.metadata?.continue;
  } while (next);
  return items;
}
