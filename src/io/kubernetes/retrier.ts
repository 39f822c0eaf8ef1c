import type { Logger } from 'pino';
import { MINUTE, SECOND } from '../../lib/duration.ts';
import { messageOf } from '../../lib/text.ts';
import { ApiError } from './client.ts';

const FIRST_PAUSE_MS = 2 * SECOND;
const LONGEST_PAUSE_MS = 5 * MINUTE;

export interface WriteKind {
  /** Completes "Cannot ...". */
  readonly action: string;
  /** Completes "It needs the right to ...". */
  readonly right: string;
}

/** Runs one kind of write, one at a time. After a failure it pauses for ever longer, and logs each cause once. */
export class Retrier {
  #running?: Promise<void>;
  #failures = 0;
  readonly #logged = new Set<number | undefined>();

  constructor(
    private readonly kind: WriteKind,
    private readonly log: Logger,
    private readonly signal: AbortSignal,
    private notBefore: number,
  ) {}

  /** Does nothing during another write or a pause, so the caller offers the write again until it has run. */
  offer(write: () => Promise<void>): void {
    if (this.#running || this.signal.aborted || performance.now() < this.notBefore) return;
    this.#running = write()
      .then(
        () => this.#succeeded(),
        (error: unknown) => this.#failed(error),
      )
      .finally(() => (this.#running = undefined));
  }

  async idle(): Promise<void> {
    await this.#running;
  }

  #succeeded(): void {
    if (this.#failures > 0) this.log.info(`The exporter can ${this.kind.action} again.`);
    this.#failures = 0;
    this.#logged.clear();
  }

  #failed(error: unknown): void {
    if (this.signal.aborted) return;
    const { status, retryAfterMs = 0 } = error instanceof ApiError ? error : {};
    const pauseMs = Math.min(LONGEST_PAUSE_MS, Math.max(retryAfterMs, FIRST_PAUSE_MS * 2 ** this.#failures++));
    this.notBefore = performance.now() + pauseMs * (1 + Math.random() / 2);
    if (this.#logged.has(status)) return;
    this.#logged.add(status);
    this.log.warn(`Cannot ${this.kind.action}: ${messageOf(error)}. ${this.#advice(status)}It keeps trying.`);
  }

  #advice(status: number | undefined): string {
    if (status === 401 || status === 403) return `The exporter needs the right to ${this.kind.right}. `;
    if (status === 404) return 'Check --node-name or $NODE_NAME. ';
    return status === undefined ? 'If the address is wrong, set --kubernetes.api-server. ' : '';
  }
}
