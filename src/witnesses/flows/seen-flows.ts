const BITS = 20;

/**
 * The ids of one dump's flows, in 128 KiB however many there are. It can take a new flow for a known one, about once
 * in ten at 100,000 flows, and never the other way round.
 */
export class SeenFlows {
  readonly #bits = new Uint8Array(2 ** BITS / 8);

  add(id: number): void {
    const bit = bitOf(id);
    this.#bits[bit >> 3] = (this.#bits[bit >> 3] ?? 0) | (1 << (bit & 7));
  }

  has(id: number): boolean {
    const bit = bitOf(id);
    return ((this.#bits[bit >> 3] ?? 0) & (1 << (bit & 7))) !== 0;
  }
}

// Old kernels give the entry's address as its id, and addresses are far from evenly spread.
const bitOf = (id: number): number => Math.imul(id, 0x9e3779b1) >>> (32 - BITS);
