import { SECOND } from '../../lib/duration.ts';
import { readBody } from '../../lib/http-body.ts';
import { Client } from './client.ts';

const TIMEOUT_MS = 3 * SECOND;
/** kube-proxy's answer has about 150 bytes. */
const MAX_BODY_BYTES = 4096;

/** Asks a health-check NodePort as a load balancer would. Undefined if nothing answers HTTP in time. */
export async function askHealthPort(
  target: string,
  signal: AbortSignal,
): Promise<{ status: number; body: string } | undefined> {
  const client = new Client();
  try {
    const deadline = AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]);
    const response = await client.open(new URL(`http://${target}/healthz`), deadline, '*/*');
    const chunks: Buffer[] = [];
    // The status counts even if the body is too long or never ends.
    await readBody(response, MAX_BODY_BYTES, chunks).catch(() => {});
    return { status: response.statusCode ?? 0, body: Buffer.concat(chunks).toString() };
  } catch {
    signal.throwIfAborted();
    return undefined;
  } finally {
    client.close();
  }
}
