import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode } from '../../../lib/text.ts';
import { yieldIfBusy } from '../../../lib/yield.ts';
import { libc, systemError, type Transfer } from '../libc.ts';
import { Attribute } from '../../../lib/netlink-attributes.ts';
import { decodeDatagram, DumpInterrupted, encodeRequest, type NetlinkRequest, type OnMessage } from './messages.ts';

const AF_NETLINK = 16;
const SOCK_RAW_NONBLOCK_CLOEXEC = 3 | 0o4000 | 0o2000000;
const MSG_TRUNC = 0x20;
const [SOL_NETLINK, NETLINK_GET_STRICT_CHK] = [270, 12];
// The kernel fills at most 32 KiB of a dump at a time; one object alone can be larger.
const BUFFER_BYTES = 64 * 1024;
const DUMP_ATTEMPTS = 4;

interface Socket {
  readonly fd: number;
  readonly buffer: Buffer;
  sequence: number;
}

const idleSockets = new Map<number, Socket[]>();
let closing: Promise<unknown> = Promise.resolve();

function openSocket({ protocol, what }: Pick<NetlinkRequest, 'protocol' | 'what'>): Socket {
  const fd = libc().socket(AF_NETLINK, SOCK_RAW_NONBLOCK_CLOEXEC, protocol);
  if (fd < 0) throw systemError(what, libc().errno());
  return { fd, buffer: Buffer.allocUnsafeSlow(BUFFER_BYTES), sequence: 0 };
}

// Closing a netfilter socket waits for any nftables commit in progress, which can take seconds, so it is done off
// this thread, and one at a time to leave the pool's other threads free.
function discardSocket({ fd }: Pick<Socket, 'fd'>): void {
  closing = closing.then(() => new Promise((closed) => libc().close.async(fd, closed)));
}

/** Bytes moved, or a negative errno. */
function transfer(
  call: Transfer,
  fd: number,
  buffer: Buffer,
  flags: number,
  offThread = false,
): number | Promise<number> {
  const result = (moved: number): number => (moved < 0 ? -libc().errno() : moved);
  if (!offThread) return result(call(fd, buffer, buffer.length, flags));
  return new Promise((resolve, reject) => {
    call.async(fd, buffer, buffer.length, flags, (error, moved) => (error ? reject(error) : resolve(result(moved))));
  });
}

/**
 * Sends one request and streams its answers. Rejects with the kernel's error (`code` is `ENOENT`, `EPERM`, ...), or
 * with `DumpInterrupted`. However requests are chained, the event loop gets its turns.
 */
export async function netlink(request: NetlinkRequest, signal: AbortSignal, onMessage: OnMessage): Promise<void> {
  signal.throwIfAborted();
  const idle = idleSockets.get(request.protocol) ?? [];
  idleSockets.set(request.protocol, idle);
  const socket = idle.pop() ?? openSocket(request);
  let drained = false;
  try {
    socket.sequence = (socket.sequence + 1) >>> 0;
    const message = encodeRequest(request, socket.sequence);
    if (request.strict && libc().setsockopt(socket.fd, SOL_NETLINK, NETLINK_GET_STRICT_CHK, Buffer.alloc(4, 1), 4) < 0)
      throw systemError(request.what, libc().errno());
    // The kernel fills a dump's first batch during the send.
    const sent = await transfer(libc().send, socket.fd, message, 0, request.offThread);
    if (sent < 0) throw systemError(request.what, -sent);

    for (let progress = 'more'; progress === 'more';) {
      await yieldIfBusy(signal);
      const received = await transfer(libc().recv, socket.fd, socket.buffer, MSG_TRUNC, request.offThread);
      if (received === -constants.errno.EAGAIN || received === -constants.errno.EINTR) {
        await sleep(2);
        continue;
      }
      if (received < 0) throw systemError(request.what, -received);
      if (received > socket.buffer.length) throw new RangeError(`${request.what}: answer of ${received} bytes`);
      progress = decodeDatagram(new Attribute(socket.buffer, 0, received), socket.sequence, request, onMessage);
      drained = progress === 'done';
    }
  } catch (error) {
    // After a refusal the kernel has nothing more to send.
    drained =
      error instanceof Error &&
      'errno' in error &&
      (!request.dump || ['ENOENT', 'EPERM'].includes(errorCode(error) ?? ''));
    throw error;
  } finally {
    if (drained && !request.strict) idle.push(socket);
    else discardSocket(socket);
  }
}

/** Hands over a multicast group's notifications for a moment. Those that come faster than they are read are lost. */
export async function overhear(
  subscription: Pick<NetlinkRequest, 'protocol' | 'what'> & { readonly groups: number; readonly forMs: number },
  signal: AbortSignal,
  onMessage: OnMessage,
): Promise<void> {
  const { what, groups, forMs } = subscription;
  const { fd, buffer } = openSocket(subscription);
  try {
    const address = Buffer.alloc(12);
    address.writeUInt16LE(AF_NETLINK);
    address.writeUInt32LE(groups, 8);
    if (libc().bind(fd, address, address.length) < 0) throw systemError(what, libc().errno());
    for (const endsAt = performance.now() + forMs; performance.now() < endsAt; await yieldIfBusy(signal)) {
      const received = libc().recv(fd, buffer, buffer.length, 0);
      if (received < 0) await sleep(10);
      else decodeDatagram(new Attribute(buffer, 0, received), 0, subscription, onMessage);
    }
  } finally {
    discardSocket({ fd });
  }
}

/** Starts a read afresh when the kernel interrupts its dump, a few times at most. */
export async function retryInterrupted<Result>(read: () => Promise<Result>): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof DumpInterrupted) || attempt === DUMP_ATTEMPTS) throw error;
      await sleep(10 * attempt);
    }
  }
}

/** Every answer that `decode` keeps, from one uninterrupted dump. */
export function collect<Item>(
  request: NetlinkRequest,
  signal: AbortSignal,
  decode: (payload: Attribute) => Item | undefined,
): Promise<Item[]> {
  return retryInterrupted(async () => {
    const items: Item[] = [];
    await netlink(request, signal, (payload) => {
      const item = decode(payload);
      if (item !== undefined) items.push(item);
    });
    return items;
  });
}
