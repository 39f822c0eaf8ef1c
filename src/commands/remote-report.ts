import type { IncomingMessage } from 'node:http';
import type { Report } from '../model/finding.ts';
import { SECOND } from '../lib/duration.ts';
import { messageOf } from '../lib/text.ts';
import { readBody } from '../lib/http-body.ts';
import { ROUTES } from '../web/routes.ts';
import { UsageError } from './arguments.ts';

const TIMEOUT_MS = 15 * SECOND;
const MAX_REPORT_BYTES = 2 ** 20;

function isReport(value: unknown): value is Report {
  const { node, checks } = (value ?? {}) as Partial<Report>;
  const isFinding = (finding: Report['checks'][number] | null): boolean =>
    ['ok', 'failing', 'unknown', 'skipped'].includes(finding?.status ?? '') &&
    [finding?.id, finding?.severity, finding?.summary, finding?.remedy].every((text) => typeof text === 'string') &&
    Array.isArray(finding?.details);
  return typeof node === 'string' && Array.isArray(checks) && checks.length > 0 && checks.every(isFinding);
}

/** A running exporter. */
export interface Target {
  /** For output, so without any password. */
  readonly name: string;
  readonly url: URL;
  readonly socketPath?: string;
}

export function locate(target: string): Target {
  if (target.startsWith('unix:')) {
    const socketPath = target.replace(/^unix:(\/\/)?/, '');
    if (!socketPath) throw new UsageError(`--url cannot be '${target}'. Expected the socket's path after it.`);
    return { name: `unix:${socketPath}`, url: new URL(`http://localhost${ROUTES.findings}`), socketPath };
  }
  const full = target.includes('://') ? target : `http://${target.startsWith(':') ? 'localhost' : ''}${target}`;
  if (!/^https?:/.test(full) || !URL.canParse(full))
    throw new UsageError(`--url cannot be '${target}'. Expected a URL, host:port or unix:PATH.`);
  const url = new URL(full);
  url.pathname = url.pathname.replace(/(\/api\/v1\/findings|\/metrics)?\/?$/, ROUTES.findings);
  return { name: url.origin + url.pathname.slice(0, -ROUTES.findings.length), url };
}

function cannotGet(what: string, { url, socketPath }: Target, error: unknown): Error {
  const cause = error instanceof AggregateError ? error.errors[0] : error;
  return new Error(`cannot get ${what} from ${socketPath ?? url.origin + url.pathname}: ${messageOf(cause)}`, {
    cause: error,
  });
}

/** Gets one of a running exporter's routes. The body is undefined unless the answer is JSON, as a good one must be. */
export async function askExporter(
  target: Target,
  what: string,
  route: string,
  query = '',
): Promise<{ status?: number; body: unknown }> {
  const { socketPath } = target;
  const url = new URL(target.url);
  url.pathname = url.pathname.slice(0, -ROUTES.findings.length) + route;
  url.search ||= query;
  const { get } = await (url.protocol === 'https:' ? import('node:https') : import('node:http'));
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      get(url, { socketPath, agent: false, signal: AbortSignal.timeout(TIMEOUT_MS) }, resolve).on('error', reject);
    });
    const chunks: Buffer[] = [];
    await readBody(response, MAX_REPORT_BYTES, (chunk) => chunks.push(chunk));
    const { statusCode: status, headers } = response;
    const isJson = status === 200 || headers['content-type']?.startsWith('application/json');
    return { status, body: isJson ? JSON.parse(Buffer.concat(chunks).toString()) : undefined };
  } catch (error) {
    throw cannotGet(what, { ...target, url }, error);
  }
}

/** The findings of a running exporter. */
export async function fetchReport(target: Target): Promise<Report> {
  const { status, body } = await askExporter(target, 'findings', ROUTES.findings);
  if (status === 200 && isReport(body)) return body;
  throw cannotGet(
    'findings',
    target,
    status === 200 ? "the answer is not an exporter's report" : `HTTP status ${status}`,
  );
}
