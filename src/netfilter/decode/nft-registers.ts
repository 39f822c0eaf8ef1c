import type { Operand } from '../rule.ts';
import { unknown } from './matches.ts';
import { type Load, slice } from './nft-loads.ts';

const NOTHING = unknown('a register that was never loaded');
const SLOTS = 16;

/** Registers 1 to 4 are other names for every fourth of the 32-bit ones, which are numbered from 8. */
const slotOf = (register: number): number => (register <= 4 ? (register - 1) * 4 : register - 8);
const slotsOf = (length: number): number => (length + 3) >> 2;

/** What each register holds while a rule is decoded, as an operand to be worked out when a packet comes. */
export class Registers {
  readonly #slots: (Load | undefined)[] = [];
  /** A bit for each slot that was loaded after the last read. */
  #fresh = 0;

  write(register: number, load: Load): void {
    const slot = slotOf(register);
    if (slot < 0 || slot >= SLOTS) throw new RangeError(`nftables has no register ${register}`);
    if (load.length < 1 || load.length > 4 * SLOTS) throw new RangeError(`nftables cannot load ${load.length} bytes`);
    this.#slots[slot] = load;
    this.#fresh |= 1 << slot;
    for (let at = slot + 1; at < Math.min(this.#slots.length, slot + slotsOf(load.length)); at++)
      this.#slots[at] = undefined;
  }

  /** With `keep`, the read is a step on the way to a key, whose other parts stay fresh. */
  read(register: number, length: number, keep = false): Operand {
    if (!keep) this.#fresh = 0;
    const slot = slotOf(register);
    for (let start = Math.min(slot, SLOTS); start >= 0; start--) {
      const load = this.#slots[start];
      if (!load) continue;
      const offset = (slot - start) * 4;
      if (offset + length <= load.length) return slice(load, offset, length);
      if (offset > 0) break;
      // The rest of a register is zero, and what follows it is another part of a concatenation.
      const padding: Operand = {
        kind: 'constant',
        bytes: '\0'.repeat(Math.min(length, slotsOf(load.length) * 4) - load.length),
      };
      const rest = length - slotsOf(load.length) * 4;
      const others = rest > 0 ? [this.read(slot + slotsOf(load.length) + 8, rest, keep)] : [];
      return { kind: 'concat', parts: [load.operand, padding, ...others] };
    }
    return NOTHING;
  }

  /** A lookup does not say how long its key is: it is all that was just loaded, from this register on. */
  readKey(register: number): Operand[] {
    const parts: Operand[] = [];
    for (let slot = slotOf(register), load; (load = this.#slots[slot]); slot += Math.max(1, slotsOf(load.length))) {
      if (parts.length > 0 && !(this.#fresh & (1 << slot))) break;
      parts.push(load.operand);
    }
    this.#fresh = 0;
    return parts.length > 0 ? parts : [NOTHING];
  }
}
