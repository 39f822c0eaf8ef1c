import type { MatchKernel } from '../kernel.ts';
import type { Value } from '../packet.ts';
import type { Bytes } from '../bytes.ts';

/** A Service with 10,000 endpoints takes some 100,000 to choose one. Jumps that fan out again and again never end. */
const MOST_STEPS = 1_000_000;
const MOST_BRANCHES = 50_000;

/** Thrown out of a synchronous evaluation that needs an answer, which is tried again once it has come. */
export class Waiting {
  constructor(readonly answer: Promise<unknown>) {}
}

export interface Assumptions {
  /** The client is in no list but the packet's `listedIn`, which rules set. */
  readonly followsAffinity?: boolean;
  /** Stands for a client whose address was not given, where the kernel is asked about a route. */
  readonly standIn?: Bytes;
  /** The backends, as `ip:port`, that a connection is not followed to. */
  readonly skips?: ReadonlySet<string>;
}

/** One trace's budget, and the answers that it has had. */
export class Run<Kernel extends MatchKernel = MatchKernel> {
  steps = 0;
  branches = 0;
  /** The timeout of the list in which a rule last found the client. */
  affinitySeconds: number | undefined = undefined;
  /** A rule has asked for an interface, a socket, a route or an ipset, and not only for the packet itself. */
  readSurroundings = false;
  #answers?: Map<unknown, Map<string, unknown>>;

  constructor(
    readonly kernel: Kernel,
    readonly assumptions: Assumptions = {},
  ) {}

  get exhausted(): boolean {
    return this.steps > MOST_STEPS || this.branches > MOST_BRANCHES;
  }

  /** The answer to a question, which is asked once. Throws `Waiting` until it is there. */
  recall<Answer>(subject: unknown, key: string, ask: () => Answer | Promise<Answer>): Answer {
    const known = this.#answers?.get(subject);
    if (known?.has(key)) return known.get(key) as Answer;
    const answer = ask();
    if (!(answer instanceof Promise)) return answer;
    const answers = known ?? new Map<string, unknown>();
    (this.#answers ??= new Map()).set(subject, answers);
    throw new Waiting(answer.then((value) => answers.set(key, value)));
  }

  /** An address to ask the kernel about. */
  concrete(address: Value): Bytes {
    return typeof address === 'string' ? address : (this.assumptions.standIn ?? address.high);
  }
}
