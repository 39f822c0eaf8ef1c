import { FAMILIES } from '../../lib/ip.ts';
import type { Client } from './client.ts';
import type { Liveness } from '../../model/kube-proxy-facts.ts';

interface HealthBody {
  healthy?: unknown;
  nodeEligible?: unknown;
  status?: Record<string, { healthy?: unknown } | undefined>;
}

function parseBody(body: string): HealthBody {
  try {
    return (JSON.parse(body) as HealthBody | null) ?? {};
  } catch {
    return {};
  }
}

export function parseLiveness(status: number, text: string): Liveness | undefined {
  if (status !== 200 && status !== 503) return undefined;
  const body = parseBody(text);
  // /healthz also says 503 while the node is being deleted, which says nothing about syncs.
  if (status === 503 && body.nodeEligible === false && typeof body.healthy !== 'boolean') return undefined;
  const families: Liveness['families'] = {};
  for (const family of FAMILIES) {
    const healthy = body.status?.[family]?.healthy;
    if (typeof healthy === 'boolean') families[family] = healthy;
  }
  return { live: status === 200 || body.healthy === true, families };
}

/** /livez came with 1.28; before it, /healthz meant the same. */
export async function readLiveness(client: Client, url: URL, signal: AbortSignal): Promise<Liveness | undefined> {
  let answer = await client.text(url, signal);
  if (answer.status === 404 && url.pathname.endsWith('/livez'))
    answer = await client.text(new URL('healthz', url), signal);
  return parseLiveness(answer.status, answer.body);
}
