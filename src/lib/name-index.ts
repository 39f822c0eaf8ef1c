import { crc32 } from 'node:zlib';

/** Finds records by name and keeps only their offsets. A Map of a large legacy table's chains would take 6 MiB more. */
export class NameIndex {
  /** One more than each offset, so that zero is a free slot. */
  readonly #slots: Uint32Array;
  #count = 0;

  constructor(
    private readonly capacity: number,
    private readonly nameAt: (offset: number) => string | undefined,
  ) {
    // A search ends at a free slot, so one always stays free.
    this.#slots = new Uint32Array(Math.ceil(capacity * 1.25) + 1);
  }

  add(name: string, offset: number): void {
    if (++this.#count > this.capacity) throw new RangeError(`more than ${this.capacity} names`);
    this.#slots[this.#slotOf(name)] = offset + 1;
  }

  find(name: string): number | undefined {
    const held = this.#slots[this.#slotOf(name)];
    return held ? held - 1 : undefined;
  }

  #slotOf(name: string): number {
    const slots = this.#slots;
    for (let at = crc32(name) % slots.length; ; at = (at + 1) % slots.length) {
      const held = slots[at];
      if (!held || this.nameAt(held - 1) === name) return at;
    }
  }
}
