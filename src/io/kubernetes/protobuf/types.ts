// Describes a protobuf message by the fields that are wanted of it. The others are skipped unread.
import { BinaryReader, WireType } from '@bufbuild/protobuf/wire';

export interface Type<Value> {
  readonly wireType: WireType;
  /** `earlier` is what the same field has held so far, for a list or a map to add to. */
  read(reader: BinaryReader, earlier?: Value): Value;
}

type Fields<Message> = {
  readonly [Name in keyof Message]?: readonly [number: number, type: Type<NonNullable<Message[Name]>>];
};

export interface MessageType<Message> extends Type<Message> {
  decode(bytes: Uint8Array): Message;
}

export const string: Type<string> = { wireType: WireType.LengthDelimited, read: (reader) => reader.string() };
export const bytes: Type<Uint8Array> = { wireType: WireType.LengthDelimited, read: (reader) => reader.bytes() };
export const bool: Type<boolean> = { wireType: WireType.Varint, read: (reader) => reader.bool() };
export const int32: Type<number> = { wireType: WireType.Varint, read: (reader) => reader.int32() };
export const int64: Type<number> = { wireType: WireType.Varint, read: (reader) => Number(reader.int64()) };

/** As in JSON, a field that was not sent stays absent. */
export function message<Message extends object>(fields: Fields<Message>): MessageType<Message> {
  const entries = Object.entries(fields) as [string, readonly [number, Type<unknown>]][];
  const byNumber = new Map(entries.map(([name, [number, type]]) => [number, { name, type }]));

  function readUpTo(reader: BinaryReader, end: number): Message {
    const values: Record<string, unknown> = {};
    while (reader.pos < end) {
      const [number, wireType] = reader.tag();
      const field = byNumber.get(number);
      if (!field) reader.skip(wireType, number);
      else if (wireType === field.type.wireType) values[field.name] = field.type.read(reader, values[field.name]);
      else throw new RangeError(`the field ${field.name} has the wrong type`);
    }
    if (reader.pos > end) throw new RangeError('a field is longer than its message');
    return values as Message;
  }

  return {
    wireType: WireType.LengthDelimited,
    read(reader) {
      const length = reader.uint32();
      return readUpTo(reader, reader.pos + length);
    },
    decode: (encoded) => readUpTo(new BinaryReader(encoded), encoded.length),
  };
}

export function repeated<Item>(type: Type<Item>): Type<Item[]> {
  return {
    wireType: type.wireType,
    read(reader, items = []) {
      items.push(type.read(reader));
      return items;
    },
  };
}

const mapEntry = message<{ key?: string; value?: string }>({ key: [1, string], value: [2, string] });

export const stringMap: Type<Record<string, string>> = {
  wireType: WireType.LengthDelimited,
  read(reader, map = {}) {
    const { key = '', value = '' } = mapEntry.read(reader);
    map[key] = value;
    return map;
  },
};
