// Splits the API server's answers into objects as they arrive, so that a list is never held whole.

/** etcd stores at most 1.5 MiB an object, which JSON can make several times larger. */
export const MAX_OBJECT_BYTES = 8 * 1024 * 1024;

const [QUOTE, BACKSLASH, NEWLINE] = [0x22, 0x5c, 0x0a];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/** One JSON value that arrives in pieces. */
export class JsonPieces {
  private pieces: Buffer[] = [];
  length = 0;

  add(piece: Buffer): void {
    if (piece.length === 0) return;
    this.length += piece.length;
    if (this.length > MAX_OBJECT_BYTES) throw new RangeError(`an object is larger than ${MAX_OBJECT_BYTES} bytes`);
    this.pieces.push(piece);
  }

  take(): unknown {
    const bytes = this.pieces.length > 1 ? Buffer.concat(this.pieces) : this.pieces[0];
    this.pieces = [];
    this.length = 0;
    return JSON.parse(bytes?.toString() ?? '');
  }
}

/** A watch: one event a line. */
export class WatchParser {
  private readonly line = new JsonPieces();

  constructor(private readonly onEvent: (event: unknown) => void) {}

  write(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      this.line.add(chunk.subarray(start, end));
      if (this.line.length > 0) this.onEvent(this.line.take());
      start = end + 1;
    }
    this.line.add(chunk.subarray(start));
  }
}

/** A list: hands over each member of its array, and keeps only what surrounds the array. */
export class ListParser {
  private readonly envelope = new JsonPieces();
  private readonly item = new JsonPieces();
  /** Where the bytes now being read belong; nowhere between two items. */
  private target: JsonPieces | undefined = this.envelope;
  private depth = 0;
  private inString = false;
  private escaped = false;

  constructor(private readonly onItem: (item: unknown) => void) {}

  write(chunk: Buffer): void {
    let start = 0;
    const switchTo = (next: JsonPieces | undefined, at: number): void => {
      this.target?.add(chunk.subarray(start, at));
      this.target = next;
      start = at;
    };
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at];
      if (this.inString) {
        if (this.escaped) this.escaped = false;
        else if (byte === BACKSLASH) this.escaped = true;
        else if (byte === QUOTE) this.inString = false;
      } else if (byte === QUOTE) {
        this.inString = true;
      } else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
        this.depth++;
        if (this.depth === 2 && byte === OPEN_ARRAY) switchTo(undefined, at + 1);
        else if (!this.target) switchTo(this.item, at);
      } else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) {
        this.depth--;
        if (!this.target) switchTo(this.envelope, at);
        else if (this.depth === 2 && this.target === this.item) {
          switchTo(undefined, at + 1);
          this.onItem(this.item.take());
        }
      }
    }
    this.target?.add(chunk.subarray(start));
  }

  /** The list's resource version. Throws unless a whole list was read. */
  end(): string {
    if (this.depth !== 0 || this.inString) throw new RangeError('the list is cut short');
    const list = this.envelope.take() as { metadata?: { resourceVersion?: unknown }; items?: unknown } | null;
    const version = list?.metadata?.resourceVersion;
    if (typeof version !== 'string' || list?.items === undefined) throw new RangeError('the answer is not a list');
    return version;
  }
}
