import { createRequire } from 'node:module';
import { getSystemErrorName } from 'node:util';
import type * as Koffi from 'koffi';
import { messageOf } from '../../lib/text.ts';
import { Unavailable } from '../../model/reading.ts';

type Later = (error: unknown, result: number) => void;

export interface Transfer {
  (fd: number, buffer: Buffer, length: number, flags: number): number;
  /** On a thread of libuv's pool. */
  async(fd: number, buffer: Buffer, length: number, flags: number, done: Later): void;
}

/** The system calls that Node does not offer. Each returns -1 and sets `errno()` on failure. */
export interface Libc {
  socket: (domain: number, type: number, protocol: number) => number;
  bind: (fd: number, address: Buffer, length: number) => number;
  send: Transfer;
  recv: Transfer;
  getsockopt: { async(fd: number, level: number, option: number, value: Buffer, length: Buffer, done: Later): void };
  setsockopt: (fd: number, level: number, option: number, value: Buffer, length: number) => number;
  /** Receives only the control messages. */
  recvmsg: (fd: number, message: { control: Buffer; controlLength: number }, flags: number) => number;
  close: { (fd: number): number; async(fd: number, done: Later): void };
  mallocTrim: (padding: number) => number;
  errno: () => number;
}

let loaded: Libc | undefined;

/** Loaded on first use, so that a host without the native module still gets every other collector. */
export function libc(): Libc {
  if (loaded) return loaded;
  if (process.platform !== 'linux') throw new Unavailable('absent', 'netlink exists only on Linux');
  try {
    const koffi = createRequire(import.meta.url)('koffi') as typeof Koffi;
    const library = koffi.load('libc.so.6');
    const header = koffi.struct({
      name: 'void *',
      nameLength: 'unsigned int',
      parts: 'void *',
      partCount: 'size_t',
      control: 'void *',
      controlLength: 'size_t',
      flags: 'int',
    });
    loaded = {
      recvmsg: library.func('recvmsg', 'intptr_t', ['int', koffi.pointer(header), 'int']),
      socket: library.func('int socket(int, int, int)'),
      bind: library.func('int bind(int, const void *, unsigned int)'),
      send: library.func('intptr_t send(int, const void *, size_t, int)'),
      recv: library.func('intptr_t recv(int, void *, size_t, int)'),
      getsockopt: library.func('int getsockopt(int, int, int, void *, void *)'),
      setsockopt: library.func('int setsockopt(int, int, int, const void *, unsigned int)'),
      close: library.func('int close(int)'),
      mallocTrim: library.func('int malloc_trim(size_t)'),
      errno: () => koffi.errno(),
    };
    return loaded;
  } catch (error) {
    throw new Unavailable(
      'failed',
      `cannot load koffi: ${messageOf(error)}`,
      'Reinstall the package on this platform.',
    );
  }
}

/** glibc keeps what start-up or a large read has freed, unless it is asked to give it back. */
export function releaseFreedMemory(): void {
  loaded?.mallocTrim(0);
}

/** An error with a `code` such as `EPERM`, like those of Node's own calls. */
export function systemError(call: string, errno: number): Error {
  const code = errno > 0 ? getSystemErrorName(-errno) : 'EIO';
  return Object.assign(new Error(`${call}: ${code}`), { code, errno });
}

const SOCK_DGRAM_CLOEXEC = 2 | 0o2000000;

/** Fills `value` on another thread, since the kernel may wait for a lock or copy megabytes. */
export async function getSocketOption(
  what: string,
  family: number,
  level: number,
  option: number,
  value: Buffer,
): Promise<void> {
  const { socket, getsockopt, close, errno } = libc();
  const fd = socket(family, SOCK_DGRAM_CLOEXEC, 0);
  if (fd < 0) throw systemError(what, errno());
  const length = Buffer.alloc(4);
  length.writeUInt32LE(value.length);
  await new Promise<void>((resolve, reject) => {
    getsockopt.async(fd, level, option, value, length, (error, result) => {
      if (error || result < 0) reject(error ?? systemError(what, errno()));
      else resolve();
    });
  }).finally(() => close(fd));
}
