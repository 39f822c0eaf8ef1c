import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { collectGarbage } from '../../lib/collect-garbage.ts';

const GARBAGE_BYTES = 2 * 2 ** 20;
let garbageBytes = 0;

/** V8 does not see how large a Buffer is, and would let tens of MiB of dead ones pile up. */
function discard(bytes: number): void {
  if ((garbageBytes += bytes) < GARBAGE_BYTES) return;
  garbageBytes = 0;
  collectGarbage();
}

/** Text that waits in memory, compressed in blocks of whole lines: tar needs a file's size first, and the pod has no disk. */
export class PackedText {
  bytes = 0;
  readonly #blocks: { packed: Buffer; bytes: number }[] = [];

  add(lines: string): void {
    const bytes = Buffer.byteLength(lines);
    // The copy lets go of zlib's larger buffer.
    this.#blocks.push({ packed: Buffer.from(deflateRawSync(lines, { level: 3 })), bytes });
    this.bytes += bytes;
    discard(bytes);
  }

  dropLastBlock(): void {
    this.bytes -= this.#blocks.pop()?.bytes ?? 0;
  }

  *chunks(): Generator<Buffer> {
    for (const { packed, bytes } of this.#blocks) {
      yield inflateRawSync(packed);
      discard(bytes);
    }
  }
}
