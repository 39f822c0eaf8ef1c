/** etcd stores at most 1.5 MiB an object unless it is told otherwise, which JSON can make several times larger. */
export const MAX_OBJECT_BYTES = 8 * 1024 * 1024;

export function refuseOversized(bytes: number): void {
  if (bytes > MAX_OBJECT_BYTES) throw new RangeError(`an object is larger than ${MAX_OBJECT_BYTES} bytes`);
}

/** The body of an answer that holds one object. */
export class Pieces {
  private readonly pieces: Buffer[] = [];
  private length = 0;

  add(piece: Buffer): void {
    refuseOversized((this.length += piece.length));
    this.pieces.push(piece);
  }

  join(): Buffer {
    return Buffer.concat(this.pieces);
  }
}
