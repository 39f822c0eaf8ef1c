import { createHmac, randomBytes } from 'node:crypto';
import { compare } from 'bcryptjs';
import type { GuessQueue, PasswordResult } from './guess-queue.ts';
import type { WebConfig } from './web-config.ts';

const MOST_REMEMBERED = 256;

function credentialsOf(header: string | undefined): { user: string; password: string } | undefined {
  const encoded = /^Basic +(\S+)$/i.exec(header ?? '')?.[1];
  const decoded = Buffer.from(encoded ?? '', 'base64').toString();
  const colon = decoded.indexOf(':');
  return colon < 0 ? undefined : { user: decoded.slice(0, colon), password: decoded.slice(colon + 1) };
}

/** Basic authentication against one set of users. A client pays for bcrypt once, and never queues after that. */
export class Passwords {
  private readonly secret = randomBytes(32);
  private readonly accepted = new Set<string>();
  private readonly pending = new Map<string, Promise<PasswordResult>>();

  constructor(
    readonly users: WebConfig['users'],
    private readonly queue: GuessQueue,
  ) {}

  async check(peer: string, authorization: string | undefined): Promise<PasswordResult> {
    const credentials = credentialsOf(authorization);
    if (!credentials) return 'wrong';
    // Remembered by address: otherwise anyone could try guesses against this cache, unslowed by the queue.
    const key = createHmac('sha256', this.secret).update(`${peer} ${authorization}`).digest('base64');
    if (this.accepted.has(key)) return 'right';

    const pending = this.pending.get(key) ?? this.queue.check(peer, () => this.matches(credentials));
    this.pending.set(key, pending);
    const result = await pending;
    this.pending.delete(key);
    if (result === 'right') {
      if (this.accepted.size >= MOST_REMEMBERED) this.accepted.clear();
      this.accepted.add(key);
    }
    return result;
  }

  private async matches({ user, password }: { user: string; password: string }): Promise<boolean> {
    const known = this.users.find(([name]) => name === user);
    // An unknown name costs a comparison too, so that the time taken does not tell which names exist.
    const [, hash = ''] = known ?? this.users[0] ?? [];
    return (await compare(password, hash)) && known !== undefined;
  }
}
