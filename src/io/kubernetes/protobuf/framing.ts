// Splits the API server's answers into objects as they arrive, so that a list is never held whole.
import { BinaryReader, WireType } from '@bufbuild/protobuf/wire';
import { printable } from '../../../lib/text.ts';
import { refuseOversized } from '../pieces.ts';
import { type Kind, listMetadata } from './kinds.ts';
import { bytes, message, string } from './types.ts';

/** Every object and list is sent as this prefix and an envelope, which holds its kind and its bytes. */
const PREFIX = Buffer.from('k8s\0');
const ENVELOPE = { typeMeta: 1, raw: 2 };
const LIST = { metadata: 1, items: 2 };
const FRAME_LENGTH_BYTES = 4;
/** A tag and a length, of at most five bytes each. */
const LONGEST_FIELD_HEAD = 10;

const typeMeta = message<{ kind?: string }>({ kind: [2, string] });
const envelope = message<{ typeMeta?: { kind?: string }; raw?: Uint8Array }>({
  typeMeta: [ENVELOPE.typeMeta, typeMeta],
  raw: [ENVELOPE.raw, bytes],
});
const watchEvent = message<{ type?: string; object?: { raw?: Uint8Array } }>({
  type: [1, string],
  object: [2, message<{ raw?: Uint8Array }>({ raw: [1, bytes] })],
});

function requirePrefix(data: Uint8Array): void {
  if (!PREFIX.equals(data.subarray(0, PREFIX.length))) throw new RangeError('the answer is not in protobuf');
}

function requireKind(found: string | undefined, wanted: string): void {
  if (found !== wanted) throw new RangeError(`the answer is of kind "${printable(found ?? '', 60)}", not ${wanted}`);
}

export function decodeObject<Item>(kind: Kind<Item>, data: Uint8Array): Item {
  requirePrefix(data);
  const { typeMeta: meta, raw } = envelope.decode(data.subarray(PREFIX.length));
  requireKind(meta?.kind, kind.name);
  if (!raw) throw new RangeError('the object is cut short');
  return kind.type.decode(raw);
}

/** Gathers chunks until the next part of a stream is whole. */
abstract class Splitter {
  private pieces: Uint8Array[] = [];
  private wanted = 1;
  protected held = 0;

  /** Handles the part that `data` starts with if it is whole. Either way, returns the least that its size can be. */
  protected abstract next(data: Uint8Array): number;

  write(chunk: Uint8Array): void {
    this.pieces.push(chunk);
    if ((this.held += chunk.length) < this.wanted) return;
    const joined = this.pieces.length > 1 ? Buffer.concat(this.pieces) : chunk;
    // The reader takes a subarray for each field that it skips, and a Buffer's is slower to make.
    let data = new Uint8Array(joined.buffer, joined.byteOffset, joined.length);
    while ((this.wanted = this.next(data)) <= data.length) data = data.subarray(this.wanted);
    refuseOversized(this.wanted);
    this.held = data.length;
    this.pieces = data.length > 0 ? [data] : [];
  }
}

/** A watch: each event follows its length. The object is left for `decodeObject`, since its kind depends on the type. */
export class WatchParser extends Splitter {
  constructor(private readonly onEvent: (type: string, object: Uint8Array) => void) {
    super();
  }

  protected next(data: Uint8Array): number {
    if (data.length < FRAME_LENGTH_BYTES) return FRAME_LENGTH_BYTES;
    const size = FRAME_LENGTH_BYTES + new DataView(data.buffer, data.byteOffset).getUint32(0);
    if (size > data.length) return size;
    const { type, object } = watchEvent.decode(data.subarray(FRAME_LENGTH_BYTES, size));
    if (!type || !object?.raw) throw new RangeError('a watch event has no type or no object');
    this.onEvent(type, object.raw);
    return size;
  }
}

/** Undefined until both the tag and the length have arrived. Every field of an envelope or a list has a length. */
function fieldHead(data: Uint8Array): { number: number; start: number; end: number } | undefined {
  const head = data.subarray(0, LONGEST_FIELD_HEAD);
  const wholeVarints = head.filter((byte) => byte < 0x80).length;
  if (wholeVarints < 2 && head.length < LONGEST_FIELD_HEAD) return undefined;
  const reader = new BinaryReader(head);
  const [number, wireType] = reader.tag();
  if (wireType !== WireType.LengthDelimited) throw new RangeError('the answer is not a list');
  const length = reader.uint32();
  return { number, start: reader.pos, end: reader.pos + length };
}

/** A list: steps into the envelope's bytes, and hands over each item in them. */
export class ListParser<Item> extends Splitter {
  private started = false;
  private kindName?: string;
  /** How many bytes of the list itself are still to come. */
  private remaining = 0;
  private version?: string;

  constructor(
    private readonly kind: Kind<Item>,
    private readonly onItem: (item: Item) => void,
  ) {
    super();
  }

  protected next(data: Uint8Array): number {
    if (!this.started) {
      this.started = data.length >= PREFIX.length;
      if (this.started) requirePrefix(data);
      return PREFIX.length;
    }
    const field = fieldHead(data);
    if (!field) return data.length + 1;
    const { number, start, end } = field;
    const inList = this.remaining > 0;
    if (!inList && number === ENVELOPE.raw) {
      requireKind(this.kindName, `${this.kind.name}List`);
      this.remaining = end - start;
      return start;
    }
    if (inList && end > this.remaining) throw new RangeError('an item is longer than its list');
    if (end > data.length) return end;
    const body = data.subarray(start, end);
    if (inList) this.readListField(number, body, end);
    else if (number === ENVELOPE.typeMeta) this.kindName = typeMeta.decode(body).kind;
    return end;
  }

  private readListField(number: number, body: Uint8Array, size: number): void {
    this.remaining -= size;
    if (number === LIST.items) this.onItem(this.kind.type.decode(body));
    else if (number === LIST.metadata) this.version = listMetadata.decode(body).resourceVersion;
  }

  /** The list's resource version. Throws unless a whole list was read. */
  end(): string {
    if (this.held > 0 || this.remaining > 0) throw new RangeError('the list is cut short');
    if (!this.version) throw new RangeError('the answer is not a list');
    return this.version;
  }
}
