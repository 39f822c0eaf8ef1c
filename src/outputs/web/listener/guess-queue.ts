import { setTimeout as sleep } from 'node:timers/promises';

export type PasswordResult = 'right' | 'wrong' | 'busy';

const MOST_WAITING = 32;
const MOST_WAITING_PER_PEER = 4;
const MOST_REMEMBERED_PEERS = 1024;
/** Resting this many times as long as a wrong guess took keeps guessing to a fifth of one core. */
const REST_FACTOR = 4;

interface Attempt {
  peer: string;
  isRight: () => Promise<boolean>;
  settle: (result: PasswordResult) => void;
}

/** Runs costly password checks one at a time. Addresses that have guessed wrong wait behind those that have not. */
export class GuessQueue {
  private readonly waiting: Attempt[] = [];
  private readonly failures = new Map<string, number>();
  private running = false;

  check(peer: string, isRight: () => Promise<boolean>): Promise<PasswordResult> {
    return new Promise((settle) => {
      if (this.waiting.filter((attempt) => attempt.peer === peer).length >= MOST_WAITING_PER_PEER) {
        return settle('busy');
      }
      this.waiting.push({ peer, isRight, settle });
      this.sortWaiting();
      if (this.waiting.length > MOST_WAITING) this.waiting.pop()?.settle('busy');
      if (!this.running) void this.run();
    });
  }

  /** An attempt that is still waiting counts against its address too, or a burst would keep its place in front. */
  private sortWaiting(): void {
    const suspicion = new Map<string, number>();
    for (const { peer } of this.waiting) suspicion.set(peer, (suspicion.get(peer) ?? this.failures.get(peer) ?? 0) + 1);
    this.waiting.sort((a, b) => (suspicion.get(a.peer) ?? 0) - (suspicion.get(b.peer) ?? 0));
  }

  private async run(): Promise<void> {
    this.running = true;
    for (let attempt = this.waiting.shift(); attempt; attempt = this.waiting.shift()) {
      const start = performance.now();
      const right = await attempt.isRight().catch(() => false);
      attempt.settle(right ? 'right' : 'wrong');
      if (right) continue;
      this.countFailure(attempt.peer);
      await sleep((performance.now() - start) * REST_FACTOR, undefined, { ref: false });
      this.sortWaiting();
    }
    this.running = false;
  }

  private countFailure(peer: string): void {
    if (this.failures.size >= MOST_REMEMBERED_PEERS) this.failures.clear();
    this.failures.set(peer, (this.failures.get(peer) ?? 0) + 1);
  }
}
