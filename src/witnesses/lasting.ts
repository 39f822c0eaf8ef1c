/** Answers "has it lasted?" for things that each round either sees or does not. */
export class Lasting {
  #since = new Map<string, number>();

  get isTiming(): boolean {
    return this.#since.size > 0;
  }

  /** Begins a round. The function notes a sighting, and gives how long it has been seen without a break. */
  round(now: number): (key: string) => number {
    const [before, seen] = [this.#since, new Map<string, number>()];
    this.#since = seen;
    return (key) => {
      const since = before.get(key) ?? now;
      seen.set(key, since);
      return now - since;
    };
  }
}
