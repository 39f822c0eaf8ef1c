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

/** The findings of a running exporter. */
export async function fetchReport({ url, socketPath }: Target): Promise<Report> {
  const { get } = await (url.protocol === 'https:' ? import('node:https') : import('node:http'));
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      get(url, { socketPath, agent: false, signal: AbortSignal.timeout(TIMEOUT_MS) }, resolve).on('error', reject);
    });
    const chunks: Buffer[] = [];
    await readBody(response, MAX_REPORT_BYTES, (chunk) => chunks.push(chunk));
    if (response.statusCode !== 200) throw new Error(`HTTP status ${response.statusCode}`);
    const report: unknown = JSON.parse(Buffer.concat(chunks).toString());
    if (!isReport(report)) throw new Error("the answer is not an exporter's report");
    return report;
  } catch (error) {
    const cause = error instanceof AggregateError ? error.errors[0] : error;
    throw new Error(`cannot get findings from ${socketPath ?? url.origin + url.pathname}: ${messageOf(cause)}`, {
      cause: error,
    });
  }
}
