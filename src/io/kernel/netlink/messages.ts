import { systemError } from '../libc.ts';
import { align, Attribute } from '../../../lib/netlink-attributes.ts';

const HEADER_BYTES = 16;
const NLMSG_ERROR = 2;
const NLMSG_DONE = 3;
const NLMSG_MIN_TYPE = 16;
const NLM_F_REQUEST = 0x1;
const NLM_F_MULTI = 0x2;
const NLM_F_ACK = 0x4;
const NLM_F_DUMP_INTR = 0x10;
const NLM_F_DUMP = 0x300;

export interface NetlinkRequest {
  /** The kernel heeds a dump's filters only on a strict socket. */
  readonly strict?: boolean;
  readonly protocol: number;
  readonly type: number;
  /** Asks for a whole list instead of one object. */
  readonly dump: boolean;
  readonly payload: Buffer;
  /** Names the request in errors. */
  readonly what: string;
  /** Waits for the kernel on another thread, for a dump that may search long between answers. */
  readonly offThread?: boolean;
  /** For a request that the kernel answers only when it fails. */
  readonly acknowledged?: boolean;
  /** Goes on with a dump of a list that changes meanwhile. */
  readonly toleratesChange?: boolean;
}

/** Called with each answer's payload. Returning `'stop'` abandons the rest. */
export type OnMessage = (payload: Attribute) => void | 'stop';

/** The kernel changed the list while it was being read, so what was read may have holes. */
export class DumpInterrupted extends Error {}

export function encodeRequest(request: NetlinkRequest, sequence: number): Buffer {
  const message = Buffer.allocUnsafe(HEADER_BYTES + request.payload.length);
  message.writeUInt32LE(HEADER_BYTES + request.payload.length, 0);
  message.writeUInt16LE(request.type, 4);
  message.writeUInt16LE(NLM_F_REQUEST | (request.dump ? NLM_F_DUMP : 0) | (request.acknowledged ? NLM_F_ACK : 0), 6);
  message.writeUInt32LE(sequence, 8);
  message.writeUInt32LE(0, 12);
  message.set(request.payload, HEADER_BYTES);
  return message;
}

/** Hands over the messages of one datagram, and says whether the answer goes on. */
export function decodeDatagram(
  datagram: Attribute,
  sequence: number,
  { what, toleratesChange }: Pick<NetlinkRequest, 'what' | 'toleratesChange'>,
  onMessage: OnMessage,
): 'more' | 'done' | 'stopped' {
  for (let offset = 0, length; offset < datagram.length; offset += align(length)) {
    length = datagram.u32(offset);
    if (length < HEADER_BYTES || offset + length > datagram.length) throw new RangeError(`${what}: malformed message`);
    if (datagram.u32(offset + 8) !== sequence) continue;
    const type = datagram.u16(offset + 4);
    const flags = datagram.u16(offset + 6);
    const start = datagram.start + offset;
    const payload = new Attribute(datagram.buffer, start + HEADER_BYTES, start + length, type);

    if (flags & NLM_F_DUMP_INTR && !toleratesChange)
      throw new DumpInterrupted(`${what}: changed while it was being read`);
    if (type === NLMSG_ERROR || type === NLMSG_DONE) {
      const status = payload.u32() | 0;
      if (status < 0) throw systemError(what, -status);
      return 'done';
    }
    if (type < NLMSG_MIN_TYPE) continue;
    const stop = onMessage(payload) === 'stop';
    if (!(flags & NLM_F_MULTI)) return 'done';
    if (stop) return 'stopped';
  }
  return 'more';
}
