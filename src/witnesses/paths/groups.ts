// Remembers which groups of frontends and backends have been traced, and chooses the next.
import type { FrontendKey } from '../../model/frontend.ts';

const GROUPS_A_ROUND = 32;
/** The first frontend of a group may have no backend to trace to. */
const EXAMPLES = 3;
const MOST_REMEMBERED = 20_000;

export interface Example {
  readonly key: FrontendKey;
  /** The backend that is in the group, unless the frontend itself is. */
  readonly backend?: string;
}

export class GroupRota {
  /** The rounds in which each group was first met, and last traced. */
  readonly #history = new Map<string, { met: number; traced: number }>();
  #met = new Map<string, Example[]>();
  #round = 0;
  #changedIn = 0;
  /** Some group has not been traced since the last change. */
  isBehind = false;

  /** After another owner's change, every group is due again. */
  begin(afterChange: boolean): void {
    this.#round++;
    if (afterChange) this.#changedIn = this.#round;
    if (this.#history.size > MOST_REMEMBERED) this.#history.clear();
    this.#met = new Map();
    this.isBehind = false;
  }

  meet(group: string, example: Example): void {
    const examples = this.#met.get(group);
    if (!examples) this.#met.set(group, [example]);
    else if (examples.length < EXAMPLES) examples.push(example);
  }

  /** Of the groups met since the last call: the newest first, since a new rule makes one, and then those that waited longest. */
  take(): Example[][] {
    const due = [...this.#met]
      .map(([group, examples]) => {
        const history = this.#history.get(group) ?? { met: this.#round, traced: 0 };
        this.#history.set(group, history);
        return { history, examples };
      })
      .filter(({ history }) => history.traced < Math.max(1, this.#changedIn))
      .sort((a, b) => a.history.traced - b.history.traced || b.history.met - a.history.met);
    this.#met = new Map();
    this.isBehind ||= due.length > GROUPS_A_ROUND;
    return due.slice(0, GROUPS_A_ROUND).map(({ history, examples }) => {
      history.traced = this.#round;
      return examples;
    });
  }
}
