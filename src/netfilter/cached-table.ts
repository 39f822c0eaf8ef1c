import type { Family } from '../lib/ip.ts';
import type { Rule } from './rule.ts';
import type { NftSet, RuleStore, Table } from './table.ts';

type Entry = readonly Rule[] | NftSet | undefined;

/** Reads each chain and set once. A pass over every Service calls `turn` after each, so that little is kept. */
export class CachedTable implements Table {
  readonly store: RuleStore;
  readonly family: Family;
  readonly name: string;
  readonly #kept = new Map<string, Entry>();
  // Anything that is kept for longer than two turns outlives the young heap, at a high cost.
  #used = new Map<string, Entry>();
  #usedBefore = new Map<string, Entry>();

  constructor(private readonly table: Table) {
    ({ store: this.store, family: this.family, name: this.name } = table);
  }

  rules(chain: string): readonly Rule[] | Promise<readonly Rule[]> {
    return (this.#recall(chain) as readonly Rule[] | undefined) ?? this.#remember(chain, this.table.rules(chain));
  }

  set(name: string): NftSet | undefined | Promise<NftSet | undefined> {
    const key = `\0${name}`;
    return (
      (this.#recall(key) as NftSet | undefined) ?? this.#remember(key, this.table.set(name), !name.startsWith('__'))
    );
  }

  /** Keeps for good what has been read so far. */
  pin(): void {
    for (const [key, entry] of this.#used) this.#kept.set(key, entry);
    this.#used.clear();
  }

  /** Forgets what was not used since the turn before. */
  turn(): void {
    this.#usedBefore = this.#used;
    this.#used = new Map();
  }

  #recall(key: string): Entry {
    const entry = this.#used.get(key) ?? this.#kept.get(key);
    if (entry) return entry;
    const earlier = this.#usedBefore.get(key);
    if (earlier) this.#used.set(key, earlier);
    return earlier;
  }

  /** A named set is shared by many rules, unless rules fill it. */
  #remember<Value extends Entry>(key: string, reading: Value | Promise<Value>, shared = false): Value | Promise<Value> {
    const store = (entry: Value): Value => {
      (shared && entry && 'dynamic' in entry && (!entry.dynamic || entry.ask) ? this.#kept : this.#used).set(
        key,
        entry,
      );
      return entry;
    };
    return reading instanceof Promise ? reading.then(store) : store(reading);
  }
}
